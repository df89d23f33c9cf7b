//! KubeAdmiral's triggers and lifecycles.

use crate::support::passes_with;

#[track_caller]
fn passes(story: &str, settings: &[&str]) {
    passes_with(story, &[&["scheduler.profile=kubeadmiral"], settings].concat());
}

#[test]
fn a_joining_cluster_schedules_only_if_the_policy_asks() {
    let story = r#"cluster = [{ name = "a" }, { name = "b", at = "5m" }]
        workload = [{ name = "web", mode = "duplicate" }]
        expect = { running.web = { a = 1 }, failed_scale_up = { not_placed = 1 } }"#;
    passes(story, &[]);
    passes(
        story,
        &[
            "workload.web.kubeadmiral.reschedule_when=cluster_joined",
            "expect.running.web.b=1",
            "expect.failed_scale_up=0",
        ],
    );
}

#[test]
fn a_sticky_workload_ignores_even_a_scale_up() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 2, kubeadmiral.sticky = true }]
        event = [{ at = "5m", action = "scale", workload = "web", replicas = 4 }]
        expect = { running.web = 2, failed_scale_up = 1 }"#;
    passes(story, &[]);
}

#[test]
fn a_cascading_delete_stops_replicas_before_the_removal_reschedules() {
    let story = r#"cluster = [{ name = "a" }, { name = "b", kubeadmiral.cascading_delete = true }]
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [{ at = "5m", action = "terminate", cluster = "b", for = "3m" }]
        assert = [{ name = "held", at = "7m", running.web = 2, bindings = 2 }]
        expect = { running.web = { a = 4 }, disruption = 1 }"#;
    passes(story, &[]);
    passes(
        story,
        &["cluster.b.kubeadmiral.cascading_delete=false", "assert.held.running.web=4", "expect.disruption=0"],
    );
}

#[test]
fn an_unreachable_cluster_never_finishes_terminating() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [
            { at = "5m", action = "crash", cluster = "b" },
            { at = "6m", action = "terminate", cluster = "b" },
        ]
        expect = { bindings = 2, lost_replicas = { terminating_cluster = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn auto_migration_moves_replicas_that_stay_pending() {
    let story = r#"cluster = [{ name = "a", capacity = { cpu = 2 } }, { name = "b", capacity = { cpu = 100 } }]
        workload = [{ name = "web", replicas = 8, resources = { cpu = 1 }, weights = { a = 1, b = 1 }, kubeadmiral.auto_migration = true }]
        assert = [{ at = "1m", running.web = { a = 2, b = 4 } }]
        expect = { running.web = { a = 2, b = 6 }, overcommit = 1 }"#;
    passes(story, &[]);
    passes(
        story,
        &["workload.web.kubeadmiral.auto_migration=false", "expect.running.web.b=4", "expect.failed_scale_up=1"],
    );
}

#[test]
fn a_copy_dropped_from_an_unready_cluster_is_never_cleaned_up() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [
            { at = "5m", action = "partition", cluster = "b", for = "10m" },
            { at = "10m", action = "drain", cluster = "b" },
        ]
        expect = { running.web = { a = 4, b = 2 }, leak = { unbound_copy = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn a_deleted_workload_waits_for_an_unready_cluster() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [
            { at = "5m", action = "partition", cluster = "b", for = "20m" },
            { at = "10m", action = "delete", workload = "web" },
        ]
        expect = { running.web = 0, bindings = 0, orphaned_binding = { stuck_finalizer = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn an_eviction_bars_the_cluster() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [{ at = "5m", action = "evict", workload = "web", cluster = "b" }]
        expect = { running.web = { a = 4 } }"#;
    passes(story, &[]);
}

#[test]
fn a_drain_at_time_0_moves_what_was_placed() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [{ at = "0s", action = "drain", cluster = "b" }]
        expect = { running.web = { a = 4 } }"#;
    passes(story, &[]);
}

#[test]
fn a_restart_does_not_undo_a_migration() {
    let story = r#"cluster = [{ name = "a", capacity = { cpu = 2 } }, { name = "b", capacity = { cpu = 100 } }]
        workload = [{ name = "web", replicas = 8, resources = { cpu = 1 }, weights = { a = 1, b = 1 }, kubeadmiral = { auto_migration = true, avoid_disruption = false } }]
        event = [{ at = "10m", action = "restart" }]
        expect = { min_running.web = 8, overcommit = 1 }"#;
    passes(story, &[]);
}

#[test]
fn what_a_cluster_missed_comes_with_the_resync_after_it_is_ready() {
    let story = r#"cluster = [{ name = "a" }]
        timing = { heartbeat = "1s", unready = "2m", apply = "100ms", startup = "1s" }
        workload = [{ name = "web", placed = { a = 1 } }]
        event = [
            { at = "1m", action = "partition", cluster = "a", for = "9m" },
            { at = "9m", action = "scale", workload = "web", replicas = 2 },
        ]
        assert = [{ at = "12m22s", running.web = 1 }, { at = "12m27s", running.web = 2 }]"#;
    passes(story, &[]);
}

#[test]
fn without_reschedule_when_only_the_workloads_own_changes_schedule_it() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 2, placed = { a = 2 }, kubeadmiral.reschedule_when = "never" }]
        event = [
            { at = "1m", action = "taint", cluster = "a", taints = "x:NoExecute" },
            { at = "20m", action = "scale", workload = "web", replicas = 3 },
        ]
        assert = [{ at = "19m", running.web = { a = 2 } }]
        expect = { disruption = 1, running.web = { b = 3 } }"#;
    passes(story, &[]);
}

#[test]
fn auto_migration_does_not_schedule_a_healthy_placement_again() {
    let story = r#"cluster = [{ name = "a", capacity.cpu = 4, used.cpu = 3 }, { name = "b", capacity.cpu = 4 }]
        workload = [{ name = "web", clusters = 1, placed = { a = 1 }, kubeadmiral.auto_migration = true }]
        expect.running.web = { a = 1 }"#;
    passes(story, &[]);
}
