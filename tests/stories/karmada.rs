//! Karmada's queue, failover and unjoining.

use crate::support::passes_with;

#[track_caller]
fn passes(story: &str, settings: &[&str]) {
    passes_with(story, &[&["scheduler.profile=karmada"], settings].concat());
}

#[test]
fn free_capacity_does_not_release_a_parked_workload() {
    let story = r#"cluster = [{ name = "a", capacity = { cpu = 2 } }]
        workload = [{ name = "web", replicas = 4, resources = { cpu = 1 } }]
        event = [{ at = "1m", action = "resize", cluster = "a", capacity = { cpu = 8 } }]
        assert = [{ at = "5m", bindings = 0 }, { at = "6m30s", running.web = 4 }]
        expect = { failed_scale_up = { not_placed = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn a_graceful_eviction_keeps_the_old_copy_only_if_its_replacement_goes_to_an_empty_cluster() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        scheduler.karmada.failover = true
        workload = [{ name = "web", replicas = 4, placed = { b = 4 } }]
        event = [{ at = "5m", action = "taint", cluster = "b", taints = "x:NoExecute" }]
        expect = { running.web = { a = 4 }, min_running.web = 4 }"#;
    passes(story, &[]);
    passes(story, &["scheduler.karmada.purge=directly", "expect.min_running.web=0", "expect.disruption=1"]);
    passes(story, &["scheduler.karmada.failover=false", "expect.running.web={ a = 0, b = 4 }"]);
    let holder = "workload.web.placed={ a = 2, b = 2 }";
    passes(story, &[holder, "expect.min_running.web=2", "expect.disruption=1"]);
}

#[test]
fn a_toleration_puts_failover_off() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        scheduler.karmada.failover = true
        duration = "1h"
        workload = [{ name = "web", replicas = 4, placed = { b = 4 }, tolerations = { taint = "x", for = "20m" } }]
        event = [{ at = "5m", action = "taint", cluster = "b", taints = "x:NoExecute" }]
        assert = [{ at = "24m59s", running.web = { b = 4 } }, { at = "26m", running.web = { a = 4 } }]
        expect = { running.web = { a = 4 } }"#;
    passes(story, &[]);
}

#[test]
fn failover_evicts_about_three_bindings_every_two_seconds() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        scheduler.karmada.failover = true
        workload = [{ name = "web", count = 90, placed = { b = 1 } }]
        event = [{ at = "5m", action = "taint", cluster = "b", taints = "x:NoExecute" }]
        timing = { startup = "2m" }
        assert = [{ at = "5m30s", bindings = "<=140" }, { at = "6m1s", bindings = 180 }]"#;
    passes(story, &[]);
}

#[test]
fn a_rebalance_forgets_the_previous_result() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 4 } }]
        event = [{ at = "5m", action = "rebalance", workload = "web" }]
        assert = [{ at = "4m", running.web = { a = 4 } }]
        expect = { running.web = { a = 2, b = 2 }, disruption = 1 }"#;
    passes(story, &[]);
}

#[test]
fn an_unjoin_is_blocked_by_a_workload_with_nowhere_to_go() {
    let story = r#"cluster = [{ name = "a", capacity = { pods = 2 } }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [{ at = "5m", action = "terminate", cluster = "b" }]
        expect = { bindings = 2, running.web = 2, disruption = 1, lost_replicas = { terminating_cluster = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn the_descheduler_takes_pending_replicas_off_a_cluster() {
    let story = r#"scheduler.karmada.descheduler = true
        cluster = [{ name = "a", capacity = { pods = 4 } }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 4 } }]
        event = [{ at = "1m", action = "resize", cluster = "a", capacity = { pods = 1 } }]
        assert = [{ at = "7m", running.web = 1 }]
        expect = { running.web = { a = 1, b = 3 } }"#;
    passes(story, &[]);
}

#[test]
fn a_higher_priority_is_decided_first() {
    let story = r#"cluster = [{ name = "a" }]
        timing = { reconcile = "10s", startup = "1s" }
        workload = [{ name = "batch", count = 5 }, { name = "web", karmada.priority = 1 }]
        assert = [{ at = "25s", running.web = 1, running.batch = 0 }]"#;
    passes(story, &[]);
}

#[test]
fn a_drain_works_with_and_without_failover() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [{ at = "5m", action = "drain", cluster = "b" }]
        expect = { running.web = { a = 4 }, min_running.web = 2 }"#;
    passes(story, &[]);
    passes(
        story,
        &["scheduler.karmada.failover=true", "workload.web.placed={ a = 0, b = 4 }", "expect.min_running.web=4"],
    );
}

#[test]
fn a_direct_purge_holds_new_replicas_back_while_the_old_copy_is_out_of_reach() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        scheduler.karmada = { failover = true, purge = "directly" }
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [{ at = "5m", action = "partition", cluster = "b", for = "20m" }]
        assert = [{ at = "15m", running.web = { a = 2, b = 2 } }, { at = "17m", running.web = { a = 4, b = 2 } }]
        expect = { running.web = { a = 4 }, orphaned_binding = 1 }"#;
    passes(story, &[]);
}

#[test]
fn a_direct_purge_keeps_the_replacement_off_the_evicted_cluster() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        scheduler.karmada.purge = "directly"
        workload = [{ name = "web", replicas = 4, placed = { a = 2, b = 2 } }]
        event = [{ at = "5m", action = "evict", workload = "web", cluster = "b" }]
        expect = { running.web = { a = 4 }, disruption = "any" }"#;
    passes(story, &[]);
}

#[test]
fn without_the_priority_queue_a_workload_with_no_room_backs_off_and_is_not_parked() {
    let story = r#"cluster = [{ name = "a", capacity = { pods = 1 } }]
        workload = [{ name = "web", replicas = 2 }]
        event = [{ at = "25s", action = "resize", cluster = "a", capacity = { pods = 2 } }]
        assert = [{ at = "2m", running.web = 2 }]
        expect = { failed_scale_up = "any" }"#;
    passes(story, &["scheduler.karmada.priority_queue=false"]);
    passes(&story.replace("running.web = 2", "running.web = 0"), &[]);
}

#[test]
fn a_graceful_eviction_waits_for_the_scheduler_even_if_other_copies_run() {
    let story = r#"scheduler.karmada.failover = true
        cluster = [{ name = "c", count = 3, labels = { region = ["x", "y", "z"] } }]
        workload = [{ name = "web", mode = "duplicate", spread = { by = "region", min = 2, max = 2 } }]
        event = [{ at = "5m", action = "evict", workload = "web", cluster = "c-1" }]
        assert = [{ at = "5m4s", running.web = 2 }]
        expect = { failed_scale_up = "any", lost_replicas = "any" }"#;
    passes(story, &[]);
}

#[test]
fn a_drain_reaches_overflow_clusters() {
    let story = r#"cluster = [{ name = "a", capacity = { pods = 1 } }, { name = "b" }, { name = "c", at = "1m" }]
        workload = [{ name = "web", replicas = 3, karmada.affinities = [{ name = "home", only = "a", overflow = { only = ["b", "c"] } }] }]
        event = [{ at = "5m", action = "drain", cluster = "b" }]
        expect = { running.web = { a = 1, c = 2 } }"#;
    passes(story, &[]);
}

#[test]
fn nodes_rise_a_grade_as_pods_go_and_more_capacity_is_more_nodes() {
    let story = r#"duration = "20m"
        workload = [
            { name = "old", replicas = 4, only = "a", resources = { cpu = 1 }, placed = { a = 4 } },
            { name = "web", at = "2m", replicas = 12, resources = { cpu = 1 } },
        ]
        event = [{ name = "e", at = "1m", action = "touch", workload = "old" }]
        expect = { failed_scale_up = 1, running.web = 0 }
        [[cluster]]
        name = "a"
        capacity = { cpu = 16 }
        karmada.models = [{ free.cpu = 0, nodes = 0 }, { free.cpu = 2, nodes = 4 }, { free.cpu = 4, nodes = 0 }]"#;
    passes(story, &[]);
    for more in ["event.e.action=delete", "capacity_scale=1.25"] {
        passes(story, &[more, "expect.failed_scale_up=0", "expect.running.web=12"]);
    }
}

#[test]
fn the_scheduler_goes_by_its_own_figure_and_the_member_by_the_true_one() {
    let story = r#"cluster = [{ name = "a", capacity = { cpu = 8 } }]
        workload = [{ name = "web", replicas = 4, resources = { cpu = 4 }, scheduler_resources = { cpu = 2 } }]
        expect = { overcommit = 1, failed_scale_up = 1, running.web = 2 }"#;
    passes(story, &[]);
}

#[test]
fn after_a_failed_pass_of_an_unchanged_binding_only_the_affinity_in_force_wakes_it() {
    let story = r#"cluster = [{ name = "a" }, { name = "full", capacity = { pods = 0 } }, { name = "b" }]
        workload = [{ name = "web", replicas = 2, karmada.affinities = [{ name = "near", only = ["a", "full"] }, { name = "far", only = "b" }] }]
        event = [{ at = "1m", action = "cordon", cluster = "b", for = "10m" }, { at = "5m", action = "terminate", cluster = "a" }]
        duration = "30m"
        assert = [{ at = "13m", running.web = 0 }]
        expect = { lost_replicas = "any", disruption = "any", running.web = { b = 2 } }"#;
    passes(story, &[]);
}

#[test]
fn the_conflicts_of_many_copies_do_not_add_up_to_a_long_back_off() {
    for event in ["action = 'delete'", "action = 'edit', selector = 'zone=a'", "action = 'release'"] {
        let story = format!(
            "cluster = [{{ name = 'c', count = 100, labels = {{ zone = ['a', 'b'] }} }}]
            workload = [{{ name = 'w', count = 5, mode = 'duplicate' }}]
            event = [{{ at = '30m', workload = 'w', {event} }}]"
        );
        passes(&story, &[]);
    }
}
