//! From a failing run to the smallest scenario that still shows its finding, or its difference from another scheduler.

use rayon::prelude::*;

use super::{Goal, RunConfig, RunError, Runner};
use crate::fleet::{Records, Subject, Time};
use crate::report::printable;
use crate::results::{RunResult, label};
use crate::scenario::{self, Action, ChaosEvent, Draft, Plan, Simplification};
use crate::trace::Fact;
use crate::world::Focus;

pub struct Shrunk {
    pub draft: Draft,
    pub plan: Plan,
    pub result: RunResult,
    pub shown: Goal,
}

impl Shrunk {
    /// `advice` says how to run it.
    pub fn into_toml(mut self, origin: &Plan, advice: &str) -> String {
        self.draft.describe(&self.shown.sentence());
        let origin = printable(&format!("{}, seed {}", label(&origin.name, origin.variant.as_ref()), origin.seed));
        format!("# Shrunk from {origin}.{advice}\n{}", self.draft.to_toml())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ShrinkError {
    #[error(transparent)]
    Broke(#[from] RunError),
    #[error("its chaos cannot be written as events: {0}")]
    Unwritable(String),
    #[error("the finding did not show again with the run written out as events; is the scheduler deterministic?")]
    Vanished,
}

struct Search<'a> {
    goal: &'a Goal,
    runner: Runner<'a>,
    best: Shrunk,
}

fn attempt(draft: Draft, goal: &Goal, runner: Runner<'_>) -> Result<Option<Shrunk>, RunError> {
    let Ok(plan) = draft.plan() else { return Ok(None) };
    let result = match runner(RunConfig { summary_only: true, ..RunConfig::new(&plan) }) {
        Err(RunError::Panic(_) | RunError::TooLarge { .. }) => return Ok(None),
        other => other?,
    };
    Ok(goal.shown_by(&plan, &result, runner)?.map(|shown| Shrunk { draft, plan, result, shown }))
}

impl Search<'_> {
    /// Takes the first that keeps the finding, and returns its position. That does not depend on the threads.
    fn take_first(&mut self, steps: &[Simplification]) -> Result<Option<usize>, RunError> {
        let has_no_warnings = self.best.result.warnings.is_empty();
        let keeps = |shrunk: &Shrunk| {
            !has_no_warnings || shrunk.result.warnings.is_empty() || self.best.draft.longest_list() > 4
        };
        let try_step = |(at, step): (usize, &Simplification)| match attempt(
            scenario::simplified(&self.best.draft, step),
            self.goal,
            self.runner,
        ) {
            Ok(shrunk) => Some(Ok((at, shrunk.filter(keeps)?))),
            Err(error) => Some(Err(error)),
        };
        let found = steps.par_iter().enumerate().by_exponential_blocks().find_map_first(try_step).transpose()?;
        Ok(found.map(|(at, shrunk)| {
            self.best = shrunk;
            at
        }))
    }

    /// Removes blocks of entries, halving their length each round. Returns whether any could go.
    fn remove_entries(&mut self) -> Result<bool, RunError> {
        let (mut length, mut shrank) = (self.best.draft.longest_list().next_power_of_two(), false);
        while length > 0 {
            let mut steps = &scenario::removals(&self.best.draft, length)[..];
            while let Some(at) = self.take_first(steps)? {
                (steps, shrank) = (&steps[at + 1..], true);
            }
            length /= 2;
        }
        Ok(shrank)
    }

    fn refine(&mut self) -> Result<bool, RunError> {
        let (mut position, mut shrank) = (0, false);
        while let Some(at) =
            self.take_first(scenario::refinements(&self.best.draft).get(position..).unwrap_or_default())?
        {
            (position, shrank) = (position + at, true);
        }
        Ok(shrank)
    }
}

/// What the run's chaos did, and when the run ended.
fn chaos_events(plan: &Plan, runner: Runner<'_>) -> Result<(Vec<ChaosEvent>, Time), RunError> {
    let mut chaos_events: Vec<ChaosEvent> = Vec::new();
    let mut observer = |at: Time, fact: &Fact, records: &Records| {
        let Fact::ChaosEvent { generator, subject, lasts, draws } = fact else { return };
        let generator = *generator as usize;
        let on_targets =
            plan.chaos.get(generator).is_some_and(|chaos| matches!(chaos.event.action, Action::Targets(..)));
        let key = |subject: Subject| match subject {
            Subject::Target(id) => {
                plan.targets.get(usize::from(id)).map(|it| it.record.kind).unwrap_or_default().into()
            }
            Subject::Demand(_) if on_targets => "cluster_of",
            Subject::Demand(id) => <&str>::from(records.demand_kind(id)),
        };
        let subject = subject.map(|subject| (key(subject), records.name(subject).clone()));
        chaos_events.push(ChaosEvent { generator, at, lasts: *lasts, subject, draws: draws.clone() });
    };
    let run = runner(RunConfig {
        observer: Some(&mut observer),
        focus: Focus::On(Vec::new()),
        summary_only: true,
        ..RunConfig::new(plan)
    })?;
    Ok((chaos_events, run.ended_at))
}

/// The same run, with its chaos written out as events.
pub fn unrolled(draft: Draft, plan: &Plan, keep_expectations: bool, runner: Runner<'_>) -> Result<Draft, RunError> {
    let (chaos_events, end) = chaos_events(plan, runner)?;
    Ok(scenario::unroll(draft, plan, &chaos_events, end, keep_expectations))
}

pub fn shrink(draft: Draft, plan: &Plan, goal: &Goal, runner: Runner<'_>) -> Result<Shrunk, ShrinkError> {
    let keep_expectations = matches!(goal, Goal::Unmet(_));
    let unrolled = unrolled(draft, plan, keep_expectations, runner)?;
    unrolled.plan().map_err(|error| ShrinkError::Unwritable(error.message().to_owned()))?;
    let best = attempt(unrolled, goal, runner)?.ok_or(ShrinkError::Vanished)?;
    let mut search = Search { goal, runner, best };
    while search.remove_entries()? || search.refine()? {}
    let mut best = search.best;
    best.draft.sort_events();
    if !keep_expectations {
        best.draft.expect(best.result.findings.iter().map(|reported| &reported.finding));
    }
    Ok(best)
}
