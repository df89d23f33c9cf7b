//! Puts a failing run into the groups of its root causes, and finds a smallest story for a group.

use std::collections::BTreeSet;

use super::group_ids::{self, GroupIds};
use super::shrink::{self, ShrinkError};
use super::{Goal, RunConfig, RunError, Runner, roots};
use crate::results::{FailureGroup, RunResult};
use crate::scenario::{Draft, Plan};

/// One run of a sweep. The plan has its seed.
pub struct FailingRun<'a> {
    pub draft: &'a Draft,
    pub plan: Plan,
    pub runner: Runner<'a>,
}

/// The groups that a run is in.
#[derive(Default)]
pub struct Grouping {
    pub goals: Vec<Goal>,
    /// What starts no group, and yet could be another bug that a group hides. A baseline has to know these too.
    pub followers: BTreeSet<String>,
}

impl FailingRun<'_> {
    /// Expectations start a group only if no finding can be behind them.
    pub fn group(&self, result: &RunResult) -> Result<Grouping, RunError> {
        let roots = roots::roots(result);
        if roots.is_empty() {
            return Ok(Grouping { goals: Goal::others(result).collect(), ..Grouping::default() });
        }
        let mut written_out: Option<Plan> = None;
        if !self.plan.chaos.is_empty() && roots.iter().any(|it| group_ids::needs_trials(it)) {
            written_out = shrink::unrolled(self.draft.clone(), &self.plan, false, self.runner)?.plan().ok();
        }
        let Grouping { mut goals, mut followers } = Grouping::default();
        let mut ids = GroupIds::new(written_out.as_ref().unwrap_or(&self.plan), self.runner);
        for finding in roots {
            let (id, symptom) = ids.with_symptom(finding)?;
            followers.extend(symptom);
            if goals.iter().all(|known| known.id() != id) {
                goals.push(Goal::Grouped { finding: Box::new(finding.clone()), id, is_root: true });
            }
        }
        let is_own = |goal: &Goal| !matches!(goal, Goal::Unmet(failure) if failure.is_about_findings());
        followers.extend(Goal::others(result).filter(is_own).map(|it| it.id()));
        followers.extend(roots::late_followers(result).into_iter().map(|it| format!("{}.{}", it.kind, it.cause)));
        followers.retain(|id| goals.iter().all(|goal| goal.id() != *id));
        Ok(Grouping { goals, followers })
    }

    /// The group with that id, and this run shrunk as its story, if that can be done. `advice` says how to run it.
    pub fn example(&self, id: &str, strict: bool, advice: &str) -> Result<Option<FailureGroup>, RunError> {
        let mut result = (self.runner)(RunConfig { summary_only: true, ..RunConfig::new(&self.plan) })?;
        if strict {
            result.fail_on_warnings();
        }
        let Some(goal) = self.group(&result)?.goals.into_iter().find(|it| it.id() == id) else { return Ok(None) };
        // Without its expectations, the story may have an earlier surprise that this one seems to follow from.
        let looser = match goal.clone() {
            Goal::Grouped { finding, id, .. } => Some(Goal::Grouped { finding, id, is_root: false }),
            _ => None,
        };
        for attempt in [&goal].into_iter().chain(&looser) {
            match shrink::shrink(self.draft.clone(), &self.plan, attempt, self.runner) {
                Ok(small) => {
                    let group = FailureGroup { id: id.to_owned(), ..small.shown.group(&self.plan) };
                    return Ok(Some(FailureGroup { story: Some(small.into_toml(&self.plan, advice)), ..group }));
                }
                Err(ShrinkError::Broke(error)) => return Err(error),
                Err(ShrinkError::Unwritable(_) | ShrinkError::Vanished) => {}
            }
        }
        Ok(Some(goal.group(&self.plan)))
    }
}
