use std::path::Path;

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::fleet::{Change, DemandId, Finding, Records, Time};
use fleetsim::internals::keys::Diagnostic;
use fleetsim::internals::profiles::registry;
use fleetsim::internals::results::RunResult;
use fleetsim::internals::scenario::{Plan, Scenario, Setting};
use fleetsim::internals::scheduler::{Cycle, Decision, Scheduler, WakeEvent};

pub fn try_plan(text: &str, settings: &[&str]) -> Result<Plan, Diagnostic> {
    let settings: Vec<_> = settings.iter().map(|it| Setting::parse("--set", it)).collect::<Result<_, _>>()?;
    let scenario = Scenario::parse(text, Path::new("story.toml"), registry())?;
    scenario.plan(scenario.variants()[0], &settings)
}

pub fn plan(text: &str, settings: &[&str]) -> Plan {
    try_plan(text, settings).unwrap_or_else(|error| panic!("{error}"))
}

pub fn run(text: &str, settings: &[&str]) -> RunResult {
    RunConfig::new(&plan(text, settings)).run().unwrap()
}

/// The story's own expectations hold, and it gives no warning, under several seeds.
#[track_caller]
pub fn passes_with(text: &str, settings: &[&str]) {
    let plan = plan(text, settings);
    for seed in 0..8 {
        let result = RunConfig { seed, ..RunConfig::new(&plan) }.run().unwrap();
        let RunResult { failures, findings, warnings, .. } = &result;
        assert!(result.passed && warnings.is_empty(), "seed {seed}: {failures:#?} {findings:#?} {warnings:?}");
    }
}

#[track_caller]
pub fn passes(text: &str) {
    passes_with(text, &[]);
}

/// Each finding as `kind:cause`, with `!` after it if it is avoidable.
pub fn findings(result: &RunResult) -> Vec<String> {
    let show = |it: &Finding| format!("{}:{}{}", it.kind, it.cause, if it.avoidable { "!" } else { "" });
    result.findings.iter().map(|reported| show(&reported.finding)).collect()
}

/// Wakes a demand whenever it changes, and decides as it is told to.
#[derive(Clone)]
struct Scripted<F>(F);

impl<F: Fn(&mut Cycle) -> Decision + Clone> Scheduler for Scripted<F> {
    fn wake(&mut self, _: &Records, event: WakeEvent, _: Time, woken: &mut Vec<DemandId>) {
        if let WakeEvent::Change(Change::Demand { new, .. }) = event {
            woken.push(new.id);
        }
    }

    fn decide(&mut self, cycle: &mut Cycle) -> Decision {
        self.0(cycle)
    }
}

pub fn run_scripted(
    text: &str,
    settings: &[&str],
    decide: impl Fn(&mut Cycle) -> Decision + Copy + 'static,
) -> RunResult {
    let plan = plan(text, settings);
    RunConfig { scheduler: Some(&|| Box::new(Scripted(decide))), ..RunConfig::new(&plan) }.run().unwrap()
}

pub fn seconds(time: Time) -> i64 {
    time.as_millis() / 1000
}
