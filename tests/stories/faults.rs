//! The mechanics of the world: what each action does, and what undoes it.

use crate::support::{passes, passes_with, run};

#[test]
fn overlapping_faults_hold_until_the_last_ends() {
    passes(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web" }]
        event = [
            { at = "1m", action = "crash", cluster = "a", for = "5m" },
            { at = "2m", action = "crash", cluster = "a", for = "1m" },
        ]
        assert = [{ at = "5m59s", running.web = 0 }, { at = "6m31s", running.web = 1 }]"#,
    );
}

#[test]
fn undoing_a_change_keeps_a_later_one() {
    passes(
        r#"cluster = [{ name = "a", labels = { tier = "one" } }]
        workload = [{ name = "web", at = "10m", selector = "tier=three" }]
        event = [
            { at = "1m", action = "label", cluster = "a", labels = { tier = "two" }, for = "5m" },
            { at = "2m", action = "label", cluster = "a", labels = { tier = "three" } },
        ]
        expect.running.web = 1"#,
    );
}

#[test]
fn each_undo_lifts_its_fault() {
    let story = r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", at = "3m" }]
        assert = [{ at = "4m59s", running.web = 0 }]
        expect.running.web = 1"#;
    let taints = r#", taints = "x=y:NoSchedule""#;
    for (fault, undo, keys) in [
        ("cordon", "uncordon", ""),
        ("drain", "uncordon", ""),
        ("partition", "heal", ""),
        ("crash", "recover", ""),
        ("taint", "untaint", taints),
    ] {
        let event = |at: &str, action: &str| format!(r#"{{ at = "{at}", action = "{action}", cluster = "a"{keys} }}"#);
        passes_with(story, &[&format!("event=[{}, {}]", event("1m", fault), event("5m", undo))]);
    }
}

#[test]
fn a_terminating_cluster_is_frozen_until_its_finalizer_goes() {
    passes(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", replicas = 3 }]
        event = [
            { at = "5m", action = "terminate", cluster = "a", for = "10m" },
            { at = "6m", action = "delete", workload = "web" },
        ]
        assert = [{ at = "14m59s", running.web = 3, bindings = 0 }, { at = "15m", running.web = 0 }]"#,
    );
}

#[test]
fn the_state_at_time_zero_has_always_been_so() {
    passes(
        r#"cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "web", replicas = 6 }]
        event = [{ at = "0s", action = "crash", cluster = "c-1" }, { at = "0s", action = "terminate", cluster = "c-2" }]
        expect = { running.web = { c-3 = 6 }, stats.decisions = 1 }"#,
    );
}

#[test]
fn placed_replicas_run_from_the_start_and_are_left_alone() {
    passes(
        r#"cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "web", replicas = 6, placed = { c-1 = 5, c-3 = 1 } }]
        expect = { running.web = { c-1 = 5, c-3 = 1 }, metrics.missing_replica_seconds = 0 }"#,
    );
}

#[test]
fn a_restart_and_a_resync_each_make_up_for_a_lost_wake_up() {
    let story = r#"cluster = [{ name = "c", count = 2 }]
        safeguards.binding_finalizer = false
        workload = [{ name = "web" }]
        event = [{ at = "5m", action = "evict", workload = "web" }, { name = "late", at = "1h", action = "restart" }]"#;
    passes_with(story, &["expect.lost_replicas=1", "expect.running.web=1"]);
    passes_with(story, &["event.late.at=8m"]);
    passes_with(story, &["timing.resync=4m"]);
}

#[test]
fn writes_that_fail_are_retried_until_the_errors_stop() {
    passes(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web", at = "2m" }]
        event = [{ at = "1m", action = "api_errors", rate = 1, for = "3m" }]
        assert = [{ at = "4m", bindings = 0 }, { at = "5m2s", running.web = 1 }]"#,
    );
}

#[test]
fn a_workload_that_is_created_again_waits_for_its_old_record_to_go() {
    passes(
        r#"cluster = [{ name = "a" }]
        workload = [{ name = "web" }]
        event = [
            { at = "4m", action = "scale", workload = "web", replicas = 2 },
            { at = "5m", action = "delete", workload = "web" },
            { at = "5m", action = "create", workload = "web" },
        ]
        expect = { running.web = 2, bindings = 1 }"#,
    );
}

#[test]
fn an_eviction_that_the_budget_blocks_is_not_tried_again() {
    passes(
        r#"cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "db", mode = "duplicate", clusters = 2, budget = { min_available = 2 } }]
        event = [
            { at = "5m", action = "evict", workload = "db", cluster = "c-1" },
            { at = "6m", action = "edit", workload = "db", budget = {} },
        ]
        expect.metrics.replicas_stopped = 0"#,
    );
}

#[test]
fn an_event_that_hits_nothing_is_a_warning() {
    let story = r#"cluster = [{ name = "a" }]
        event = [{ at = "1m", action = "lose", cluster = "a" }, { at = "2m", action = "crash", cluster = "a" }]"#;
    assert_eq!(run(story, &[]).warnings, ["`crash` at 2m found nothing to act on"]);
}
