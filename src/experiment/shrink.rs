//! From a failing run to the smallest scenario that still shows its finding, or its difference from another scheduler.

use rayon::prelude::*;

use super::{RunConfig, RunError, Runner};
use crate::fleet::{Finding, Records, Subject, Time};
use crate::results::{Failure, FindingStatus, Placements, RunResult};
use crate::scenario::{self, Action, ChaosEvent, Draft, Plan, Simplification};
use crate::trace::Fact;
use crate::world::Focus;

/// What a smaller scenario has to keep.
#[derive(Clone, Debug)]
pub enum Goal {
    /// With `--versus`, on this side only.
    Finding(Box<Finding>),
    /// An expectation that only the other side of `--versus` meets.
    Unmet(Failure),
    /// Any demand that ends otherwise than on the other side.
    Placement(Placements),
}

impl Goal {
    /// The goal as `result` shows it, if it does.
    fn shown_by(&self, result: &RunResult) -> Option<Self> {
        match self {
            Self::Finding(goal) => {
                let own = result.findings.iter().filter(|it| match result.versus {
                    Some(_) => it.status == FindingStatus::Surprise,
                    None => it.status != FindingStatus::AlreadySo,
                });
                own.map(|it| &it.finding)
                    .find(|it| is_same_failure(it, goal))
                    .map(|it| Self::Finding(Box::new(it.clone())))
            }
            Self::Unmet(goal) => result.failures.iter().find(|it| it.check == goal.check).cloned().map(Self::Unmet),
            Self::Placement(_) => result.versus.as_ref()?.placements.first().cloned().map(Self::Placement),
        }
    }
}

pub struct Shrunk {
    pub draft: Draft,
    pub plan: Plan,
    pub result: RunResult,
    pub shown: Goal,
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

/// The same failure: of that kind and cause, and still avoidable if it was.
fn is_same_failure(finding: &Finding, goal: &Finding) -> bool {
    (finding.kind, finding.cause) == (goal.kind, goal.cause) && (finding.avoidable || !goal.avoidable)
}

fn attempt(draft: Draft, goal: &Goal, runner: Runner<'_>) -> Result<Option<Shrunk>, RunError> {
    let Ok(plan) = draft.plan() else { return Ok(None) };
    let result = match runner(RunConfig { summary_only: true, ..RunConfig::new(&plan) }) {
        Err(RunError::Panic(_) | RunError::TooLarge { .. }) => return Ok(None),
        other => other?,
    };
    Ok(goal.shown_by(&result).map(|shown| Shrunk { draft, plan, result, shown }))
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

pub fn shrink(draft: Draft, plan: &Plan, goal: &Goal, runner: Runner<'_>) -> Result<Shrunk, ShrinkError> {
    let (chaos_events, end) = chaos_events(plan, runner)?;
    let keep_expectations = matches!(goal, Goal::Unmet(_));
    let unrolled = scenario::unroll(draft, plan, &chaos_events, end, keep_expectations);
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
