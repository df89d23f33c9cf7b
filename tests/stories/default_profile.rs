//! What the `default` profile promises, one promise a test.

use crate::support::{passes, passes_with, run};

#[test]
fn replicas_are_divided_by_free_capacity() {
    passes(
        r#"cluster = [{ name = "a", capacity = { cpu = 30 } }, { name = "b", capacity = { cpu = 30 }, used = { cpu = 20 } }]
        workload = [{ name = "web", replicas = 8, resources = { cpu = 1 } }]
        expect.running.web = { a = 6, b = 2 }"#,
    );
}

#[test]
fn weights_minimums_and_maximums_shape_the_division() {
    passes(
        r#"cluster = [{ name = "c", count = 4 }]
        workload = [{ name = "web", replicas = 12, weights = { c-1 = 4, c-2 = 1 }, min = { c-3 = 2 }, max = { c-1 = 7 } }]
        expect.running.web = { c-1 = 7, c-2 = 3, c-3 = 2 }"#,
    );
}

#[test]
fn workloads_that_arrive_together_never_share_the_same_room() {
    passes(
        r#"cluster = [{ name = "c", count = 2, capacity = { cpu = 2 } }]
        workload = [{ name = "job", count = 20, resources = { cpu = 1 } }]
        expect = { running.job = { c-1 = 2, c-2 = 2 }, failed_scale_up = { no_capacity = 16 } }"#,
    );
}

#[test]
fn small_workloads_do_not_pile_up_on_the_first_name() {
    passes(
        r#"cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "job", count = 9 }]
        expect.running.job = { c-1 = 3, c-2 = 3, c-3 = 3 }"#,
    );
}

#[test]
fn freed_room_wakes_whoever_waits_for_it() {
    passes(
        r#"cluster = [{ name = "a", capacity = { cpu = 2 } }]
        workload = [
            { name = "first", replicas = 2, resources = { cpu = 1 } },
            { name = "second", at = "1m", replicas = 2, resources = { cpu = 1 } },
        ]
        event = [{ at = "3m", action = "delete", workload = "first" }]
        expect.running.second = 2"#,
    );
}

#[test]
fn a_change_wakes_nobody_that_it_cannot_help() {
    passes(
        r#"cluster = [{ name = "a" }, { name = "b" }, { name = "c", at = "9m" }]
        workload = [{ name = "content", only = "a" }, { name = "picky", selector = "gpu" }]
        event = [
            { at = "6m", action = "cordon", cluster = "b", for = "1m" },
            { at = "8m", action = "label", cluster = ["a", "b"], labels = { color = "red" } },
        ]
        expect = { failed_scale_up = 1, stats.decisions = 2 }"#,
    );
}

#[test]
fn a_new_cluster_moves_nothing_but_takes_the_next_scale_up() {
    passes(
        r#"cluster = [{ name = "a" }, { name = "b", at = "5m" }]
        workload = [{ name = "web", replicas = 4 }]
        assert = [{ at = "9m", running.web = { a = 4 } }]
        event = [{ at = "10m", action = "scale", workload = "web", replicas = 6 }]
        expect = { running.web = { a = 4, b = 2 }, metrics.replicas_stopped = 0 }"#,
    );
}

#[test]
fn a_mismatch_a_lost_api_and_a_no_execute_taint_move_replicas_only_once_replacements_run() {
    let story = r#"cluster = [{ name = "a", labels = { ok = true } }, { name = "b", labels = { ok = true } }]
        workload = [{ name = "web", replicas = 3, selector = "ok=true", apis = "x", placed = { a = 3 } }]
        expect = { running.web = { b = 3 }, min_running.web = 3, bindings = 1 }"#;
    for trouble in [
        r#"action = "label", labels = { ok = false }"#,
        r#"action = "set_apis", apis = []"#,
        r#"action = "taint", taints = "bad:NoExecute""#,
    ] {
        let event = format!(r#"event=[{{ at = "5m", cluster = "a", {trouble} }}]"#);
        passes_with(story, &[&event]);
        passes_with(story, &[&event, "workload.web.mode=duplicate", "workload.web.clusters=1"]);
        passes_with(story, &[&event, "cluster.b.cordoned=true", "expect.running.web={a=3,b=0}"]);
    }
}

#[test]
fn replicas_stay_on_an_unready_cluster_until_failover_and_nothing_is_left_when_it_returns() {
    passes(
        r#"cluster = [{ name = "c", count = 2 }]
        workload = [{ name = "web", replicas = 4 }]
        event = [{ at = "5m", action = "partition", cluster = "c-2", for = "20m" }]
        assert = [
            { at = "10m29s", running.web = { c-1 = 2, c-2 = 2 }, bindings = 2 },
            { at = "12m", running.web = { c-1 = 4, c-2 = 2 }, bindings = 1 },
        ]
        expect = { running.web = { c-1 = 4 }, min_running.web = "100%" }"#,
    );
}

#[test]
fn replicas_that_never_ran_leave_an_unready_cluster_at_once() {
    passes(
        r#"cluster = [{ name = "c", count = 2 }]
        workload = [{ name = "web", at = "61s", replicas = 4 }]
        event = [{ at = "1m", action = "crash", cluster = "c-2" }]
        assert = [{ at = "3m", running.web = { c-1 = 4 } }]"#,
    );
}

#[test]
fn a_cluster_that_recovers_before_failover_keeps_its_replicas() {
    passes(
        r#"cluster = [{ name = "c", count = 2 }]
        workload = [{ name = "web", replicas = 4 }]
        event = [{ at = "5m", action = "crash", cluster = "c-2", for = "3m" }]
        expect.running.web = { c-1 = 2, c-2 = 2 }"#,
    );
}

#[test]
fn scaling_down_takes_from_a_dead_cluster_first() {
    passes(
        r#"cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "web", replicas = 9 }]
        event = [{ at = "5m", action = "crash", cluster = "c-1" }, { at = "7m", action = "scale", workload = "web", replicas = 6 }]
        expect = { running.web = { c-2 = 3, c-3 = 3 }, metrics.replicas_stopped = 0 }"#,
    );
}

#[test]
fn an_evicted_binding_goes_back_only_if_nowhere_else_fits() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 2, clusters = 1 }]
        event = [{ at = "5m", action = "evict", workload = "web", cluster = "a" }]"#;
    passes_with(story, &["expect.running.web.b=2"]);
    passes_with(story, &["cluster.b.cordoned=true", "expect.running.web.a=2"]);
}

#[test]
fn concurrent_drains_keep_to_the_budget_and_finish() {
    let story = r#"cluster = [{ name = "old", count = 3 }, { name = "new", count = 3, at = "2m" }]
        workload = [{ name = "db", count = 5, mode = "duplicate", clusters = 3, budget = { max_unavailable = 1 } }]
        event = [{ at = "5m", action = "drain", cluster = "old" }]
        expect = { min_running.db = 2, running.db = { new-1 = 5, new-2 = 5, new-3 = 5 } }"#;
    passes(story);
    passes_with(story, &["workload.db.budget={min_available='60%'}"]);
}

#[test]
fn a_workload_that_outgrows_its_only_cluster_moves_whole_and_without_a_dip() {
    passes(
        r#"cluster = [{ name = "big", capacity = { cpu = 10 } }, { name = "small", capacity = { cpu = 4 } }]
        workload = [{ name = "web", replicas = 4, resources = { cpu = 1 }, clusters = 1, placed = { small = 4 } }]
        event = [{ at = "5m", action = "scale", workload = "web", replicas = 8 }]
        expect = { running.web = { big = 8 }, min_running.web = 4 }"#,
    );
}

#[test]
fn replicas_that_a_shrunken_cluster_cannot_hold_go_elsewhere() {
    passes(
        r#"cluster = [{ name = "c", count = 2, capacity = { cpu = 10 } }]
        workload = [{ name = "web", replicas = 8, resources = { cpu = 1 } }]
        event = [{ at = "5m", action = "resize", cluster = "c-1", capacity = { cpu = 1 } }]
        expect.running.web = { c-1 = 1, c-2 = 7 }"#,
    );
}

#[test]
fn new_weights_take_effect_without_a_dip() {
    passes(
        r#"cluster = [{ name = "c", count = 2 }]
        workload = [{ name = "web", replicas = 8, weights = { c = 1 } }]
        event = [{ at = "5m", action = "edit", workload = "web", weights = { c-1 = 1, c-2 = 3 } }]
        expect = { running.web = { c-1 = 2, c-2 = 6 }, min_running.web = 8 }"#,
    );
}

#[test]
fn spread_evens_out_both_the_choice_and_the_division() {
    let story = r#"cluster = [{ name = "c", count = 3, labels = { zone = ["a", "a", "b"] } }]
        workload = [{ name = "web", replicas = 8, spread = "zone" }]"#;
    passes_with(story, &["expect.running.web={c-1=2,c-2=2,c-3=4}"]);
    passes_with(story, &["workload.web.clusters=2", "expect.running.web={c-1=4,c-3=4}"]);
}

#[test]
fn a_copy_for_every_cluster_follows_the_fleet() {
    passes(
        r#"cluster = [{ name = "c", count = 2 }, { name = "late", at = "5m" }, { name = "tiny", capacity = { pods = 1 } }]
        workload = [{ name = "agent", mode = "duplicate", replicas = 2 }]
        event = [{ at = "10m", action = "terminate", cluster = "c-1" }, { at = "15m", action = "crash", cluster = "c-2", for = "1h" }]
        expect = { running.agent = { c-2 = 2, late = 2 }, bindings = 2 }"#,
    );
}

#[test]
fn workspaces_respect_a_shards_limit_and_fail_over() {
    passes(
        r#"shard = [{ name = "s", count = 3, capacity = { workspaces = 3 } }]
        workspace = [{ name = "team", count = 6 }]
        event = [{ at = "5m", action = "crash", shard = "s-1" }]
        expect.running.team = { s-2 = 3, s-3 = 3 }"#,
    );
}

#[test]
fn quiet_hours_cost_no_events() {
    let story = r#"cluster = [{ name = "c", count = 3 }]
        workload = [{ name = "web", replicas = 9 }]"#;
    assert_eq!(run(story, &["duration=1h"]).stats, run(story, &["duration=1000h"]).stats);
}

#[test]
fn replicas_that_start_behind_a_partition_stay_if_there_is_nowhere_else() {
    for mode in ["divide", "duplicate"] {
        let story = r#"cluster = [{ name = "a" }]
            workload = [{ name = "web", replicas = 2, placed = { a = 2 } }]
            timing = { startup = "20s" }
            event = [
                { at = "1m", action = "scale", workload = "web", replicas = 6 },
                { at = "1m5s", action = "partition", cluster = "a", for = "10m" },
            ]
            expect = { running.web = 6, metrics.replicas_stopped = 0, stats.writes = "<=6" }"#;
        passes_with(story, &[&format!("workload.web.mode={mode}")]);
    }
}

#[test]
fn new_weights_move_a_workload_off_its_only_cluster() {
    passes(
        r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, clusters = 1, weights = { a = 1 } }]
        event = [{ at = "5m", action = "edit", workload = "web", weights = { b = 1 } }]
        expect = { running.web = { b = 4 }, min_running.web = 4 }"#,
    );
}

#[test]
fn only_what_fits_nowhere_else_returns_after_an_eviction() {
    let story = r#"cluster = [{ name = "a" }, { name = "b", capacity = { pods = 4 } }]
        workload = [{ name = "web", replicas = 6, placed = { a = 6 } }]
        event = [{ at = "5m", action = "evict", workload = "web", cluster = "a" }]
        expect = { running.web = { a = 2, b = 4 } }"#;
    passes(story);
    passes_with(story, &["workload.web.clusters=1", "expect.running.web={ a = 6, b = 0 }"]);
}

#[test]
fn a_rebalance_brings_replicas_back_to_a_recovered_cluster() {
    passes(
        r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4, placed = { a = 4 } }]
        event = [{ at = "5m", action = "rebalance", workload = "web" }]
        assert = [{ at = "4m", running.web = { a = 4 } }]
        expect = { running.web = { a = 2, b = 2 }, min_running.web = 4 }"#,
    );
}
