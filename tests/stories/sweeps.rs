//! Sweeps in which something goes wrong that no scenario can cause.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use fleetsim::internals::experiment::sweep::{Aggregator, Grid, SweepOptions, Sweeper};
use fleetsim::internals::experiment::{RunConfig, RunError, Runner, run_catching_panics};
use fleetsim::internals::profiles::registry;
use fleetsim::internals::results::Results;
use fleetsim::internals::scenario::Scenario;

fn sweep(runner: Runner, interrupted: &AtomicBool) -> Results {
    let scenario = Scenario::parse(
        "cluster = [{ name = 'a' }]\nworkload = [{ name = 'web' }]",
        Path::new("story.toml"),
        registry(),
    )
    .unwrap();
    let mut grid = Grid::new("");
    grid.add("story.toml", &scenario, SweepOptions::default()).unwrap();
    let mut aggregator = Aggregator::new(&grid.layout);
    let sink = |row| {
        aggregator.add(&row);
        Ok::<_, RunError>(())
    };
    Sweeper { grid: &grid, runner, strict: false, advice: "", interrupted, on_run: &|| () }.run(0..100, sink).unwrap();
    aggregator.finish(None)
}

#[test]
fn a_run_that_panics_is_named_and_the_others_finish() {
    let runner = |config: RunConfig| match config.seed {
        7 => run_catching_panics(RunConfig { scheduler: Some(&|| panic!("boom")), ..RunConfig::new(config.plan) }),
        _ => run_catching_panics(config),
    };
    let results = sweep(&runner, &AtomicBool::new(false));
    assert!(matches!(&results.broken[..], [only] if only.seed == 7 && only.message.contains("boom")));
    assert_eq!(results.counts(), (100, 1));
}

#[test]
fn a_run_that_does_not_repeat_fails_the_sweep() {
    let calls = AtomicU64::new(0);
    let results = sweep(
        &|config| run_catching_panics(RunConfig { seed: calls.fetch_add(1, Ordering::Relaxed), ..config }),
        &AtomicBool::new(false),
    );
    assert!(!results.passed() && results.broken[0].message.contains("not deterministic"));
}

#[test]
fn an_interrupted_sweep_is_partial_and_never_a_pass() {
    let (interrupted, calls) = (AtomicBool::new(false), AtomicU64::new(0));
    let runner = |config: RunConfig| {
        interrupted.fetch_or(calls.fetch_add(1, Ordering::Relaxed) > 80, Ordering::Relaxed);
        run_catching_panics(config)
    };
    let results = sweep(&runner, &interrupted);
    assert!(results.is_partial() && !results.passed() && matches!(results.counts(), (1..100, 0)));
}
