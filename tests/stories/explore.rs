//! The search: what it finds, and that what it skips and shares changes nothing.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use fleetsim::internals::experiment::explore::{Explorer, Limits};
use fleetsim::internals::experiment::{RunConfig, RunError, Runner, run_catching_panics};
use fleetsim::internals::profiles::registry;
use fleetsim::internals::results::{Explored, FailureGroup};
use fleetsim::internals::scenario::{Scenario, Setting};

use crate::support::{findings, run};

const GONE_SHARD: &str = r#"
shard = [{ name = "old" }, { name = "new", at = "10m" }]
workspace = [{ name = "ws", at = "5m2s" }]
event = [{ at = "5m", action = "terminate", shard = "old", for = "0s" }]
expect.ignore_unavoidable = true
"#;
const BUSY: &str = r#"
cluster = [{ name = "c", count = 2, capacity = { cpu = 4 } }]
workload = [{ name = "web", replicas = 2, resources = { cpu = 1 } }]
event = [
    { at = "5m", action = "cordon", cluster = "c-1", for = "4s" },
    { at = "5m1s", action = "evict", workload = "web" },
    { at = "5m2s", action = "scale", workload = "web", replicas = 3 },
]
"#;
const REQUESTS: &str = r#"
purpose = [{ name = "p", tenancy = 2 }]
request = [{ name = "t/a", purpose = "p" }, { name = "t/b", purpose = "p", at = "10m" }]
event = [{ at = "10m", action = "restore", request = "t/a" }]
"#;
/// A restart while the migration's timer runs starts it again.
const MIGRATION: &str = r#"
duration = "12m"
cluster = [{ name = "c", count = 2, capacity = { cpu = 4 } }]
workload = [{ name = "web", replicas = 4, resources = { cpu = 1 }, kubeadmiral = { auto_migration = true } }]
event = [{ at = "5m", action = "resize", cluster = "c-1", capacity = { cpu = 1 } }]
"#;
const DEPTH_1: Limits = Limits { depth: 1, ..Limits::DEFAULT };

fn search(story: &str, profile: &str, limits: Limits, runner: Option<Runner>) -> (Explored, Vec<FailureGroup>) {
    let scenario = Scenario::parse(story, Path::new("story.toml"), registry()).unwrap();
    let settings = [Setting::parse("--set", &format!("scheduler.profile={profile}")).unwrap()];
    let explorer = Explorer {
        plan: &scenario.plan(None, &settings).unwrap(),
        limits,
        runner: runner.unwrap_or(&run_catching_panics),
        forks: runner.is_none().then_some(usize::MAX),
        interrupted: &AtomicBool::new(false),
        on_runs: &|_| {},
    };
    explorer.run(&scenario.draft(None, &settings).unwrap(), "").unwrap()
}

fn every_case() -> impl Iterator<Item = (&'static str, &'static str)> {
    let workloads = ["default", "kubeadmiral", "kubefleet", "karmada", "kcp"].map(|profile| (BUSY, profile));
    workloads.into_iter().chain([(GONE_SHARD, "kcp"), (REQUESTS, "openmcp"), (REQUESTS, "default")])
}

#[test]
fn one_late_event_strands_a_workspace_that_no_seed_does() {
    assert!((0..50).all(|seed| run(GONE_SHARD, &["scheduler.profile=kcp", &format!("seed={seed}")]).passed));
    let (explored, failures) = search(GONE_SHARD, "kcp", DEPTH_1, None);
    assert!(explored.exhaustive);
    assert_eq!((&*failures[0].id, failures[0].deviations), ("failed_scale_up.target_gone", Some(1)));
    assert_eq!(failures[0].pinned, ["at 5m, the scheduler sees 2s late that shard `old` began terminating"]);
    assert!(search(GONE_SHARD, "default", Limits::DEFAULT, None).1.is_empty());
}

#[test]
fn each_failure_is_a_scenario_that_passes_while_it_shows_its_finding() {
    let failures: Vec<_> = every_case().flat_map(|(story, profile)| search(story, profile, DEPTH_1, None).1).collect();
    assert!(failures.iter().filter(|it| it.deviations == Some(1)).count() >= 3, "{failures:#?}");
    for failure in failures {
        let result = run(failure.story.as_ref().unwrap(), &[]);
        let shown = findings(&result)
            .iter()
            .any(|it| it.starts_with(&failure.id.replace(".unavoidable", "").replace('.', ":")));
        assert!(result.passed && shown, "{failure:#?} {result:#?}");
    }
}

#[test]
fn a_run_that_shares_its_start_is_the_run_that_is_played_whole() {
    for (story, profile) in every_case() {
        let limits = Limits { runs: 1500, ..Limits::DEFAULT };
        let (forked, whole) =
            (search(story, profile, limits, None), search(story, profile, limits, Some(&run_catching_panics)));
        assert_eq!(forked, whole, "{profile}");
    }
}

#[test]
fn skipping_loses_no_way_to_end() {
    let endings = |story: &str, profile: &str, limits: Limits| {
        let seen = Mutex::new(BTreeSet::new());
        let runner = |config: RunConfig| {
            let result = run_catching_panics(RunConfig { keep_end: true, ..config })?;
            let running: Vec<Vec<i64>> = result.end.running.values().map(|it| it.values().copied().collect()).collect();
            seen.lock().unwrap().insert((findings(&result), running, result.end.bindings));
            Ok(result)
        };
        let (explored, _) = search(story, profile, limits, Some(&runner));
        assert!(explored.exhaustive);
        (seen.into_inner().unwrap(), explored.runs)
    };
    let cases = every_case()
        .map(|(story, profile)| (story, profile, 1))
        .chain([(GONE_SHARD, "kcp", 2), (MIGRATION, "kubeadmiral", 1)]);
    for (story, profile, depth) in cases {
        let [(some, fewer), (all, more)] =
            [false, true].map(|skip_nothing| endings(story, profile, Limits { depth, skip_nothing, ..DEPTH_1 }));
        assert!(fewer < more, "{profile}");
        assert_eq!(some, all, "{profile}");
    }
}

#[test]
fn a_run_that_breaks_down_is_named_and_loses_no_failure() {
    let runner = |config: RunConfig| match config.pins.len() {
        2 => Err(RunError::Panic("boom".to_owned())),
        _ => run_catching_panics(config),
    };
    let (explored, failures) = search(GONE_SHARD, "kcp", Limits::DEFAULT, Some(&runner));
    assert_eq!(explored.error.unwrap().matches("[[event]]").count(), 2);
    assert!(!explored.exhaustive && explored.exhausted_depth == 1 && failures[0].story.is_some());
}

#[test]
fn it_is_exhaustive_only_if_every_run_was_tried() {
    let runs = search(BUSY, "default", DEPTH_1, None).0.runs;
    for (limits, exhaustive, exhausted_depth) in [
        (Limits { runs, ..DEPTH_1 }, true, 1),
        (Limits { runs: runs - 1, ..DEPTH_1 }, false, 0),
        (Limits { runs, ..Limits::DEFAULT }, false, 1),
    ] {
        let (explored, _) = search(BUSY, "default", limits, None);
        assert_eq!(
            (explored.runs, explored.exhaustive, explored.exhausted_depth),
            (limits.runs, exhaustive, exhausted_depth)
        );
    }
}
