//! Each deviation, as a scenario asks for it.

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::fleet::{Actor, Change, ControllerName, Records, Time};
use fleetsim::internals::trace::{Fact, Failure};

use crate::support::{passes, passes_with, plan, run};

const FLEET: &str = r#"
cluster = [{ name = "a" }, { name = "b" }]
workload = [{ name = "web", replicas = 2, only = "a" }]
"#;
const SCALE: &str = r#"{ at = "5m", action = "scale", workload = "web", replicas = 5 }"#;

/// From 5m on, each with the milliseconds since then.
fn facts(events: &str) -> Vec<(i64, Fact)> {
    let (plan, mut all) = (plan(&format!("{FLEET}event = [{events}]"), &[]), Vec::new());
    let mut observer = |at: Time, fact: &Fact, _: &Records| all.push((at.as_millis() - 300_000, fact.clone()));
    let result = RunConfig { observer: Some(&mut observer), ..RunConfig::new(&plan) }.run().unwrap();
    assert!(result.passed && result.warnings.is_empty(), "{result:#?}");
    all.into_iter().filter(|(at, _)| *at >= 0).collect()
}

fn times(facts: &[(i64, Fact)], test: fn(&Fact) -> bool) -> Vec<i64> {
    facts.iter().filter(|(_, fact)| test(fact)).map(|(at, _)| *at).collect()
}

fn is_stored(fact: &Fact) -> bool {
    matches!(fact, Fact::Write { by: Actor::Controller(ControllerName::SCHEDULER), .. })
}

fn is_decided(fact: &Fact) -> bool {
    matches!(fact, Fact::Decided { .. })
}

fn pinned(keys: &str) -> Vec<(i64, Fact)> {
    facts(&format!(r#"{SCALE}, {{ at = "5m", controller = "scheduler", {keys} }}"#))
}

#[test]
fn a_delayed_event_comes_that_much_later() {
    let usual = times(&facts(SCALE), is_decided)[0];
    assert_eq!(
        times(&pinned(r#"action = "delay_event", workload = "web", delay = "3s""#), is_decided)[0],
        usual + 3000
    );
}

#[test]
fn a_failed_write_is_not_stored_and_one_with_a_lost_reply_is() {
    let (usual, failed, lost) = (facts(SCALE), pinned(r#"action = "fail_write""#), pinned(r#"action = "lose_reply""#));
    let stored = times(&usual, is_stored);
    assert_eq!(times(&failed, |it| matches!(it, Fact::Failed { why: Failure::ApiError, .. })), stored);
    assert!(times(&failed, is_stored)[0] >= stored[0] + 50);
    assert_eq!(times(&lost, is_stored), stored);
    assert!(times(&lost, is_decided).contains(&(stored[0] + 50)), "it was not retried");
}

#[test]
fn a_restart_after_an_event_lists_the_record_before_the_event_could_arrive() {
    let restarted = pinned(r#"action = "restart_after", step = "event", workload = "web""#);
    assert_eq!(times(&restarted, is_decided)[0], 0);
}

#[test]
fn merged_events_hide_the_state_between_them() {
    let blip = r#"{ at = "5m", action = "scale", workload = "web", replicas = 1 },
        { at = "5m2s", action = "scale", workload = "web", replicas = 2 }"#;
    let seen = |action: &str| {
        let pin = format!(r#"{{ at = "5m", action = "{action}", controller = "scheduler", delay = "5s" }}"#);
        let is_seen = |it: &Fact| matches!(it, Fact::WatchEvent { change: Change::Demand { .. }, .. });
        times(&facts(&format!("{blip}, {pin}")), is_seen).len()
    };
    assert_eq!((seen("delay_event"), seen("merge_events")), (2, 1));
}

#[test]
fn another_pick_is_another_shard() {
    let story = r#"scheduler.profile = "kcp"
        shard = [{ name = "s", count = 2 }]
        workspace = [{ name = "ws" }]"#;
    let other = format!("{story}\nevent = [{{ at = '0s', action = 'pick_another', workspace = 'ws' }}]");
    assert_ne!(run(story, &[]).end.running, run(&other, &[]).end.running);
}

#[test]
fn a_deviation_that_meets_no_step_is_a_warning() {
    let story = format!("{FLEET}event = [{{ at = '5m', action = 'fail_write' }}]");
    assert_eq!(run(&story, &[]).warnings, ["`fail_write` at 5m found no step to act on"]);
}

#[test]
fn room_stays_reserved_until_the_scheduler_sees_its_own_write() {
    let pins = ["action = 'lose_reply'", "action = 'delay_own_write', delay = '10s'"];
    // Under `openmcp`, the same scheduler reads bindings live.
    for (pin, profile) in pins.into_iter().flat_map(|pin| [(pin, "default"), (pin, "openmcp")]) {
        passes(&format!(
            r#"scheduler.profile = "{profile}"
            cluster = [{{ name = "c", count = 2, capacity = {{ cpu = 4 }} }}]
            workload = [
                {{ name = "one", at = "1m", clusters = 1, resources = {{ cpu = 3 }} }},
                {{ name = "two", at = "1m40ms", clusters = 1, resources = {{ cpu = 3 }} }},
            ]
            event = [{{ at = "1m", controller = "scheduler", {pin} }}]"#
        ));
    }
}

#[test]
fn chaos_can_ask_for_each_and_default_copes() {
    let actions = [
        "'delay_event', delay = '8s'",
        "'delay_own_write', delay = '8s'",
        "'merge_events', delay = '8s'",
        "'fail_write'",
        "'lose_reply'",
        "'restart_after', step = 'write'",
    ];
    let story = |more: &str| {
        format!("{FLEET}chaos = [{{ action = 'scale', workload = 'web', replicas = '1..9', every = '1m' }}, {more}]")
    };
    for action in actions {
        let faulty = story(&format!("{{ action = {action}, every = '2m' }}"));
        passes_with(&faulty, &["expect.ignore_unavoidable=true"]);
        assert_ne!(run(&faulty, &[]).stats, run(&story(""), &[]).stats, "{action}");
    }
}

#[test]
fn a_decision_that_missed_the_schedulers_own_write_is_made_again() {
    let story = r#"
        cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", placed = { a = 1 } }]
        event = [
            { at = "5m", action = "delay_own_write", controller = "scheduler", kind = "binding", delay = "9s" },
            { at = "5m", action = "taint", cluster = "a", taints = "x:NoExecute", for = "2s" },
        ]
    "#;
    let result = run(story, &[]);
    assert!(result.passed && result.end.bindings == 1, "{result:#?}");
}
