//! Grouping, held against planted bugs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::AtomicBool;

use fleetsim::internals::experiment::sweep::{Aggregator, Grid, SweepOptions, Sweeper};
use fleetsim::internals::experiment::{RunConfig, RunError, run_catching_panics};
use fleetsim::internals::fleet::Cause;
use fleetsim::internals::profiles::registry;
use fleetsim::internals::results::{Baseline, FailureGroup, Results, RunResult};
use fleetsim::internals::scenario::Scenario;
use fleetsim::internals::scheduler::Outside;

use crate::planted::planted;
use crate::planted_bugs::{BUGS, Bug};
use crate::random_story::seeds;
use crate::support::plan;

const STORY: &str = r#"
duration = "100m"
expect.ignore_unavoidable = true
cluster = [{ name = "c", count = 3, labels = { tier = "gold" }, capacity = { cpu = 8 } }]
workload = [{ name = "web", count = 2, replicas = 8, resources = { cpu = 1 }, selector = "tier=gold", apis = "x" }]
chaos = [
    { action = "scale", workload = "web", replicas = "4..14", every = "15m", until = "1h" },
    { action = "evict", workload = "web", every = "40m", until = "1h" },
    { action = "cordon", cluster = "c", for = "5m..20m", every = "30m", until = "1h" },
    { action = "resize", cluster = "c", capacity = { cpu = "2..6" }, for = "5m..20m", every = "40m", until = "1h" },
    { action = "taint", cluster = "c", taints = "x:NoSchedule", for = "5m..20m", every = "40m", until = "1h" },
    { action = "label", cluster = "c", labels = { tier = "tin" }, for = "5m..20m", every = "40m", until = "1h" },
    { action = "set_apis", cluster = "c", apis = [], for = "5m..20m", every = "1h", until = "1h" },
    { action = "terminate", cluster = "c", for = "10m", every = "3h", until = "1h" },
]
"#;

/// The first three give one kind and cause each.
const PAIRS: [[&str; 2]; 5] = [
    ["sleeps through an uncordon", "sleeps through a resize"],
    ["sleeps through scaling", "sleeps through an uncordon"],
    ["ignores NoSchedule", "ignores the selector"],
    ["ignores cordons", "ignores termination"],
    ["ignores capacity", "never shrinks a binding"],
];

fn bug(name: &str) -> Bug {
    BUGS.iter().find(|it| it.0 == name).unwrap().1
}

fn play(config: RunConfig, bugs: &[Bug]) -> Result<RunResult, RunError> {
    let plan = config.plan;
    run_catching_panics(config.with_scheduler(Outside::Core(&|| planted(plan, bugs))))
}

fn groups(bugs: &[Bug]) -> Vec<FailureGroup> {
    sweep(bugs).groups.unwrap()
}

fn sweep(bugs: &[Bug]) -> Results {
    sweep_of(STORY, seeds(60).count() as u64, bugs)
}

fn ids_in(story: &str, bugs: &[&str]) -> Vec<String> {
    let bugs: Vec<_> = bugs.iter().map(|name| bug(name)).collect();
    sweep_of(story, 1, &bugs).groups().iter().map(|it| it.id.clone()).collect()
}

fn sweep_of(story: &str, count: u64, bugs: &[Bug]) -> Results {
    let scenario = Scenario::parse(story, Path::new("story.toml"), registry()).unwrap();
    let mut grid = Grid::new("");
    grid.layout.groups = true;
    grid.add("story.toml", &scenario, SweepOptions { seeds: Some(count), ..SweepOptions::default() }).unwrap();
    let mut aggregator = Aggregator::new(&grid.layout);
    let (runner, interrupted) = (|config: RunConfig| play(config, bugs), &AtomicBool::new(false));
    let sweeper = Sweeper { grid: &grid, runner: &runner, strict: false, advice: "", interrupted, on_run: &|| () };
    let sink = |row| {
        aggregator.add(&row);
        Ok::<_, RunError>(())
    };
    sweeper.run(0..count, sink).unwrap();
    aggregator.finish(None)
}

#[test]
fn one_bug_gives_up_to_three_groups_and_two_bugs_share_none() {
    assert!(groups(&[]).is_empty());
    let mut faults = Vec::new();
    for (position, names) in PAIRS.iter().enumerate() {
        let alone = names.map(|name| sweep(&[bug(name)]));
        let [one, other] = alone.each_ref().map(Results::groups);
        let ids = |groups: &[FailureGroup]| groups.iter().map(|it| it.id.clone()).collect::<BTreeSet<_>>();
        let counts = [&one, &other].map(|all| all.iter().map(|it| (it.id.clone(), it.runs)).collect::<Vec<_>>());
        println!("{names:?}: {counts:?}");
        let [first, second] = alone.each_ref().map(|it| &it.points()[0].causes);
        let is_shared = |kind, cause| {
            [Cause::NeverWoken, Cause::NotEligible].contains(cause)
                && second.get(kind).is_some_and(|it| it.contains_key(cause))
        };
        let same_cause = first.iter().any(|(kind, causes)| causes.keys().any(|cause| is_shared(kind, cause)));
        if !counts.iter().all(|it| (1..=3).contains(&it.len()))
            || !ids(one).is_disjoint(&ids(other))
            || (position < 3 && !same_cause)
        {
            faults.push(format!("{names:?}: {counts:?}"));
        }
        // With both bugs at once, each has a story that shows with that bug and without the other.
        let both = groups(&names.map(bug));
        let shows = |group: &FailureGroup, name: &str| {
            let result = play(RunConfig::new(&plan(group.story.as_ref().unwrap(), &[])), &[bug(name)]).unwrap();
            result.new_findings().any(|it| (Some(it.kind), Some(it.cause)) == (group.kind, group.cause))
        };
        for [name, other] in [*names, [names[1], names[0]]] {
            if !both.iter().any(|it| shows(it, name) && !shows(it, other)) {
                faults.push(format!("no story is only about `{name}`: {:?}", ids(&both)));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// A bug, a group, and how many runs there are in which the bug acts as that group's does, or a `touch` happens to help.
const STRAYS: [(&str, &str, u64); 6] = [
    ("ignores APIs", "never_woken.labels", 1),
    ("duplicates what it should divide", "disruption.no_replacement", 5),
    ("never shrinks a binding", "policy_violation.ineligible.replaced", 1),
    ("never unbinds", "never_woken.status", 2),
    ("never unbinds", "never_woken.capacity", 1),
    ("never unbinds", "policy_violation.surplus", 4),
];

#[test]
fn but_for_a_few_stray_runs_every_planted_bug_has_its_own_groups() {
    let mut owners = BTreeMap::new();
    for (name, bug, _) in BUGS {
        let all = sweep_of(STORY, 60, &[*bug]).groups.unwrap();
        println!("{name}: {:?}", all.iter().map(|it| (&it.id, it.runs)).collect::<Vec<_>>());
        let own: Vec<_> = all.into_iter().filter(|it| !STRAYS.contains(&(name, &it.id, it.runs))).collect();
        assert!(own.len() <= 3, "{name}");
        own.into_iter().for_each(|it| assert_eq!(owners.insert(it.id, name), None, "{name}"));
    }
    assert!(owners.values().collect::<BTreeSet<_>>().len() >= 20);
}

#[test]
fn a_cycle_is_not_blamed_for_a_change_that_had_not_reached_it() {
    let story = r#"
        timing.watch = "5s"
        cluster = [{ name = "a", capacity = { cpu = 4 } }, { name = "b", taints = "x:NoSchedule" }]
        workload = [
            { name = "web", replicas = 2, resources = { cpu = 1 }, tolerations = "x" },
            { name = "other", at = "9m58s", only = "a" },
        ]
        event = [
            { at = "10m", action = "touch", workload = "web" },
            { at = "10m2s", action = "scale", workload = "web", replicas = 8 },
        ]"#;
    assert_eq!(ids_in(story, &["sleeps through scaling"]), ["never_woken.scale"]);
    assert_eq!(ids_in(story, &["ignores tolerations"]), ["shortfall.not_placed"]);
    let hasty = ids_in(&format!("checks.scale_up_deadline = '1s'\n{story}"), &[]);
    assert!(!hasty.is_empty() && hasty.iter().all(|id| !id.starts_with("miscount")), "{hasty:?}");
}

#[test]
fn a_surplus_hides_no_ineligible_copy() {
    let story = r#"
        cluster = [{ name = "a", labels = { tier = "gold" } }, { name = "b", at = "1m", labels = { tier = "gold" } }]
        workload = [{ name = "web", replicas = 8, selector = "tier=gold" }]
        event = [
            { at = "10m", action = "label", cluster = "a", labels = { tier = "tin" } },
            { at = "10m", action = "scale", workload = "web", replicas = 4 },
        ]"#;
    let both = sweep_of(story, 1, &["never shrinks a binding", "ignores the selector"].map(bug));
    assert_eq!(both.groups()[0].id, "policy_violation.surplus");
    assert_eq!(Vec::from_iter(&both.points()[0].followers), ["policy_violation.ineligible.selector"]);
}

fn hides(known: &str, new: &str) -> bool {
    let baseline = Baseline::of(&sweep(&[bug(known)])).unwrap();
    let mut both = sweep(&[bug(known), bug(new)]);
    baseline.accept(&mut both);
    both.points()[0].is_accepted
}

#[test]
fn an_accepted_group_of_many_kinds_hides_no_second_bug() {
    for (known, new) in [
        ("never shrinks a binding", "sleeps through a replacement's start"),
        ("runs one replica too many", "ignores the selector"),
        ("runs one replica too few", "sleeps through a resize"),
    ] {
        assert!(!hides(known, new), "{known}: {new}");
    }
    assert!(hides("ignores cordons", "ignores cordons"));
}

#[test]
fn a_missing_retry_is_one_group_although_api_errors_fail_the_touch_too() {
    let story = r#"
        controller.scheduler.backoff = "10h..10h"
        cluster = [{ name = "eu" }]
        workload = [{ name = "web" }]
        event = [
            { at = "5m", action = "scale", workload = "web", replicas = 3 },
            { at = "5m", action = "api_errors", rate = 1.0, for = "2m", controller = "scheduler" },
        ]"#;
    assert_eq!(ids_in(story, &[]), ["never_retried"]);
}
