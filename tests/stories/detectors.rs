//! Each detector fires on a world built to break it, and stays silent just inside its limit.

use fleetsim::internals::fleet::{Duration, Finalizer};
use fleetsim::internals::scheduler::{Cycle, Decision, Edit, Recheck};

use crate::support::{findings, passes, run, run_scripted, seconds};

const NONE: [&str; 0] = [];
/// With these, only what a test sets takes time.
const INSTANT: &str = r#"timing = { watch = "0s", reconcile = "0s", apply = "0s", startup = "0s" }"#;

fn instant(story: &str) -> String {
    format!("{INSTANT}\n{story}")
}

/// Puts all replicas on the cluster of that name, at once and whatever its state.
fn all_on(name: &str, cycle: &Cycle) -> Decision {
    let (target, replicas) = (cycle.view.target_id(name).unwrap(), Some(cycle.demand.replicas));
    let mut edits: Vec<_> = (cycle.view.placement(cycle.demand))
        .map(
            |&binding| {
                if binding.target == target { Edit::Resize { binding, replicas } } else { Edit::Unbind { binding } }
            },
        )
        .collect();
    if cycle.view.placement(cycle.demand).all(|binding| binding.target != target) {
        edits.push(Edit::bind(target, replicas));
    }
    Decision { edits, ..Decision::default() }
}

#[test]
fn a_scale_up_fails_one_millisecond_past_its_deadline() {
    let story = instant(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", replicas = 3 }]"#,
    );
    assert_eq!(findings(&run(&story, &["timing.startup=5m"])), NONE);
    let late = run(&story, &["timing.startup=5m1ms"]);
    assert_eq!(findings(&late), ["failed_scale_up:still_starting!"]);
    let finding = &late.findings[0].finding;
    assert_eq!((finding.missing, finding.until.map(|until| until.as_millis())), (3, Some(300_001)));
}

#[test]
fn replicas_are_lost_one_millisecond_past_the_recovery_deadline() {
    let story = instant(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", replicas = 3 }]
        event = [{ name = "outage", at = "1m", action = "crash", cluster = "a", for = "10m" }]"#,
    );
    assert_eq!(findings(&run(&story, &[])), NONE);
    assert_eq!(findings(&run(&story, &["event.outage.for=10m1ms"])), ["lost_replicas:unreachable"]);
}

#[test]
fn a_missing_replica_is_a_failed_scale_up_or_lost_but_never_both() {
    let result = run(
        r#"cluster = [{ name = "a", capacity = { cpu = 4 } }]
        workload = [{ name = "web", replicas = 6, resources = { cpu = 1 } }]
        event = [{ at = "10m", action = "resize", cluster = "a", capacity = { cpu = 1 } }]"#,
        &[],
    );
    assert_eq!(findings(&result), ["failed_scale_up:no_capacity", "lost_replicas:no_capacity"]);
    assert_eq!(result.findings.iter().map(|it| it.finding.missing).collect::<Vec<_>>(), [2, 3]);
}

#[test]
fn a_shortfall_is_avoidable_only_after_a_whole_deadline_with_room() {
    let story = r#"duration = "20m"
        cluster = [{ name = "late", at = "15m" }]
        workload = [{ name = "web" }]"#;
    let idle = |_: &mut Cycle| Decision::default();
    assert_eq!(
        findings(&run_scripted(story, &[], idle)),
        ["failed_scale_up:no_eligible_target", "failed_scale_up:never_woken!"]
    );
    assert_eq!(
        findings(&run_scripted(story, &["cluster.late.at=15m1ms"], idle)),
        ["failed_scale_up:no_eligible_target"]
    );
}

#[test]
fn a_shortfall_is_not_avoidable_while_the_scheduler_is_down() {
    let story = r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", at = "2m" }]
        event = [{ at = "1m", action = "restart", controller = "scheduler", for = "20m" }]"#;
    assert_eq!(findings(&run(story, &[])), ["failed_scale_up:never_woken"]);
}

#[test]
fn a_scheduler_that_looked_and_did_nothing_is_told_from_one_that_slept() {
    let story = r#"cluster = [{ name = "a" }]
        workload = [{ name = "web" }]"#;
    assert_eq!(findings(&run_scripted(story, &[], |_| Decision::default())), ["failed_scale_up:not_placed!"]);
}

#[test]
fn a_shortfall_inside_its_deadline_at_the_end_is_a_warning() {
    let result = run(
        r#"duration = "4m"
        workload = [{ name = "web" }]"#,
        &[],
    );
    assert!(result.passed && result.warnings[0].contains("too short to judge web"), "{result:?}");
}

#[test]
fn a_binding_is_orphaned_once_it_outlasts_the_grace() {
    let story = instant(
        r#"cluster = [{ name = "a", count = 2 }]
        safeguards.binding_watcher = false
        workload = [{ name = "web" }]
        event = [
            { at = "1m", action = "evict", workload = "web" },
            { name = "nudge", at = "6m", action = "touch", workload = "web" },
        ]"#,
    );
    assert_eq!(findings(&run(&story, &[])), NONE);
    let late = run(&story, &["event.nudge.at=6m1ms"]);
    assert_eq!(findings(&late), ["orphaned_binding:stuck_finalizer!"]);
    assert_eq!(late.findings[0].finding.detail.finalizer, Some(Finalizer::Scheduler));
}

#[test]
fn an_orphan_is_avoidable_only_after_a_grace_of_calm() {
    let story = r#"cluster = [{ name = "a", count = 2 }]
        workload = [{ name = "web" }]
        event = [
            { at = "1m", action = "restart", controller = "scheduler", for = "8m" },
            { at = "2m", action = "lose", cluster = "a-1" },
        ]"#;
    assert_eq!(findings(&run(story, &[])), ["orphaned_binding:target_gone"]);
}

#[test]
fn a_placement_is_wrong_once_the_hub_has_known_better_for_longer_than_the_tolerance() {
    let story = instant(
        r#"cluster = [{ name = "a" }]
        safeguards.skip_cordoned = false
        workload = [{ name = "web", at = "70s" }]
        event = [{ at = "1m", action = "cordon", cluster = "a" }]"#,
    );
    assert_eq!(findings(&run(&story, &[])), NONE);
    assert_eq!(findings(&run(&story, &["workload.web.at=70s1ms"])), ["misplacement:cordoned!"]);
}

#[test]
fn injected_lag_excuses_a_misplacement_without_hiding_it() {
    let story = r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", at = "2m" }]
        event = [
            { at = "30s", action = "lag", controller = "scheduler", kind = "cluster", delay = "2m", for = "5m" },
            { at = "1m", action = "cordon", cluster = "a" },
        ]"#;
    assert_eq!(findings(&run(story, &[])), ["misplacement:cordoned"]);
}

#[test]
fn a_binding_to_a_cluster_that_is_gone_is_misplaced_orphaned_and_short() {
    let story = r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", at = "2m" }]
        event = [{ at = "1m", action = "lose", cluster = "a" }]"#;
    assert_eq!(
        findings(&run_scripted(story, &[], |cycle| all_on("a", cycle))),
        ["failed_scale_up:target_gone", "orphaned_binding:target_gone!", "misplacement:target_gone!"]
    );
}

#[test]
fn a_copy_leaks_once_it_outlasts_the_grace_without_a_binding() {
    // Sync lets go of the binding during the partition, and is down when the cluster comes back.
    let story = instant(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web" }]
        event = [
            { at = "1m", action = "partition", cluster = "a", for = "4m" },
            { at = "3m", action = "delete", workload = "web" },
            { name = "outage", at = "4m", action = "restart", controller = "sync", for = "6m" },
        ]"#,
    );
    assert_eq!(findings(&run(&story, &[])), NONE);
    assert_eq!(findings(&run(&story, &["event.outage.for=6m1ms"])), ["leak:unbound_copy"]);
}

#[test]
fn a_cluster_is_overcommitted_by_the_first_replica_that_does_not_fit() {
    let story = r#"cluster = [{ name = "a", capacity = { cpu = 4 } }]
        workload = [{ name = "web", replicas = 4, resources = { cpu = 1 } }]"#;
    let run = |settings| findings(&run_scripted(story, settings, |cycle| all_on("a", cycle)));
    assert_eq!(run(&[]), NONE);
    assert_eq!(run(&["workload.web.replicas=5"]), ["failed_scale_up:no_capacity", "overcommit:capacity!"]);
}

#[test]
fn overcommitting_a_cluster_that_shrank_unreported_is_unavoidable() {
    let story = r#"cluster = [{ name = "a", capacity = { cpu = 4 } }]
        timing = { heartbeat = "1h", unready = "2h" }
        checks.scale_up_deadline = "2h"
        workload = [{ name = "web", at = "1ms", replicas = 4, resources = { cpu = 1 } }]
        event = [{ at = "1ms", action = "resize", cluster = "a", capacity = { cpu = 3 } }]"#;
    assert_eq!(findings(&run(story, &[])), ["overcommit:capacity"]);
}

#[test]
fn a_shared_cluster_is_overcommitted_by_the_first_tenant_past_its_limit() {
    let story = r#"purpose = [{ name = "apps", tenancy = 2 }]
        cluster = [{ name = "a", purposes = ["apps"] }]
        request = [{ name = "team/r", count = 2, purpose = "apps" }]"#;
    let run = |settings| findings(&run_scripted(story, settings, |cycle| all_on("a", cycle)));
    assert_eq!(run(&[]), NONE);
    assert_eq!(run(&["request.team/r.count=3"]), ["overcommit:tenancy!"]);
}

#[test]
fn an_eviction_breaks_the_budget_when_another_copy_has_died_unnoticed() {
    let story = r#"cluster = [{ name = "a", count = 4 }]
        workload = [{ name = "db", mode = "duplicate", clusters = 3, budget = { min_available = 2 } }]
        event = [
            { at = "5m", action = "crash", cluster = "a-1", for = "1m" },
            { at = "5m1s", action = "evict", workload = "db", cluster = "a-2" },
        ]"#;
    assert_eq!(findings(&run(story, &[])), ["budget_violation:min_available"]);
    assert_eq!(findings(&run(story, &["workload.db.budget.min_available=1"])), NONE);
}

#[test]
fn a_drain_is_stuck_once_it_outlasts_its_deadline() {
    let story = r#"cluster = [{ name = "a", count = 3 }]
        workload = [{ name = "db", mode = "duplicate", clusters = 2, budget = { min_available = 2 } }]
        event = [{ name = "drain", at = "5m", action = "drain", cluster = "a-1", for = "30m" }]"#;
    assert_eq!(findings(&run(story, &[])), NONE);
    assert_eq!(findings(&run(story, &["event.drain.for=30m1ms"])), ["stuck_drain:budget"]);
    assert_eq!(
        findings(&run(story, &["event.drain.for=1h", "workload.db.only=['a-1','a-2']"])),
        ["stuck_drain:pinned"]
    );
}

#[test]
fn a_drain_that_has_spent_its_budget_on_replicas_with_nowhere_to_go_lacks_capacity() {
    let story = r#"duration = "1h"
        cluster = [{ name = "a", count = 2 }]
        workload = [{ name = "db", mode = "duplicate", clusters = 2, budget = { max_unavailable = 1 } }]
        event = [{ at = "5m", action = "drain", cluster = "a" }]"#;
    assert_eq!(findings(&run(story, &[])), ["stuck_drain:no_capacity", "lost_replicas:no_eligible_target"]);
}

#[test]
fn a_drain_that_nobody_carries_out_has_given_up() {
    let story = r#"cluster = [{ name = "a", count = 2 }]
        workload = [{ name = "web" }]
        event = [
            { at = "4m", action = "restart", controller = "eviction", for = "40m" },
            { at = "5m", action = "drain", cluster = "a-1" },
        ]"#;
    assert_eq!(findings(&run(story, &[])), ["stuck_drain:gave_up"]);
}

#[test]
fn breaking_before_making_is_a_disruption_but_scaling_down_is_not() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4 }]
        event = [{ at = "5m", action = "scale", workload = "web", replicas = 2 }]"#;
    assert_eq!(findings(&run_scripted(story, &[], |cycle| all_on("a", cycle))), NONE);
    let moved = run_scripted(story, &[], |cycle| all_on(if seconds(cycle.now) < 300 { "a" } else { "b" }, cycle));
    assert_eq!(findings(&moved), ["disruption:replacement_not_running!"]);
    assert_eq!((moved.findings[0].finding.missing, moved.metrics.replicas_stopped), (2, 4));
}

/// Adds and removes one spare replica every minute, until `last_s`.
fn fidget(cycle: &Cycle, last_s: i64) -> Decision {
    let replicas = Some(1 + seconds(cycle.now) / 60 % 2);
    let edits = cycle.view.placement(cycle.demand).map(|&binding| Edit::Resize { binding, replicas }).collect();
    let again = Some(cycle.now + Duration::minutes(1)).filter(|next| seconds(*next) <= last_s);
    Decision { edits, again: again.map_or(Recheck::Never, Recheck::At), ..Decision::default() }
}

#[test]
fn writing_on_past_the_recovery_deadline_is_no_convergence() {
    let story = instant(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", placed = { a = 1 } }]"#,
    );
    assert_eq!(findings(&run_scripted(&story, &[], |cycle| fidget(cycle, 600))), NONE);
    assert_eq!(
        findings(&run_scripted(&story, &[], |cycle| fidget(cycle, 660))),
        ["no_convergence:still_writing!", "policy_violation:surplus!"]
    );
}

#[test]
fn a_loop_at_one_instant_ends_at_the_event_limit() {
    let story = r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", placed = { a = 1 } }]"#;
    let result = run_scripted(story, &[], |cycle| Decision { again: Recheck::At(cycle.now), ..Decision::default() });
    assert_eq!(findings(&result), ["no_convergence:event_limit!"]);
}

#[test]
fn metrics_add_up_what_happened() {
    let result = run(
        &instant(
            r#"cluster = [{ name = "a", capacity = { cpu = 10 } }]
        workload = [{ name = "web", replicas = 2, resources = { cpu = 1 } }]
        event = [
            { at = "1m", action = "scale", workload = "web", replicas = 5 },
            { at = "2m", action = "scale", workload = "web", replicas = 1 },
        ]"#,
        ),
        &["timing.startup=20s"],
    );
    let metrics = result.metrics;
    assert_eq!((metrics.missing_replica_seconds, metrics.peak_missing_replicas), (100, 3));
    assert_eq!((metrics.replicas_stopped, metrics.scale_up_p99_ms, metrics.peak_utilization), (4, 20_000, 0.5));
}

#[test]
fn a_call_that_lands_after_an_eviction_does_not_make_it_a_disruption() {
    passes(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", replicas = 2, placed = { a = 2 } }]
        timing = { apply = "5s" }
        event = [
            { at = "1m", action = "scale", workload = "web", replicas = 3 },
            { at = "1m2s", action = "evict", workload = "web", cluster = "a" },
        ]
        expect = { running.web = 3 }"#,
    );
}

#[test]
fn room_beyond_a_workloads_limit_on_clusters_does_not_make_a_shortfall_avoidable() {
    let story = r#"cluster = [{ name = "c", count = 2, capacity = { pods = 4 } }]
        workload = [{ name = "web", replicas = 6, placed = { c = 3 } }]
        event = [{ at = "1m", action = "scale", workload = "web", replicas = 8, clusters = 1 }]"#;
    assert!(
        matches!(&findings(&run(story, &[]))[..], [only] if only.starts_with("failed_scale_up") && !only.ends_with('!'))
    );
}

#[test]
fn a_resync_is_no_excuse_for_writing_on() {
    let story = r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", placed = { a = 1 } }]
        timing = { resync = "10h" }"#;
    assert_eq!(findings(&run_scripted(story, &[], |cycle| fidget(cycle, 9999))), ["no_convergence:still_writing!"]);
}

#[test]
fn harmless_actions_do_not_excuse_a_shortfall() {
    let label =
        |minute: i64| format!("{{ at = '{minute}m', action = 'label', cluster = 'a', labels = {{ n = {minute} }} }}");
    let story = format!(
        "duration = '12m'
        cluster = [{{ name = 'a' }}]
        workload = [{{ name = 'web', replicas = 2, placed = {{ a = 1 }} }}]
        event = [{}]",
        [3, 6, 9].map(label).join(",")
    );
    assert_eq!(findings(&run_scripted(&story, &[], |_| Decision::default())), ["failed_scale_up:not_placed!"]);
}

#[test]
fn a_binding_that_lands_on_an_emptied_drain_is_given_a_deadline_too() {
    let story = r#"duration = "1h"
        safeguards = { skip_cordoned = false }
        cluster = [{ name = "a" }]
        workload = [{ name = "web", at = "5m", budget = { min_available = 1 } }]
        event = [{ at = "1m", action = "drain", cluster = "a" }]"#;
    assert_eq!(findings(&run(story, &[])), ["misplacement:cordoned!", "stuck_drain:pinned"]);
}

#[test]
fn a_scale_up_under_way_is_no_dip() {
    passes(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", replicas = 2 }]
        event = [{ at = "5m", action = "scale", workload = "web", replicas = 20 }]
        expect = { min_running.web = "100%" }"#,
    );
}

#[test]
fn a_drain_that_ignores_a_budget_violates_it_avoidably() {
    let story = r#"scheduler = { profile = "kubeadmiral" }
        cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { c-1 = 1, c-2 = 1 }, budget = { min_available = 2 } }]
        event = [{ at = "5m", action = "drain", cluster = "c-1" }]"#;
    assert_eq!(findings(&run(story, &[])), ["budget_violation:min_available!"]);
}

#[test]
fn copies_that_run_until_their_successors_do_are_no_dip() {
    let story = r#"
        cluster = [{ name = "c", count = 2, labels = { tier = ["gold", "silver"] } }]
        workload = [{ name = "w", mode = "duplicate", replicas = 2, selector = "tier=silver" }]
        event = [{ at = "30m", action = "edit", workload = "w", selector = "tier=gold" }]
        expect.min_running.w = "100%"
    "#;
    for size in ["cluster.c.count=2", "cluster.c.count=40"] {
        assert!(run(story, &[size]).dips.iter().all(|it| it.running > 0), "{size}");
        let emptied_first = run(story, &[size, "scheduler.profile=karmada"]);
        assert_eq!(emptied_first.dips[0].running, 0, "{size}");
    }
    assert!(run(story, &[]).passed);
}

#[test]
fn a_copy_that_is_ruled_out_hides_no_loss_in_the_same_instant() {
    for change in [
        "action = 'label', cluster = 'c-1', labels = { tier = 'tin' }",
        "action = 'edit', workload = 'w', only = ['c-2', 'c-3', 'c-4']",
    ] {
        let story = format!(
            "scheduler.profile = 'kubefleet'
            cluster = [{{ name = 'c', count = 4, labels = {{ tier = 'gold' }} }}]
            workload = [{{ name = 'w', mode = 'duplicate', replicas = 2, selector = 'tier=gold' }}]
            event = [{{ at = '10m', {change} }}, {{ at = '10m', action = 'degrade', cluster = 'c-2', for = '1m' }}]"
        );
        let dip = &run(&story, &[]).dips[0];
        assert_eq!((dip.running, dip.wanted, dip.at.to_string()), (4, 6, "10m".into()), "{change}");
    }
}

#[test]
fn a_copy_that_was_ruled_out_long_ago_hides_no_dip() {
    let story = r#"
        scheduler.profile = "kubefleet"
        cluster = [{ name = "c", count = 2, labels = { tier = "gold" }, capacity = { cpu = 2 } }]
        workload = [{ name = "w", mode = "duplicate", replicas = 2, resources = { cpu = 1 }, selector = "tier=gold" }]
        event = [
            { at = "10m", action = "label", cluster = "c-1", labels = { tier = "tin" } },
            { at = "30m", action = "resize", cluster = "c-2", capacity = { cpu = 1 } },
        ]
    "#;
    let dip = &run(story, &[]).dips[0];
    assert_eq!((dip.running, dip.wanted), (1, 2));
}

#[test]
fn a_copy_on_every_cluster_is_wanted_on_a_full_one_just_while_it_would_fit() {
    let story = r#"
        duration = "1h"
        cluster = [{ name = "roomy" }, { name = "tight", capacity = { cpu = 6 } }]
        workload = [
            { name = "filler", replicas = 6, only = "tight", resources = { cpu = 1 } },
            { name = "large", at = "1m", mode = "duplicate", replicas = 2, resources = { cpu = 2 } },
            { name = "small", at = "1m", mode = "duplicate", replicas = 2, resources = { cpu = 1 } },
        ]
        event = [
            { at = "5m", action = "restart", controller = "scheduler", for = "forever" },
            { at = "10m", action = "release", workload = "filler", resources = { cpu = "500m" } },
            { at = "20m", action = "release", workload = "filler", resources = { cpu = "100m" } },
            { at = "30m", action = "release", workload = "filler", resources = { cpu = "500m" } },
            { at = "40m", action = "release", workload = "filler", resources = { cpu = 1 } },
        ]
    "#;
    let result = run(story, &[]);
    let short = result.findings.iter().map(|it| &it.finding);
    let minutes: Vec<_> =
        short.map(|it| (&*it.subject, seconds(it.since) / 60, it.until.map(|at| seconds(at) / 60))).collect();
    assert_eq!(minutes, [("small", 10, Some(40)), ("large", 20, Some(30))]);
}

#[test]
fn the_empty_copy_of_a_refused_apply_does_not_hide_that_a_smaller_revision_would_fit() {
    let story = r#"
        duration = "1h"
        cluster = [{ name = "big", count = 3 }, { name = "small", capacity = { cpu = 3 }, apis = ["z.z"], at = "5m" }]
        workload = [{ name = "w", mode = "duplicate", replicas = 2, resources = { cpu = 4 }, apis = ["x.y"] }]
        event = [
            { at = "2m", action = "release", workload = "w", resources = { cpu = 1 } },
            { at = "5m", action = "misreport", cluster = "small", apis = ["x.y"], for = "5m" },
            { at = "8m", action = "restart", controller = "sync", for = "4m" },
            { at = "8m", action = "restart", controller = "scheduler", for = "forever" },
            { at = "9m", action = "set_apis", cluster = "small", apis = ["x.y"] },
            { at = "11m", action = "evict", workload = "w", cluster = "small" },
        ]
    "#;
    for count in ["cluster.big.count=1", "cluster.big.count=13"] {
        let result = run(story, &[count]);
        let short = result.findings.iter().map(|it| &it.finding).filter(|it| it.missing > 0);
        let found: Vec<_> = short.map(|it| (it.kind.to_string(), seconds(it.since), it.missing, it.until)).collect();
        assert_eq!(found, [("failed_scale_up".to_owned(), 9 * 60, 2, None)], "{count}");
    }
}
