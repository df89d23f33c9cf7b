//! Releases: inside a member, across the fleet, and as the detectors judge them.

use crate::support::{findings, passes_with, run, try_plan};

const FLEET: &str = r#"
cluster = [{ name = "c", count = 4, capacity = { cpu = 16 } }]
workload = [{ name = "web", mode = "duplicate", replicas = 8, resources = { cpu = 1 } }]
"#;
const RELEASE: &str = r#"{ name = "release", at = "10m", action = "release", workload = "web" }"#;
const BAD: &str = "event.release.fails_on=*";

fn story(events: &str) -> String {
    format!("{FLEET}event = [{RELEASE}, {events}]\n")
}

fn lowest(settings: &[&str]) -> i64 {
    let result = run(&story(""), settings);
    assert!(result.passed, "{result:#?}");
    result.dips[0].running
}

#[test]
fn a_good_release_is_no_finding_under_any_profile() {
    for (profile, copies) in
        [("default", 4), ("kubefleet", 4), ("karmada", 4), ("kubeadmiral", 4), ("openmcp", 4), ("kcp", 1)]
    {
        let settings = [format!("scheduler.profile={profile}"), format!("expect.updated.web={copies}")];
        passes_with(&story(""), &[&settings[0], &settings[1], "expect.metrics.replicas_stopped=0"]);
        let revisions = run(&story(""), &[&settings[0]]).end.revisions;
        assert!(revisions["web"].values().all(|it| it.shown() == 2), "{profile}");
    }
}

#[test]
fn a_quarter_of_each_copy_stops_first_and_the_profile_says_how_many_copies_at_once() {
    assert_eq!(lowest(&[]), 30);
    assert_eq!(lowest(&["workload.web.rollout.max_unavailable=50%"]), 28);
    assert_eq!(lowest(&["scheduler.profile=kubefleet"]), 30);
    assert_eq!(lowest(&["scheduler.profile=kubefleet", "workload.web.rollout.max_unavailable=3"]), 26);
    assert_eq!(lowest(&["scheduler.profile=karmada"]), 24);
    assert_eq!(lowest(&["scheduler.profile=kubeadmiral"]), 24);
}

#[test]
fn a_bad_release_stops_and_is_nobodys_fault_even_if_it_stops_no_replica() {
    for (profile, replicas, running) in
        [("default", 8, 30), ("kubefleet", 8, 30), ("default", 3, 12), ("kubefleet", 3, 12)]
    {
        let result = run(
            &story(""),
            &[BAD, &format!("scheduler.profile={profile}"), &format!("workload.web.replicas={replicas}")],
        );
        assert_eq!(findings(&result), ["stuck_rollout:failing_revision"]);
        assert_eq!(result.end.running["web"].values().sum::<i64>(), running);
        assert_eq!(result.end.revisions["web"].values().map(|it| it.shown()).collect::<Vec<_>>(), [2, 1, 1, 1]);
    }
}

#[test]
fn a_bad_release_during_a_scale_up_does_not_reach_every_copy() {
    let scale = r#"{ at = "9m30s", action = "scale", workload = "web", replicas = "150%" }"#;
    let result = run(&story(scale), &[BAD, "timing.startup=1m"]);
    assert_eq!(result.end.running["web"].values().filter(|it| **it == 12).count(), 3);
}

#[test]
fn a_stuck_rollout_says_what_holds_it() {
    let cut = r#"{ at = "5m", action = "partition", cluster = "c-4" }"#;
    let down = r#"{ at = "9m", action = "restart", controller = "rollout", for = "forever" }"#;
    for (events, setting, expected) in [
        ("", "workload.web.rollout.max_unavailable=0", "stuck_rollout:no_allowance"),
        (cut, "seed=0", "stuck_rollout:no_allowance"),
        (cut, "workload.web.rollout.max_unavailable=2", "stuck_rollout:unreachable"),
        (cut, "scheduler.profile=karmada", "stuck_rollout:unreachable"),
        ("", "event.release.resources.cpu=3", "stuck_rollout:no_capacity"),
        (down, "seed=0", "stuck_rollout:never_woken"),
    ] {
        assert_eq!(findings(&run(&story(events), &[setting])), [expected], "{events} {setting}");
    }
}

#[test]
fn a_release_that_could_go_on_and_does_not_is_avoidable() {
    // Karmada's retries for the cluster have backed off to many minutes by the time that it returns.
    let cut = r#"{ at = "5m", action = "partition", cluster = "c-4", for = "28m" }"#;
    let result = run(&story(cut), &["scheduler.profile=karmada", "checks.orphan_grace=2m"]);
    assert_eq!(findings(&result), ["stuck_rollout:never_woken!"]);
}

#[test]
fn default_moves_what_would_not_fit_at_the_new_size_before_it_updates() {
    let story = r#"
        cluster = [{ name = "a", capacity = { cpu = 4 } }, { name = "b", capacity = { cpu = 8 } }]
        workload = [{ name = "web", replicas = 4, resources = { cpu = 1 }, placed = { a = 4 } }]
        event = [{ at = "10m", action = "release", workload = "web", resources = { cpu = 2 } }]
    "#;
    passes_with(story, &["expect.running.web={a=2,b=2}", "expect.updated.web=2", "expect.min_running.web=100%"]);
    // Karmada does not schedule again for a change of requests, and no new replica fits beside the old ones.
    assert_eq!(findings(&run(story, &["scheduler.profile=karmada"])), ["stuck_rollout:no_capacity"]);
}

#[test]
fn new_replicas_of_a_bad_release_never_start_and_that_is_unavoidable() {
    let join = FLEET.replace("}]\nworkload", "}, { name = 'late', at = '15m' }]\nworkload");
    let result = run(&format!("{join}event = [{RELEASE}]"), &["event.release.fails_on=late"]);
    assert_eq!(findings(&result), ["stuck_rollout:failing_revision", "failed_scale_up:failing_revision"]);
}

#[test]
fn a_copy_that_is_being_updated_does_not_count_towards_a_budget() {
    let evict = r#"{ at = "15m", action = "evict", workload = "web", cluster = "c-2" }"#;
    let settings = [BAD, "workload.web.replicas=2", "workload.web.budget.max_unavailable=1"];
    assert_eq!(run(&story(evict), &settings).metrics.replicas_stopped, 0);
    assert_eq!(run(&story(evict), &settings[1..]).metrics.replicas_stopped, 2);
}

#[test]
fn a_wave_of_releases_waits_for_the_last_one() {
    let waves = ["workload.web.count=2", "event.release.batch=1", "event.release.wait=settled"];
    passes_with(&story(""), &[&waves[..], &["expect.updated.web=8"]].concat());
    let result = run(&story(""), &[&waves[..], &[BAD]].concat());
    assert_eq!(findings(&result), ["stalled_event:replicas", "stuck_rollout:failing_revision"]);
    assert!(result.end.revisions["web-2"].values().all(|it| it.shown() == 1));
}

#[test]
fn a_run_that_ends_before_the_deadline_says_so() {
    assert!(run(&story(""), &[BAD, "duration=20m"]).warnings[0].contains("too short to judge web"));
    assert_eq!(findings(&run(&story(""), &[BAD, "checks.rollout_deadline=2h"])), ["stuck_rollout:failing_revision"]);
}

#[test]
fn a_release_can_be_under_way_at_the_start() {
    let under_way = ["workload.web.placed.c=8", "workload.web.release.outdated=['c-2','c-3','c-4']"];
    for profile in ["scheduler.profile=default", "scheduler.profile=kubefleet", "scheduler.profile=karmada"] {
        passes_with(FLEET, &[&under_way[..], &[profile, "expect.updated.web=4"]].concat());
    }
    let result = run(FLEET, &[&under_way[..], &["workload.web.release.fails_on=*"]].concat());
    assert_eq!(
        (findings(&result), result.end.running["web"]["c-1"]),
        (vec!["stuck_rollout:failing_revision".to_owned()], 6)
    );
    assert_eq!(result.end.running["web"]["c-2"], 8);
}

#[test]
fn a_percentage_is_of_what_the_workload_wants_then_rounded_up() {
    let story = r#"
        cluster = [{ name = "a" }]
        workload = [{ name = "web", replicas = 3 }]
        event = [
            { at = "1m", action = "scale", workload = "web", replicas = "200%" },
            { name = "then", at = "2m", action = "scale", workload = "web", replicas = "110%" },
        ]
    "#;
    passes_with(story, &["expect.running.web=7"]);
    for bad in ["-50%", "+50%", "x%", "nan%", "2000000%"] {
        let error = try_plan(story, &[&format!("event.then.replicas={bad}")]).unwrap_err();
        assert!(error.to_string().contains("not a percentage"), "{error}");
    }
}

#[test]
fn default_is_woken_when_an_evicted_binding_of_a_larger_revision_goes() {
    let story = r#"
        timing = { watch = "2s", apply = "3s" }
        cluster = [{ name = "a", capacity = { cpu = 2 } }]
        workload = [{ name = "web", replicas = 2, resources = { cpu = 2 } }]
        event = [
            { at = "1m", action = "release", workload = "web", resources = { cpu = 0.5 } },
            { at = "1m", action = "evict", workload = "web" },
        ]
    "#;
    passes_with(story, &["seed=4067", "expect.running.web=2", "expect.ignore_unavoidable=true"]);
}

#[test]
fn default_drops_a_replaced_copy_although_another_is_stuck_in_its_update() {
    let story = r#"
        cluster = [{ name = "a", capacity = { cpu = 1 } }, { name = "b" }, { name = "late", at = "20m" }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, replicas = 4 }]
        event = [{ at = "10m", action = "release", workload = "web", resources = { cpu = 1 }, fails_on = "b" }]
    "#;
    passes_with(story, &["expect.running.web={b=3,late=4}", "expect.ignore_unavoidable=true"]);
}

#[test]
fn a_copy_whose_revision_fails_is_no_place_for_missing_replicas() {
    let story = r#"
        cluster = [{ name = "c", count = 4 }]
        workload = [{ name = "web", mode = "duplicate", clusters = 3 }]
        event = [
            { at = "1m", action = "release", workload = "web", fails_on = "c-4" },
            { at = "1m", action = "drain", cluster = ["c-1", "c-3"], for = "10m" },
        ]
    "#;
    passes_with(story, &["expect.ignore_unavoidable=true"]);
}

#[test]
fn a_replacement_that_its_revision_keeps_small_is_not_the_cluster_too_many() {
    let story = r#"
        cluster = [{ name = "a", capacity = { cpu = 1 } }, { name = "b", capacity = { cpu = 2 } }]
        workload = [{ name = "web", replicas = 2, placed = { a = 1, b = 1 } }]
        event = [
            { at = "1m", action = "release", workload = "web", fails_on = "b" },
            { at = "2m", action = "scale", workload = "web", clusters = 1 },
        ]
    "#;
    assert_eq!(findings(&run(story, &[])), ["stuck_rollout:failing_revision"]);
}

#[test]
fn a_released_copy_that_arrives_after_its_eviction_is_no_disruption() {
    let story = r#"
        timing = { watch = "50ms", apply = "3s", startup = "1s" }
        cluster = [{ name = "a" }]
        workload = [{ name = "web" }]
        event = [
            { at = "1m", action = "release", workload = "web", resources = { cpu = 1 } },
            { at = "2m", action = "evict", workload = "web", cluster = "a" },
            { at = "2m5s", action = "evict", workload = "web", cluster = "a" },
        ]
    "#;
    assert_eq!(findings(&run(story, &[])), [""; 0]);
}

#[test]
fn a_workload_grows_into_its_smaller_size_once_its_evicted_binding_is_gone() {
    let story = r#"
        seed = 169769
        timing = { reconcile = "0s..2s", apply = "0s", startup = "1s" }
        cluster = [{ name = "c1", capacity = { cpu = 1 } }]
        workload = [{ name = "w1", replicas = 2, resources = { cpu = 1 } }]
        event = [
            { at = "1m", action = "evict", workload = "w1" },
            { at = "1m", action = "release", workload = "w1", resources = { cpu = 0.5 } },
        ]
    "#;
    passes_with(story, &["expect.running.w1=2"]);
}
