//! KubeFleet's rollouts, evictions and leaving.

use crate::support::passes_with;

#[track_caller]
fn passes(story: &str, settings: &[&str]) {
    passes_with(story, &[&["scheduler.profile=kubefleet"], settings].concat());
}

#[test]
fn a_new_count_rolls_out_within_the_allowance() {
    let story = r#"cluster = [{ name = "c", count = 4 }]
        timing = { startup = "1m" }
        workload = [{ name = "web", mode = "duplicate", placed = { c = 1 } }]
        event = [{ at = "5m", action = "scale", workload = "web", replicas = 2 }]
        assert = [{ name = "first", at = "6m30s", running.web = 5 }]
        expect = { running.web = 8 }"#;
    passes(story, &[]);
    passes(story, &["workload.web.kubefleet.max_unavailable=50%", "assert.first.running.web=6"]);
}

#[test]
fn with_no_unavailability_allowed_a_move_waits_for_its_replacement() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", mode = "duplicate", only = "a", kubefleet.max_unavailable = 0 }]
        event = [{ at = "5m", action = "edit", workload = "web", only = "b" }]
        assert = [{ name = "moving", at = "5m4s", running.web = 1 }]
        expect = { running.web = { b = 1 }, bindings = 1 }"#;
    passes(story, &[]);
}

#[test]
fn a_drain_gives_up_on_what_its_budget_blocked() {
    let story = r#"cluster = [{ name = "c", count = 3 }]
        duration = "1h"
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { c-1 = 1, c-2 = 1 }, budget = { min_available = 2 } }]
        event = [
            { at = "5m", action = "drain", cluster = "c-1" },
            { name = "relax", at = "6m", action = "edit", workload = "web", budget = { min_available = 1 } },
        ]
        expect = { stuck_drain = { gave_up = 1 }, running.web = { c-1 = 1, c-2 = 1 } }"#;
    passes(story, &[]);
    passes(story, &["event.relax.at=4m", "expect.stuck_drain=0", "expect.running.web={ c-1 = 0, c-3 = 1 }"]);
}

#[test]
fn a_fixed_placement_cannot_be_drained() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        duration = "1h"
        workload = [{ name = "web", mode = "duplicate", only = "a" }]
        event = [{ at = "5m", action = "drain", cluster = "a" }]
        expect = { stuck_drain = { pinned = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn back_to_back_evictions_overrun_the_budget_unless_bindings_are_read_live() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { a = 1, b = 1 }, budget = { min_available = 1 } }]
        event = [{ at = "5m", action = "evict", workload = "web", cluster = ["a", "b"] }]
        expect = { min_running.web = 1, metrics.replicas_stopped = 1, running.web = 2 }"#;
    passes(story, &["controller.eviction.reads=live"]);
    let overrun = [
        "timing.watch=50ms",
        "expect.min_running.web=0",
        "expect.metrics.replicas_stopped=2",
        "expect.budget_violation=1",
    ];
    passes(story, &overrun);
}

#[test]
fn a_leaving_member_is_replaced_when_it_is_removed() {
    let story = r#"cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { c-1 = 1, c-2 = 1 } }]
        event = [{ at = "5m", action = "terminate", cluster = "c-1", for = "4m" }]
        assert = [{ name = "leaving", at = "8m", running.web = { c-1 = 1, c-2 = 1 } }]
        expect = { running.web = { c-2 = 1, c-3 = 1 }, bindings = 2 }"#;
    passes(story, &[]);
    passes(story, &["scheduler.kubefleet.wake_on=deletion", "assert.leaving.running.web.c-3=1"]);
}

#[test]
fn a_deleted_binding_waits_for_its_silent_member() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", mode = "duplicate" }]
        event = [
            { at = "5m", action = "partition", cluster = "b", for = "20m" },
            { at = "12m", action = "delete", workload = "web" },
        ]
        expect = { running.web = 0, bindings = 0, orphaned_binding = { owner_gone = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn a_sorter_can_go_by_what_members_report() {
    let story = r#"cluster = [{ name = "a", capacity = { cpu = 9 } }, { name = "b", capacity = { cpu = 20 }, used = { cpu = 15 } }]
        workload = [{ name = "web", clusters = 1, prefer = { weight = 50, sort_by = "available-cpu" } }]
        expect = { running.web = { a = 1 } }"#;
    passes(story, &[]);
    passes(story, &["workload.web.prefer.sort_by=total-cpu", "expect.running.web={ a = 0, b = 1 }"]);
}

#[test]
fn a_second_drain_tries_again_and_a_restart_does_not() {
    let story = r#"cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { c-1 = 1, c-2 = 1 }, budget = { min_available = 2 } }]
        event = [
            { at = "1m", action = "drain", cluster = "c-1" },
            { at = "2m", action = "edit", workload = "web", budget = {} },
            { at = "10m", action = "restart" },
            { at = "20m", action = "drain", cluster = "c-1" },
        ]
        assert = [{ at = "19m", running.web = { c-1 = 1, c-2 = 1 } }]
        expect = { running.web = { c-2 = 1, c-3 = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn a_rollout_with_no_allowance_is_not_blamed_on_the_scheduler() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", mode = "duplicate", kubefleet.max_unavailable = 0 }]
        event = [{ at = "5m", action = "scale", workload = "web", replicas = 2 }]
        expect = { failed_scale_up = { not_delivered = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn an_unscheduled_copy_goes_although_the_members_that_stay_are_silent() {
    let story = r#"cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "web", mode = "duplicate", only = "c" }]
        event = [
            { at = "5m", action = "partition", cluster = ["c-1", "c-2"] },
            { at = "6m", action = "edit", workload = "web", only = ["c-1", "c-2"] },
        ]
        expect = { running.web = { c-1 = 1, c-2 = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn a_copy_that_failed_to_apply_is_evicted_whatever_the_budget() {
    let story = r#"scheduler.profile = "kubefleet"
        cluster = [{ name = "a" }, { name = "b" }, { name = "c", apis = [] }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, apis = "x", budget = { min_available = 1 } }]
        event = [{ at = "2m", action = "drain", cluster = "c" }]
        expect = { running.web = { a = 1, b = 1 }, misplacement = 1 }"#;
    assert_eq!(crate::support::run(story, &[]).failures, []);
}

#[test]
fn a_change_waits_for_its_snapshot_and_one_that_is_undone_never_arrives() {
    let story = r#"cluster = [{ name = "a" }]
        timing = { apply = "100ms", startup = "1s" }
        workload = [{ name = "web", mode = "duplicate", replicas = 2, placed = { a = 2 } }]
        event = [
            { at = "5m", action = "scale", workload = "web", replicas = 3 },
            { name = "second", at = "5m20s", action = "scale", workload = "web", replicas = 4 },
        ]
        assert = [
            { at = "5m14s", running.web = 2 },
            { name = "between", at = "5m44s", running.web = 3 },
            { name = "last", at = "5m48s", running.web = 4 },
        ]"#;
    passes(story, &[]);
    passes(
        story,
        &[
            "event.second.at=5m5s",
            "event.second.replicas=2",
            "assert.between.running.web=2",
            "assert.last.running.web=2",
        ],
    );
}

#[test]
fn a_settled_copy_that_loses_pods_counts_as_available_until_its_next_pass() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { a = 1, b = 1 }, budget.min_available = 1 }]
        event = [
            { at = "5m", action = "resize", cluster = "a", capacity = { pods = 0 } },
            { name = "evict", at = "301s", action = "evict", workload = "web", cluster = "b" },
        ]
        expect = { lost_replicas = "any", budget_violation = "any", metrics.replicas_stopped = ">=1" }"#;
    passes(story, &[]);
    passes(story, &["event.evict.at=21m", "expect.metrics.replicas_stopped=0"]);
}

#[test]
fn a_binding_that_is_updated_on_a_silent_member_is_failed_and_so_evicted_despite_the_budget() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }, { name = "c" }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { a = 1, b = 1 }, budget.min_available = 2 }]
        event = [
            { at = "1m", action = "partition", cluster = "a", for = "20m" },
            { at = "10m", action = "scale", workload = "web", replicas = 2 },
            { at = "12m", action = "evict", workload = "web", cluster = "a" },
        ]
        assert = [{ at = "15m", running.web = { a = 1, b = 2, c = 2 } }, { at = "21m5s", running.web = { b = 2, c = 2 } }]
        expect = { orphaned_binding = 1, budget_violation = "any" }"#;
    passes(story, &[]);
}

#[test]
fn the_binding_of_a_member_that_has_left_is_not_available() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        duration = "20m"
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { a = 1, b = 1 }, budget.min_available = 1 }]
        event = [
            { at = "1m", action = "leave", cluster = "a", for = "forever" },
            { at = "5m", action = "evict", workload = "web", cluster = "b" },
        ]
        expect.metrics.replicas_stopped = 0"#;
    passes(story, &[]);
}

#[test]
fn a_member_that_beats_rarely_cannot_be_picked_late_in_its_period() {
    let story = r#"cluster = [{ name = "a", kubefleet.heartbeat = "10m" }]
        workload = [{ name = "job", count = 20, at = "10m", every = "30s", clusters = 1 }]
        timing.startup = "1s"
        expect = { failed_scale_up = "any", running.job = 20, metrics.scale_up_p99_ms = ">=240000" }"#;
    passes(story, &[]);
    passes(story, &["cluster.a.kubefleet.heartbeat=4m", "expect.metrics.scale_up_p99_ms=<=5000"]);
}

#[test]
fn the_workloads_of_one_placement_are_placed_evicted_and_paced_as_one() {
    let story = r#"cluster = [{ name = "c", count = 3 }]
        timing.startup = "1m"
        workload = [
            { name = "api", mode = "duplicate", clusters = 2, replicas = 2, kubefleet.placement = "shop" },
            { name = "db", mode = "duplicate", clusters = 2, kubefleet.placement = "shop" },
        ]
        event = [
            { at = "4m", action = "cordon", cluster = "c-3" },
            { name = "move", at = "5m", action = "evict", workload = "db", cluster = "c-3" },
            { at = "10m", action = "scale", workload = "db", replicas = 3 },
        ]
        assert = [{ at = "11m40s", running.db = { c-1 = 3, c-2 = 1 } }]
        expect = { running.api = { c-1 = 2, c-2 = 2 }, running.db = { c-1 = 3, c-2 = 3 }, bindings = 4 }"#;
    passes(story, &[]);
    passes(&story.replace(r#"action = "evict", workload = "db""#, r#"action = "drain""#), &[]);
}

#[test]
fn a_namespaced_placement_is_neither_drained_nor_evicted() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", clusters = 1, placed = { a = 1 }, kubefleet.namespaced = true }]
        event = [{ at = "5m", action = "drain", cluster = "a" }, { at = "6m", action = "evict", workload = "web" }]
        expect = { stuck_drain = 1, running.web = { a = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn the_workloads_of_one_placement_have_one_policy_and_one_budget() {
    let story = |clusters: u32, event: &str| {
        format!(
            r#"cluster = [{{ name = "c", count = 3 }}]
            workload = [
                {{ name = "api", mode = "duplicate", clusters = 2, kubefleet.placement = "p", budget.min_available = 2 }},
                {{ name = "db", mode = "duplicate", clusters = {clusters}, kubefleet.placement = "p" }},
            ]
            event = [{{ at = "5m", {event} }}]"#
        )
    };
    let error = |story: String| {
        crate::support::try_plan(&story, &["scheduler.profile=kubefleet"]).err().map(|it| it.to_string())
    };
    let evict = "action = 'evict', workload = 'db'";
    assert!(error(story(3, evict)).unwrap().contains("but not its policy"));
    assert!(error(story(2, "action = 'scale', workload = 'db', clusters = 3")).unwrap().contains("but not of api"));
    passes(&story(2, "action = 'scale', workload = '*', clusters = 3"), &[]);
    passes(&(story(2, evict) + "\nexpect.metrics.replicas_stopped = 0"), &[]);
}
