//! Stories whose verdict is easy to get wrong: each is a false pass or a false alarm in waiting.

use fleetsim::internals::scheduler::{Cycle, Decision, Edit, Recheck};

use crate::support::{findings, passes, passes_with, run, run_scripted, seconds};

#[test]
fn an_open_shortfall_does_not_hide_a_later_one() {
    let story = "cluster = [{ name = 'a', capacity.pods = 3 }]
        workload = [{ name = 'web', replicas = 5 }]
        event = [{ at = '20m', action = 'crash', cluster = 'a', for = '15m' }, { at = '50m', action = 'crash', cluster = 'a', for = '15m' }]";
    let result = run(story, &[]);
    let figures =
        result.findings.iter().map(|it| &it.finding).map(|it| (seconds(it.since), it.missing, it.detail.have));
    assert_eq!(Vec::from_iter(figures), [(0, 2, Some(3)), (1200, 3, Some(0)), (3000, 3, Some(0))]);
}

#[test]
fn a_cause_is_that_of_the_time_in_which_the_shortfall_was_avoidable() {
    let story = "duration = '40m'
        shard = [{ name = 's', cordoned = true }]
        workspace = [{ name = 'space' }]
        event = [{ at = '15m', action = 'uncordon', shard = 's' }]";
    let result = run_scripted(story, &[], |_| Decision::default());
    assert_eq!(findings(&result), ["failed_scale_up:no_eligible_target", "failed_scale_up:never_woken!"]);
    assert_eq!(result.findings[0].finding.until, Some(result.findings[1].finding.since));
}

#[test]
fn a_rollout_that_a_dead_cluster_holds_is_named_as_such() {
    let story = "scheduler.profile = 'kubefleet'
        cluster = [{ name = 'c', count = 3 }]
        workload = [{ name = 'web', at = '2m5s', clusters = 3, kubefleet.max_unavailable = 1 }]
        event = [{ at = '2m', action = 'partition', cluster = 'c-3', for = 'forever' }, { at = '20m', action = 'scale', workload = 'web', replicas = 2 }]";
    let result = run(story, &[]);
    let first = &result.worst_findings()[0].finding;
    assert!(first.detail.held_by_rollout && first.avoidable && first.target.as_deref() != Some("c-3"), "{result:#?}");
}

#[test]
fn a_target_that_joins_cordoned_was_cordoned_in_every_view() {
    let story = "cluster = [{ name = 'a', at = '1m', cordoned = true }]\nworkload = [{ name = 'web', at = '1m2s' }]";
    let bind = |cycle: &mut Cycle| {
        let targets = cycle.view.targets().filter(|it| cycle.view.bindings_on(cycle.demand.id, it.id).is_empty());
        Decision { edits: targets.map(|it| Edit::bind(it.id, Some(1))).collect(), ..Decision::default() }
    };
    assert_eq!(findings(&run_scripted(story, &[], bind)), ["misplacement:cordoned!"]);
    let tainted = ["cluster.a.cordoned=false", "cluster.a.taints=t:NoSchedule"];
    assert_eq!(findings(&run_scripted(story, &tainted, bind)), ["misplacement:not_eligible!"]);
}

/// Moves `space-1` to the other shard every minute.
fn to_and_fro(cycle: &mut Cycle) -> Decision {
    let mut decision = Decision { again: Recheck::At(cycle.now + "1m".parse().unwrap()), ..Decision::default() };
    let placed =
        cycle.view.placement(cycle.demand).next().filter(|_| **cycle.view.demand_name(cycle.demand.id) == *"space-1");
    if let Some(binding) = placed {
        let other = cycle.view.targets().find(|it| it.id != binding.target).unwrap();
        decision.edits = vec![Edit::bind(other.id, Some(1)), Edit::Unbind { binding: *binding }];
    }
    decision
}

#[test]
fn changes_to_other_demands_do_not_excuse_churn() {
    let story = "duration = '1h'
        shard = [{ name = 's', count = 2 }]
        workspace = [{ name = 'space', count = 2, placed = 's-1' }]
        chaos = [{ name = 'poke', action = 'touch', workspace = 'space-2', every = '30s', until = '1h' }]";
    let is_found = |settings: &[&str]| {
        findings(&run_scripted(story, settings, to_and_fro)).contains(&"no_convergence:still_writing!".to_owned())
    };
    assert!(is_found(&[]));
    assert!(!is_found(&["chaos.poke.workspace=space-1"]));
    let relabelled =
        story.replace("'touch', workspace = 'space-2'", "'label', shard = 's', labels.n = 'x', for = '5s'");
    assert!(
        findings(&run_scripted(&relabelled, &[], to_and_fro)).contains(&"no_convergence:still_writing!".to_owned())
    );
}

#[test]
fn an_eviction_that_times_out_is_no_churn() {
    let story = "scheduler.profile = 'karmada'
        cluster = [{ name = 'a' }]
        workload = [{ name = 'web' }, { name = 'other' }]
        event = [{ at = '5m', action = 'evict', workload = 'web' }, { at = '12m', action = 'touch', workload = 'other' }]";
    assert!(findings(&run(story, &[])).iter().all(|it| !it.starts_with("no_convergence")));
}

#[test]
fn a_stalled_event_is_never_ignored() {
    let story = "duration = '2h'
        cluster = [{ name = 'c', count = 2, capacity.pods = 2 }]
        workload = [{ name = 'web', replicas = 4, placed = { c = 2 }, budget.min_available = 2 }]
        event = [{ name = 'up', at = '1m', action = 'upgrade', cluster = 'c-1' }]
        expect.ignore_unavoidable = true";
    let result = run(story, &[]);
    assert!(!result.passed && findings(&result).contains(&"stalled_event:drain".to_owned()), "{result:#?}");
    passes_with(story, &["workload.web.budget.min_available=1", "cluster.c.capacity.pods=4"]);
    let waves =
        story.replace("'upgrade', cluster = 'c-1'", "'drain', cluster = 'c', batch = 1, wait = 'settled', for = '3h'");
    assert!(findings(&run(&waves, &[])).contains(&"stalled_event:drain".to_owned()));
}

#[test]
fn a_wave_that_waits_for_replicas_which_fit_nowhere_has_stalled() {
    let story = "cluster = [{ name = 'c', count = 2, capacity.pods = 2 }]
        workload = [{ name = 'web', replicas = 4 }]
        event = [{ at = '5m', action = 'lose', cluster = 'c', batch = 1, wait = 'settled' }]
        expect.ignore_unavoidable = true";
    let result = run(story, &[]);
    assert!(!result.passed && findings(&result).contains(&"stalled_event:replicas".to_owned()), "{result:#?}");
}

#[test]
fn an_edit_that_found_nothing_to_act_on_does_not_act_later() {
    let story = "cluster = [{ name = 'a' }, { name = 'b' }]
        workload = [{ name = 'web', only = 'a' }]
        event = [
            { at = '1m', action = 'delete', workload = 'web' },
            { at = '2m', action = 'edit', workload = 'web', only = 'b' },
            { at = '3m', action = 'create', workload = 'web' },
        ]
        expect.running.web = { a = 1 }";
    let result = run(story, &[]);
    assert!(result.passed && result.warnings == ["`edit` at 2m found nothing to act on"], "{result:#?}");
}

#[test]
fn an_edit_that_repeats_a_profiles_table_changes_nothing() {
    for (profile, table) in [
        ("karmada", "{ affinities = [{ name = 'all' }] }"),
        ("kubeadmiral", "{ sticky = false }"),
        ("kubefleet", "{ max_unavailable = 2 }"),
    ] {
        let story = |keys: &str| {
            format!(
                "scheduler.profile = '{profile}'
                cluster = [{{ name = 'c', count = 2 }}]
                workload = [{{ name = 'web', replicas = 4, {profile} = {table} }}]
                event = [{{ at = '5m', action = 'edit', workload = 'web', {keys} }}]"
            )
        };
        let [repeated, shared] = [&format!("{profile} = {table}"), "apis = []"].map(|keys| run(&story(keys), &[]));
        assert_eq!((repeated.digest, repeated.stats), (shared.digest, shared.stats), "{profile}");
    }
}

#[test]
fn default_leaves_a_flapping_shard() {
    let crashes: String = (0..12)
        .map(|it| format!("{{ at = '{}s', action = 'crash', shard = 's-1', for = '3m' }},", 60 + 200 * it))
        .collect();
    passes(&format!(
        "shard = [{{ name = 's', count = 2 }}]
        workspace = [{{ name = 'space', placed = 's-1' }}]
        event = [{crashes}]
        assert = [{{ at = '30m', running.space = {{ s-2 = 1 }} }}]"
    ));
}

#[test]
fn default_keeps_a_copy_through_a_short_api_gap_but_not_a_long_one() {
    let story = "cluster = [{ name = 'c', count = 2 }]
        workload = [{ name = 'agent', mode = 'duplicate', apis = 'jobs.batch' }]
        event = [{ name = 'gap', at = '5m', action = 'set_apis', cluster = 'c-1', apis = [], for = '4m' }]";
    passes_with(story, &["expect.metrics.replicas_stopped=0"]);
    passes_with(story, &["event.gap.for=20m", "expect.metrics.replicas_stopped=1"]);
    let restarted = story.replace("for = '4m' }", "for = '1h' }, { at = '14m', action = 'restart', for = '1s' }");
    passes_with(&restarted, &["timing.failover=10m"]);
}

#[test]
fn default_backs_off_while_writes_fail() {
    passes(
        "shard = [{ name = 's', capacity.workspaces = 1 }]
        workspace = [{ name = 'space', count = 2, at = '2m' }]
        timing.reconcile = '0s'
        event = [{ at = '1m', action = 'api_errors', rate = 1, for = '4m' }]
        expect = { ignore_unavoidable = true, bindings = 1, stats.decisions = '<=100' }",
    );
}

#[test]
fn a_wildcard_in_a_selector_gets_a_warning() {
    for keys in ["selector = 'region!=north-*'", "selector = { region = 'n?rth' }", "affinity = 'region notin (a,*)'"] {
        let result = run(&format!("cluster = [{{ name = 'a' }}]\nworkload = [{{ name = 'web', {keys} }}]"), &[]);
        assert!(result.warnings.iter().any(|it| it.contains("no wildcards")), "{keys}");
    }
}

#[test]
fn a_floor_counts_the_pods_that_an_override_leaves() {
    let passes = |count: u32, floor: &str| {
        let story = format!(
            r#"cluster = [{{ name = "a" }}, {{ name = "b" }}]
            workload = [{{ name = "w", replicas = 10, mode = "duplicate", overrides = [{{ cluster = "a", replicas = {count} }}] }}]
            event = [{{ at = "5m", action = "crash", cluster = "b" }}]
            expect.min_running.w = {floor}"#
        );
        crate::support::run(&story, &[]).passed
    };
    assert!(passes(1, "1") && passes(12, "12"));
    assert!(!passes(1, "2") && !passes(0, "1") && !passes(0, "'1%'"));
}
