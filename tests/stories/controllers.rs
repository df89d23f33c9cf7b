//! `[controller.NAME]`, `hang` and `leave`, and what a crashed member keeps.

use fleetsim::internals::experiment::RunConfig;

use crate::support::{findings, passes, passes_with, plan, run, try_plan};

const PROFILES: [&str; 5] = ["default", "karmada", "kubeadmiral", "kubefleet", "kcp"];

#[test]
fn workers_and_rate_pace_a_controller() {
    let story = "cluster = [{ name = 'a' }]
        workload = [{ name = 'web', count = 20 }]
        timing = { reconcile = '1s' }
        assert = [{ name = 'soon', at = '4500ms', bindings = 20 }]";
    passes(story);
    passes_with(story, &["controller.scheduler.workers=2", "assert.soon.bindings=8"]);
    passes_with(story, &["controller.scheduler.rate=0.5", "assert.soon.bindings=2"]);
}

#[test]
fn a_backoff_sets_when_a_failed_call_is_tried_again() {
    let story = "cluster = [{ name = 'a' }]
        workload = [{ name = 'web', placed = { a = 1 } }]
        timing = { startup = '1s' }
        event = [
            { at = '1m', action = 'partition', cluster = 'a', for = '5s' },
            { at = '1m', action = 'scale', workload = 'web', replicas = 2 },
        ]
        assert = [{ name = 'soon', at = '90s', running.web = 2 }, { at = '190s', running.web = 2 }]";
    passes_with(story, &["scheduler.profile=karmada"]);
    passes_with(story, &["scheduler.profile=karmada", "controller.sync.backoff=2m..10m", "assert.soon.running.web=1"]);
}

#[test]
fn the_rate_of_karmadas_failover_is_for_each_worker() {
    let story = "cluster = [{ name = 'a' }, { name = 'b' }]
        scheduler = { profile = 'karmada', karmada.failover = true }
        controller.failover.rate = 0.1
        workload = [{ name = 'web', count = 30, placed = { b = 1 } }]
        event = [{ at = '5m', action = 'drain', cluster = 'b' }]
        timing = { startup = '2m' }
        assert = [{ name = 'soon', at = '5m25s', bindings = 39 }]";
    passes(story);
    passes_with(story, &["controller.failover.workers=1", "assert.soon.bindings=33"]);
}

#[test]
fn lag_ages_what_a_cached_controller_decides_on_and_not_what_a_live_one_does() {
    let story = "cluster = [{ name = 'a' }, { name = 'b' }]
        workload = [{ name = 'web', at = '2m' }]
        event = [
            { at = '1m', action = 'lag', controller = 'scheduler', kind = 'cluster', delay = '5m', for = '30s' },
            { at = '70s', action = 'cordon', cluster = 'a' },
        ]
        expect = { ignore_unavoidable = true, running.web = { a = 1 } }";
    passes(story);
    passes_with(story, &["controller.scheduler.reads=live", "expect.running.web={ a = 0, b = 1 }"]);
}

#[test]
fn bad_settings_of_a_controller_are_refused() {
    for (setting, message) in [
        ("schedular.workers=1", "did you mean `scheduler`"),
        ("sync.worker=1", "did you mean `workers`"),
        ("sync.workers=0", "1"),
        ("sync.backoff=0s..1s", "without end"),
        ("sync.rate=0", "times a second"),
        ("sync.reads=stale", "cached"),
    ] {
        let error = try_plan("cluster = [{ name = 'a' }]", &[&format!("controller.{setting}")]).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_call_that_hangs_holds_kubeadmirals_only_worker() {
    let story = "cluster = [{ name = 'a' }, { name = 'b' }]
        scheduler.profile = 'kubeadmiral'
        timing = { startup = '1s' }
        workload = [{ name = 'cut', only = 'a', placed = { a = 1 } }, { name = 'fine', only = 'b', placed = { b = 1 } }]
        event = [
            { name = 'outage', at = '1m', action = 'partition', cluster = 'a', for = '2m', hang = true },
            { at = '61s', action = 'scale', workload = 'cut', replicas = 2 },
            { at = '62s', action = 'scale', workload = 'fine', replicas = 2 },
        ]
        assert = [{ name = 'soon', at = '85s', running.fine = 1 }, { at = '125s', running.fine = 2 }]
        expect = { failed_scale_up = '<=1', running.cut = 2 }";
    passes(story);
    passes_with(story, &["event.outage.hang=false", "assert.soon.running.fine=2"]);
}

#[test]
fn many_hanging_members_delay_the_probes_of_the_others() {
    let story = "cluster = [{ name = 'hung', count = 30 }, { name = 'a' }, { name = 'b' }]
        scheduler = { profile = 'karmada', karmada.failover = true }
        workload = [{ name = 'web', only = ['a', 'b'], placed = { a = 1 } }]
        timing = { startup = '1s' }
        event = [
            { at = '1m', action = 'partition', cluster = 'hung', hang = true },
            { at = '10m', action = 'crash', cluster = 'a' },
        ]
        expect.running.web = { b = 1 }";
    let lost = |settings: &[&str]| {
        let plan = plan(story, settings);
        let run = |seed| RunConfig { seed, ..RunConfig::new(&plan) }.run().unwrap().metrics.missing_replica_seconds;
        (0..8).map(run).max().unwrap()
    };
    assert!(lost(&[]) > 80 && lost(&["controller.health.workers=31"]) <= 43);
}

#[test]
fn skipped_reports_change_nothing_when_members_hang_or_leave() {
    let story = "cluster = [{ name = 'c', count = 9 }]
        duration = '2h'
        workload = [{ name = 'web', count = 3, mode = 'duplicate', clusters = 2, replicas = 2 }]
        event = [{ at = '70m', action = 'leave', cluster = ['c-1', 'c-9'], for = '9m' }]
        chaos = [
            { action = 'partition', cluster = 'c', hang = true, every = '1m', for = '10s..8m', until = '1h' },
            { action = 'crash', cluster = 'c', every = '10m', for = '10s..8m', until = '1h' },
            { action = 'scale', workload = 'web', replicas = '1..5', every = '3m', until = '1h' },
        ]";
    for profile in PROFILES {
        let plan = plan(story, &[&format!("scheduler.profile={profile}")]);
        for seed in 0..4 {
            let digest = |skip_nothing| RunConfig { seed, skip_nothing, ..RunConfig::new(&plan) }.run().unwrap().digest;
            assert_eq!(digest(false), digest(true), "{profile}, seed {seed}");
        }
    }
}

const LEAVING: &str = "cluster = [{ name = 'a' }, { name = 'b' }]
    workload = [{ name = 'web', mode = 'duplicate', clusters = 1, replicas = 3, placed = { a = 3 } }]
    event = [{ name = 'go', at = '5m', action = 'leave', cluster = 'a', for = '1s' }]";

#[test]
fn default_empties_a_leaving_cluster_once_replacements_run() {
    passes_with(LEAVING, &["expect={ min_running.web = 3, running.web = { b = 3 } }"]);
    assert_eq!(run(LEAVING, &[]).end.clusters, ["b".into()]);
    let no_room = run(LEAVING, &["cluster.b.capacity.pods=0"]);
    assert!(no_room.passed && no_room.end.clusters.len() == 2 && no_room.end.running["web"]["a"] == 3);
}

#[test]
fn what_is_left_on_a_cluster_that_has_left_is_an_unavoidable_leak_and_meets_no_demand() {
    for profile in ["scheduler.profile=kubeadmiral", "scheduler.profile=kubefleet", "scheduler.profile=kcp"] {
        let replaced = run(LEAVING, &[profile]);
        assert_eq!(findings(&replaced), ["leak:unbound_copy"], "{profile}");
        assert_eq!(replaced.end.running["web"].values().sum::<i64>(), 6);
        let alone = findings(&run(LEAVING, &[profile, "cluster.b.cordoned=true"]));
        assert!(alone.iter().any(|it| it.starts_with("lost_replicas")), "{profile}: {alone:?}");
    }
}

#[test]
fn a_removal_that_was_sent_just_before_a_new_binding_is_unavoidable() {
    let story = r#"
        seed = 7671
        cluster = [{ name = "eu-3" }, { name = "eu-6" }]
        workload = [{ name = "api-7", apis = "x.y" }, { name = "batch-3", at = "2m", replicas = 2 }]
        event = [
            { at = "1m", action = "scale", workload = "api-7", replicas = 3 },
            { at = "1m", action = "release", workload = "api-7", resources = { cpu = 1 } },
            { at = "1m", action = "set_apis", cluster = "eu-6", apis = [], for = "1m" },
            { at = "3m", action = "misreport", cluster = "eu-3", ready = false, for = "5m28s" },
            { at = "5m", action = "refuse_deletes", cluster = "eu-6", for = "4m" },
            { at = "9m", action = "crash", cluster = "eu-6", for = "14m" },
            { at = "10m", action = "terminate", cluster = "eu-3" },
            { at = "23m", action = "restart", for = "1m" },
        ]
    "#;
    let found = findings(&run(story, &[]));
    assert!(found.contains(&"disruption:no_replacement".to_owned()), "{found:?}");
}

#[test]
fn a_copy_that_was_lost_already_does_not_hide_a_disruption() {
    let story = r#"
        scheduler.profile = "karmada"
        cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 3, clusters = 1, placed = { a = 3 } }]
        event = [
            { at = "1m", action = "crash", cluster = "a", for = "5m" },
            { at = "2m", action = "edit", workload = "web", only = "b" },
            { at = "6m40s", action = "edit", workload = "web", only = "a" },
        ]
    "#;
    let found = findings(&run(story, &[]));
    assert!(found.contains(&"disruption:no_replacement!".to_owned()), "{found:?}");
}

#[test]
fn a_crashed_member_restarts_a_deleted_workload_until_that_is_removed() {
    let story = "cluster = [{ name = 'a' }]
        timing = { startup = '1s', heartbeat = '30s', unready = '40s', apply = '5s' }
        workload = [{ name = 'web', placed = { a = 1 } }]
        event = [{ at = '1m', action = 'crash', cluster = 'a', for = '4m' }, { at = '3m', action = 'delete', workload = 'web' }]
        assert = [{ at = '5m3s', running.web = 1 }]
        expect.running.web = 0";
    passes(story);
}

#[test]
fn an_override_sets_what_a_copy_runs_and_reserves() {
    let story = "cluster = [{ name = 'a', capacity = { cpu = 12 } }, { name = 'b' }, { name = 'c' }]
        event = [{ at = '5m', action = 'scale', workload = 'web', replicas = 4 }]
        expect.running.web = { a = 6, b = 4, c = 0 }
        [[workload]]
        name = 'web'
        mode = 'duplicate'
        replicas = 2
        resources = { cpu = 1 }
        overrides = [{ cluster = 'a', replicas = 6, resources = { cpu = 2 } }, { cluster = 'c', replicas = 0 }]";
    for profile in &PROFILES[..4] {
        passes_with(story, &[&format!("scheduler.profile={profile}")]);
    }
    let short = run(story, &["scheduler.profile=karmada", "cluster.a.capacity.cpu=6"]);
    assert!(findings(&short).contains(&"overcommit:capacity!".to_owned()) && short.end.running["web"]["a"] == 3);
}

#[test]
fn removing_a_copy_that_restarted_without_a_binding_is_no_disruption() {
    let story = "cluster = [{ name = 'a' }, { name = 'b' }]
        timing = { startup = '20s', apply = '25s', failover = '1m' }
        workload = [{ name = 'web', placed = { a = 1 } }]
        event = [{ at = '1m', action = 'crash', cluster = 'a', for = '102s' }, { at = '155s', action = 'partition', cluster = 'b', for = '35s' }]
        assert = [{ at = '183s', running.web = { a = 1 } }]";
    let result = run(story, &[]);
    assert!(result.passed && result.metrics.replicas_stopped == 1, "{result:?}");
}
