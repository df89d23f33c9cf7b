//! kcp's heartbeats, evictions and removal grace.

use crate::support::passes_with;

#[track_caller]
fn passes(story: &str, settings: &[&str]) {
    passes_with(story, &[&["scheduler.profile=kcp"], settings].concat());
}

#[test]
fn a_dead_target_is_left_40_to_60_seconds_after_it_dies() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", placed = { a = 1 } }]
        timing = { startup = "1s" }
        event = [{ at = "5m", action = "crash", cluster = "a", for = "10m" }]
        assert = [{ at = "5m39s", running.web = 0 }, { at = "6m3s", running.web = { b = 1 } }]
        expect = { running.web = { b = 1 }, bindings = 1 }"#;
    passes(story, &[]);
}

#[test]
fn a_cordon_evicts_and_the_old_copy_goes_five_seconds_later() {
    let story = r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", placed = { a = 1 } }]
        timing = { startup = "30s" }
        event = [{ at = "5m", action = "cordon", cluster = "a" }]
        assert = [{ at = "5m5s", running.web = { a = 1 }, bindings = 2 }, { at = "5m7s", running.web = 0 }]
        expect = { running.web = { b = 1 }, disruption = 1 }"#;
    passes(story, &[]);
}

#[test]
fn evict_after_takes_effect_only_at_the_next_reconcile() {
    let story = r#"cluster = [{ name = "a", kcp.evict_after = "5m" }, { name = "b" }]
        workload = [{ name = "web", placed = { a = 1 } }]
        event = [{ at = "20m", action = "touch", workload = "web" }]
        assert = [{ at = "19m", running.web = { a = 1 } }]
        expect = { running.web = { b = 1 }, disruption = "<=1" }"#;
    passes(story, &[]);
}

#[test]
fn a_workspace_between_its_two_phases_still_lands_on_a_shard_cordoned_meanwhile() {
    let story = r#"shard = [{ name = "a" }, { name = "b", at = "2m" }]
        workspace = [{ name = "team", at = "1m" }]
        event = [
            { at = "30s", action = "restart", controller = "sync", for = "3m" },
            { at = "2m", action = "cordon", shard = "a" },
        ]
        expect = { running.team = { a = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn a_location_is_kept_even_if_it_is_empty() {
    let story = r#"scheduler.kcp.locations = [{ name = "eu", labels = { r = "eu" }, only = "a" }, { name = "us", labels = { r = "us" }, only = "b" }]
        cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", placed = { a = 1 }, kcp.locations = ["r=eu", "r=us"] }]
        event = [{ at = "5m", action = "crash", cluster = "a" }]
        expect = { running.web = 0, lost_replicas = { not_placed = 1 } }"#;
    passes(story, &[]);
}

#[test]
fn dropping_an_api_binding_drops_the_need_for_its_apis() {
    let story = r#"cluster = [{ name = "a", apis = [] }]
        workload = [{ name = "web", kcp.api_bindings = { compute = "services" } }]
        event = [{ at = "1m", action = "edit", workload = "web", kcp = {} }]
        expect = { running.web = 1 }"#;
    passes(story, &[]);
}
