//! Counted work grows no faster than the stories of `benches/` do, and what is skipped changes no result.

use std::path::Path;

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::fleet::visits;

use crate::support::{findings, plan, run};

fn bench(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/{name}.toml"))).unwrap()
}

/// Events, decisions and visits.
fn work(story: &str, settings: &[&str]) -> [u64; 3] {
    let plan = plan(story, settings);
    visits::take();
    let stats = RunConfig::new(&plan).run().unwrap().stats;
    [stats.events, stats.decisions, visits::take()]
}

#[track_caller]
fn assert_growth(times: f64, [small, large]: [[u64; 3]; 2], what: &str) {
    assert!(small[2] > 0 || !cfg!(debug_assertions), "no visit was counted");
    let is_within = small.iter().zip(large).all(|(small, large)| large as f64 <= times * *small as f64);
    assert!(is_within, "{what}: events, decisions and visits grew from {small:?} to {large:?}");
}

#[track_caller]
fn grows_at_most(times: f64, story: &str, shared: &[&str], sizes: [&str; 2]) {
    let counts = sizes.map(|size| work(story, &[shared, &[size]].concat()));
    assert_growth(times, counts, &format!("{story}\n{shared:?} {sizes:?}"));
}

#[test]
fn ten_times_the_copies_of_a_workload_are_ten_times_the_work() {
    for profile in ["default", "karmada", "kubeadmiral"] {
        let shared = ["workload.w.count=2", &format!("scheduler.profile={profile}")];
        grows_at_most(13.0, &bench("everywhere"), &shared, ["cluster.c.count=50", "cluster.c.count=500"]);
    }
}

#[test]
fn ten_times_the_crashes_under_a_workload_on_ten_times_the_clusters_are_ten_times_the_work() {
    let story = |clusters: u32| {
        let chaos =
            format!("chaos = [{{ action = 'crash', cluster = 'c', every = '{}s', for = '2m' }}]", 3000 / clusters);
        format!("{chaos}\n{}", bench("everywhere").replace("count = 200 ", &format!("count = {clusters} ")))
    };
    assert_growth(13.0, [50, 500].map(|clusters| work(&story(clusters), &["workload.w.count=2"])), &story(50));
}

#[test]
fn ten_times_the_workloads_on_every_cluster_are_ten_times_the_work() {
    for event in ["action = 'touch'", "action = 'release'", "action = 'release', fails_on = 'c-1'"] {
        let story = in_zones("resources = { cpu = 1 }, ", &format!("workload = 'w', {event}"));
        for profile in ["scheduler.profile=default", "scheduler.profile=karmada"] {
            let shared = [profile, "cluster.c.count=4", "cluster.c.capacity.cpu=1000"];
            grows_at_most(13.0, &story, &shared, ["workload.w.count=30", "workload.w.count=300"]);
        }
    }
}

#[test]
fn a_workload_that_has_room_on_few_clusters_is_not_recounted_for_each() {
    let story = bench("everywhere").replace("replicas = 2", "replicas = 5, resources = { cpu = 1 }");
    let shared = ["workload.w.count=5", "cluster.c.capacity.cpu=12"];
    grows_at_most(13.0, &story, &shared, ["cluster.c.count=50", "cluster.c.count=500"]);
}

#[test]
fn a_drain_that_ignores_the_budget_does_not_count_all_bindings_for_each() {
    let story = r#"
        scheduler.profile = "karmada"
        cluster = [{ name = "c", count = 50, labels = { zone = ["a", "b", "c"] } }]
        workload = [{ name = "w", replicas = 5000, budget = { max_unavailable = "10%" } }]
        event = [{ at = "10m", action = "drain", selector = "zone=a" }]
    "#;
    grows_at_most(13.0, story, &[], ["cluster.c.count=50", "cluster.c.count=500"]);
}

#[test]
fn under_kubefleet_the_work_for_each_copy_levels_off() {
    let shared = ["workload.w.count=2", "scheduler.profile=kubefleet"];
    grows_at_most(2.2, &bench("everywhere"), &shared, ["cluster.c.count=1000", "cluster.c.count=2000"]);
}

#[test]
fn a_change_to_one_cluster_does_not_recount_a_workload_that_runs_on_all() {
    let story =
        bench("everywhere") + "event = [{ at = '10m', action = 'cordon', cluster = 'c', batch = 1, every = '1s' }]";
    grows_at_most(13.0, &story, &["workload.w.count=2"], ["cluster.c.count=50", "cluster.c.count=500"]);
}

#[test]
fn an_outage_or_a_scale_down_does_not_go_over_all_copies_for_each() {
    for event in
        ["action = 'partition', selector = 'zone=a', for = '10m'", "action = 'scale', workload = 'w', replicas = 1"]
    {
        let story = in_zones("", event);
        grows_at_most(13.0, &story, &["workload.w.count=2"], ["cluster.c.count=50", "cluster.c.count=500"]);
    }
}

#[test]
fn under_karmada_an_outage_does_not_filter_all_clusters_for_each() {
    let story = in_zones("", "action = 'crash', selector = 'zone=a', for = '20m'");
    let shared = ["workload.w.count=2", "scheduler.profile=karmada"];
    grows_at_most(13.0, &story, &shared, ["cluster.c.count=50", "cluster.c.count=500"]);
}

#[test]
fn a_release_does_not_go_over_all_copies_for_each() {
    for resources in ["", ", resources = { cpu = 2 }"] {
        let story =
            bench("everywhere") + &format!("event = [{{ at = '10m', action = 'release', workload = 'w'{resources} }}]");
        grows_at_most(13.0, &story, &["workload.w.count=2"], ["cluster.c.count=50", "cluster.c.count=500"]);
    }
}

fn in_zones(workload_keys: &str, event: &str) -> String {
    let fleet = bench("everywhere").replace("count = 200 }", "count = 200, labels = { zone = ['a', 'b', 'c'] } }");
    fleet.replace("replicas = 2", &format!("{workload_keys}replicas = 2"))
        + &format!("event = [{{ at = '10m', {event} }}]")
}

#[test]
fn evictions_deletions_moves_waves_and_slow_releases_do_not_go_over_all_copies_for_each() {
    for story in [
        in_zones("budget = { max_unavailable = '50%' }, ", "action = 'drain', selector = 'zone=a'"),
        in_zones("budget = { max_unavailable = '10%' }, ", "action = 'drain', selector = 'zone=a'"),
        in_zones("", "action = 'delete', workload = 'w'"),
        in_zones("selector = 'zone=a', ", "action = 'edit', workload = 'w', selector = 'zone=b'"),
        in_zones("rollout = { max_unavailable = 1 }, ", "action = 'release', workload = 'w'"),
        in_zones("resources = { cpu = 1 }, ", "action = 'cordon', cluster = 'c', batch = 1, wait = 'settled'"),
    ] {
        let shared = ["workload.w.count=2", "duration=12h", "checks.rollout_deadline=1m"];
        grows_at_most(13.0, &story, &shared, ["cluster.c.count=50", "cluster.c.count=500"]);
    }
}

#[test]
fn under_kubefleet_a_report_of_one_cluster_does_not_filter_all() {
    let story = in_zones("resources = { cpu = 1 }, ", "action = 'degrade', cluster = 'c'");
    let shared = ["workload.w.count=1", "scheduler.profile=kubefleet", "cluster.c.capacity.cpu=4"];
    grows_at_most(2.2, &story, &shared, ["cluster.c.count=1000", "cluster.c.count=2000"]);
}

#[test]
fn a_scale_down_of_a_divided_workload_does_not_go_over_all_copies_for_each() {
    let story = r#"
        cluster = [{ name = "c", count = 50 }]
        workload = [{ name = "w", replicas = 5000 }]
        event = [{ at = "10m", action = "scale", workload = "w", replicas = "50%" }]
    "#;
    grows_at_most(13.0, story, &[], ["cluster.c.count=50", "cluster.c.count=500"]);
}

#[test]
fn ten_times_the_requests_are_ten_times_the_work() {
    for profile in ["default", "openmcp", "karmada", "kcp"] {
        grows_at_most(
            13.0,
            &bench("requests"),
            &[&format!("scheduler.profile={profile}")],
            [r#"request."t/r".count=100"#, r#"request."t/r".count=1000"#],
        );
    }
}

#[test]
fn requests_that_share_one_cluster_do_not_each_go_over_its_claims() {
    let story = bench("unlimited-tenancy")
        .replace("request = [", "event = [{ at = '1h', action = 'delete', request = 't/r' }]\nrequest = [");
    for profile in ["scheduler.profile=default", "scheduler.profile=openmcp"] {
        // With fewer, the deletions that are under way at one time have not levelled off.
        grows_at_most(2.2, &story, &[profile], [r#"request."t/r".count=1000"#, r#"request."t/r".count=2000"#]);
    }
}

#[test]
fn restoring_a_request_does_not_go_over_the_claims_of_its_cluster() {
    let event = "event = [{ at = '1h', action = 'restore', request = 't/r', batch = 1, every = '1s' }]\nrequest = [";
    let story = bench("unlimited-tenancy").replace("request = [", event);
    grows_at_most(13.0, &story, &[], [r#"request."t/r".count=100"#, r#"request."t/r".count=1000"#]);
}

#[test]
fn a_release_during_drains_does_not_go_over_all_copies_for_each() {
    let drains = "action = 'drain', selector = 'zone=a', batch = 1, every = '2s', for = '10m' }, { at = '10m'";
    let story = in_zones("resources = { cpu = 1 }, ", &format!("{drains}, action = 'release', workload = 'w'"));
    grows_at_most(13.0, &story, &["workload.w.count=1"], ["cluster.c.count=50", "cluster.c.count=500"]);
}

#[test]
fn under_kubefleet_a_step_of_a_rollout_does_not_go_over_all_copies() {
    let shared =
        ["workload.w.count=1", "workload.w.rollout.max_unavailable=1", "duration=1d", "checks.rollout_deadline=1m"];
    let visits = |release: &str, clusters: &str| {
        work(&bench("wide-rollout").replace(r#""release""#, release), &[&shared[..], &[clusters]].concat())[2]
    };
    // Those that the release adds.
    let [few, many] =
        ["cluster.c.count=50", "cluster.c.count=500"].map(|it| visits("'release'", it) - visits("'touch'", it));
    assert!(many <= 13 * few, "visits grew from {few} to {many}");
}

#[test]
fn a_divided_workload_is_not_divided_again_for_each_cluster_that_falls_silent() {
    let story = bench("superlinear/wide-divided").replace(r#""crash""#, "'partition', for = '2m'");
    let shared = ["workload.w.count=1", "workload.w.replicas=5000"];
    grows_at_most(13.0, &story, &shared, ["cluster.c.count=50", "cluster.c.count=500"]);
}

#[test]
fn copies_that_stall_are_not_all_looked_at_for_each() {
    let story =
        in_zones("resources = { cpu = 1 }, ", "action = 'degrade', selector = 'zone=a', batch = 1, every = '1s'");
    // Each finding does go over all that are short.
    let shared = ["workload.w.count=1", "cluster.c.capacity.cpu=4", "checks.recovery_deadline=1d"];
    grows_at_most(13.0, &story, &shared, ["cluster.c.count=50", "cluster.c.count=500"]);
}

#[test]
fn ten_times_the_workloads_are_ten_times_the_work() {
    grows_at_most(
        13.0,
        &bench("workloads"),
        &["cluster.c.count=40"],
        ["workload.w.count=100", "workload.w.count=1000"],
    );
}

#[test]
fn one_release_with_other_resources_does_not_have_each_binding_walk_its_cluster() {
    let release = r#"action = "release", workload = "w-1", resources = { cpu = 2 }"#;
    let story = bench("workloads").replace(r#"action = "crash", cluster = "c-1""#, release);
    grows_at_most(13.0, &story, &["cluster.c.count=4"], ["workload.w.count=100", "workload.w.count=1000"]);
}

#[test]
fn releasing_ten_times_the_workloads_on_ten_times_the_clusters_is_ten_times_the_work() {
    let release = r#"action = "release", workload = "w", resources = { cpu = 2 }"#;
    let story = bench("workloads").replace(r#"action = "crash", cluster = "c-1""#, release);
    let counts = [30, 300].map(|clusters| {
        work(&story, &[&format!("cluster.c.count={clusters}"), &format!("workload.w.count={}", 4 * clusters)])
    });
    assert_growth(13.0, counts, &story);
}

#[test]
fn a_release_or_a_misreport_elsewhere_does_not_have_every_shortfall_reviewed_again_and_again() {
    let story = r#"
        duration = "3h"
        cluster = [{ name = "c", count = 10, capacity = { cpu = 100 } }, { name = "far" }]
        workload = [
            { name = "w", count = 100, replicas = 4, clusters = 1, only = "c", resources = { cpu = 1 } },
            { name = "x", only = "far" },
        ]
        event = [
            { at = "5m", EVENT },
            { at = "10m", action = "restart", controller = "scheduler", for = "forever" },
            { at = "11m", action = "scale", workload = "w", replicas = 5 },
        ]
        chaos = [{ action = "cordon", cluster = "far", every = "1m", for = "20s", from = "20m" }]
    "#;
    let visits = |event: &str| work(&story.replace("EVENT", event), &[])[2];
    let usual = visits("action = 'touch', workload = 'x'");
    for event in [
        "action = 'release', workload = 'x', resources = { cpu = 2 }",
        "action = 'release', workload = 'x', fails_on = 'far'",
        "action = 'misreport', cluster = 'far', capacity = { cpu = 9 }",
        "action = 'refuse_deletes', cluster = 'far'",
    ] {
        assert!(visits(event) <= 2 * usual, "{event}: {} visits, against {usual}", visits(event));
    }
}

#[test]
fn workloads_that_wait_for_room_do_not_each_search_the_whole_fleet() {
    let story = r#"
        duration = "6m"
        cluster = [{ name = "c", count = 10, capacity = { cpu = 20 } }]
        workload = [
            { name = "filler", count = 200, clusters = 1, resources = { cpu = 1 } },
            { name = "w", count = 200, at = "2m", clusters = 1, resources = { cpu = 1 } },
        ]
    "#;
    let deletions = r#"chaos = [{ action = "delete", workload = "filler", every = "10s", from = "3m", until = "5m" }]"#;
    // Those that the freed room adds.
    let visits = |fleet: [&str; 2]| work(&format!("{story}{deletions}"), &fleet)[2] - work(story, &fleet)[2];
    let few = visits(["cluster.c.count=10", "cluster.c.capacity.cpu=20"]);
    let many = visits(["cluster.c.count=100", "cluster.c.capacity.cpu=2"]);
    assert!(many <= 2 * few, "visits grew from {few} to {many}");
}

#[test]
fn draining_ten_times_the_workloads_is_ten_times_the_work() {
    let story = bench("workloads").replace(r#"action = "crash""#, r#"action = "drain""#);
    for profile in ["scheduler.profile=default", "scheduler.profile=kubeadmiral"] {
        grows_at_most(13.0, &story, &[profile, "cluster.c.count=4"], ["workload.w.count=100", "workload.w.count=1000"]);
    }
}

#[test]
fn a_drain_that_stays_blocked_costs_nothing_more() {
    grows_at_most(1.1, &bench("blocked-drain"), &["workload.w.count=10"], ["duration=1d", "duration=10d"]);
}

#[test]
fn ranking_only_the_best_clusters_changes_nothing() {
    let story = r#"
        cluster = [{ name = "a", count = 20, capacity = { cpu = 30 } }, { name = "b", count = 10, capacity = { cpu = 9 } }]
        workload = [{ name = "w", count = 40, every = "1s", replicas = 7, clusters = 3, resources = { cpu = 1 } }]
        chaos = [
            { action = "crash", cluster = "a", every = "5m", for = "1m..15m" },
            { action = "evict", workload = "w", every = "1m" },
            { action = "scale", workload = "w", every = "1m", replicas = "1..14" },
        ]
        duration = "1h"
    "#;
    for seed in ["seed=1", "seed=2", "seed=3"] {
        // With a `max`, even one that is never reached, every cluster is ranked.
        assert_eq!(run(story, &[seed]).digest, run(story, &[seed, "workload.w.max.a-1=99"]).digest, "{seed}");
    }
}

#[test]
fn skipping_the_retries_of_karmada_changes_nothing() {
    let story = r#"
        duration = "1d"
        scheduler.profile = "karmada"
        cluster = [{ name = "c", count = 3, capacity = { cpu = 10 } }]
        workload = [
            { name = "wide", count = 3, every = "3s", mode = "duplicate", clusters = 3, replicas = 1 },
            { name = "big", count = 2, at = "10m", replicas = 25, resources = { cpu = 1 } },
        ]
        event = [
            { at = "5m", action = "drain", cluster = "c-1" },
            { at = "1h", action = "scale", workload = "wide", replicas = 2 },
            { at = "2h3s", action = "resize", cluster = "c-2", capacity = { cpu = 16 } },
            { at = "3h", action = "restart" },
        ]
    "#;
    for settings in [&[][..], &["timing.watch=7s"], &["checks.scale_up_deadline=1s"]] {
        let (quick, plan) = (run(story, settings), plan(story, settings));
        let slow = RunConfig { skip_nothing: true, ..RunConfig::new(&plan) }.run().unwrap();
        let traced = RunConfig { observer: Some(&mut |_, _, _| {}), ..RunConfig::new(&plan) }.run().unwrap();
        assert_eq!(traced.stats, quick.stats, "{settings:?}");
        assert_eq!(slow.stats.decisions, quick.stats.decisions, "{settings:?}");
        assert!(quick.stats.decisions > 20_000 && quick.stats.events < 2000, "{:?}", quick.stats);
        assert_eq!((quick.digest, quick.findings), (slow.digest, slow.findings), "{settings:?}");
    }
}

#[test]
fn skipped_retries_keep_their_timers_apart() {
    let dead_timer_at_a_retry = r#"
        duration = "2h"
        cluster = [{ name = "c", count = 2, labels = { region = ["a", "b"] }, capacity = { cpu = 4 } }]
        workload = [
            { name = "web", replicas = 10, resources = { cpu = 1 }, apis = "x", spread = [{ by = "region", min = 2, max = 2 }] },
        ]
        event = [
            { at = "7m", action = "set_apis", cluster = "c-2", apis = [] },
            { at = "10m35s", action = "restart", controller = "scheduler" },
            { at = "30m", action = "set_apis", cluster = "c-2", apis = ["x"] },
            { at = "30m", action = "resize", cluster = "c-2", capacity = { cpu = 20 } },
        ]
    "#;
    let two_periods_that_meet = r#"
        duration = "3h"
        controller.scheduler.backoff = "6m..6m"
        cluster = [{ name = "a", capacity = { cpu = 4 } }]
        workload = [
            { name = "parked", replicas = 10, resources = { cpu = 1 } },
            { name = "backoff", replicas = 10, resources = { cpu = 1 }, clusters = 1 },
        ]
        event = [
            { at = "10m", action = "restart", controller = "scheduler" },
            { at = "15m31s", action = "resize", cluster = "a", capacity = { cpu = 5 } },
            { at = "75m", action = "resize", cluster = "a", capacity = { cpu = 12 } },
        ]
    "#;
    for story in [dead_timer_at_a_retry, two_periods_that_meet] {
        let plan = plan(story, &["scheduler.profile=karmada"]);
        let slow = RunConfig { skip_nothing: true, ..RunConfig::new(&plan) }.run().unwrap();
        assert_eq!(RunConfig::new(&plan).run().unwrap().digest, slow.digest, "{story}");
    }
}

#[test]
fn workloads_that_stay_short_are_not_looked_at_again_and_again() {
    let crowded =
        ["scheduler.profile=kubefleet", "cluster.c.count=20", "cluster.c.capacity.cpu=600", "workload.w.count=200"];
    let story = |hours: u32| {
        let other = format!(
            "chaos = [{{ action = 'scale', workload = 'x', every = '10s', replicas = '1..5', until = '{hours}h' }}]"
        );
        let head = bench("day-mid")
            .split("chaos = [")
            .next()
            .unwrap()
            .replace("workload = [", "workload = [{ name = 'x', clusters = 1 }, ");
        let plan = plan(&(head + &other), &crowded);
        visits::take();
        let short = RunConfig::new(&plan).run().unwrap().findings.len();
        (short as u64, visits::take())
    };
    let ((short, brief), (_, long)) = (story(1), story(2));
    // The second hour has 360 samples.
    assert!(short > 50 && long - brief < 360 * short, "{short} are short, and visits grew from {brief} to {long}");
}

#[test]
fn skipping_the_rounds_of_blocked_drains_changes_nothing() {
    let story = r#"
        duration = "3h"
        cluster = [{ name = "c", count = 4 }]
        workload = [{ name = "w", count = 3, mode = "duplicate", clusters = 4, replicas = 2, budget = { min_available = 4 } }]
        event = [
            { at = "5m", action = "drain", cluster = ["c-1", "c-2"] },
            { at = "7m2s", action = "drain", cluster = "c-3" },
            { at = "1h", action = "edit", workload = "w-1", budget = { min_available = 1 } },
            { at = "2h3s", action = "edit", workload = "w", budget = { min_available = 1 } },
        ]
    "#;
    for settings in [&[][..], &["controller.eviction.reads=cached"], &["timing.watch=7s"]] {
        let (quick, plan) = (run(story, settings), plan(story, settings));
        let slow = RunConfig { skip_nothing: true, ..RunConfig::new(&plan) }.run().unwrap();
        assert!(findings(&quick).iter().any(|it| it.starts_with("stuck_drain")), "{:?}", findings(&quick));
        // A trace shows each round, and has to leave the verdict on `stats.events` alone.
        let traced = RunConfig { observer: Some(&mut |_, _, _| {}), ..RunConfig::new(&plan) }.run().unwrap();
        assert_eq!((traced.stats.events, &traced.digest), (quick.stats.events, &quick.digest), "{settings:?}");
        assert_eq!((quick.digest, quick.findings), (slow.digest, slow.findings), "{settings:?}");
        assert!(quick.stats.events < 2000, "{}", quick.stats.events);
    }
}

#[test]
fn a_dip_of_what_was_already_short_is_dated_by_the_story_and_not_by_the_next_event() {
    let story = r#"
        duration = "1h"
        cluster = [{ name = "c", count = 2, capacity = { cpu = 3 } }]
        workload = [{ name = "web", replicas = 8, resources = { cpu = 1 } }]
        event = [{ at = "30m", action = "touch", workload = "web" }]
        already_so = [{ kind = "failed_scale_up", cause = "no_capacity", subject = "web", replicas = 1 }]
        expect.min_running.web = 7
    "#;
    let failures = format!("{:?}", run(story, &[]).failures);
    assert!(failures.contains("6 of 6 at 30m"), "{failures}");
}

#[test]
fn a_surplus_is_timed_through_an_outage_that_begins_as_another_copy_shrinks() {
    for (profile, controller, resize) in
        [("kubefleet", "rollout", "capacity = { cpu = 4 }"), ("default", "sync", "capacity = { cpu = 2 }, for = '2s'")]
    {
        let story = format!(
            "duration = '420s'
            scheduler.profile = '{profile}'
            timing.startup = '1s'
            cluster = [{{ name = 'c', count = 12, capacity = {{ cpu = 8 }} }}]
            workload = [{{ name = 'w', mode = 'duplicate', replicas = 5, resources = {{ cpu = 1 }} }}]
            event = [
                {{ at = '90s', action = 'restart', controller = '{controller}', for = '20m' }},
                {{ at = '100s', action = 'scale', workload = 'w', replicas = 2 }},
                {{ at = '200s', action = 'resize', cluster = 'c-1', {resize} }},
                {{ at = '200s', action = 'partition', cluster = 'c-2', for = '5s' }},
            ]"
        );
        let surplus = findings(&run(&story, &[])).iter().filter(|it| it.starts_with("policy_violation")).count();
        assert_eq!(surplus, if profile == "default" { 12 } else { 1 }, "{profile}");
    }
}
