//! One thing that is wrong with a run, which a smaller or simpler scenario has to keep.

use super::group_ids::GroupIds;
use super::{RunError, Runner, roots};
use crate::fleet::Finding;
use crate::report::{sentence, versus};
use crate::results::{Failure, FailureGroup, FindingStatus, Placements, RunResult};
use crate::scenario::Plan;

#[derive(Clone, Debug)]
pub enum Goal {
    /// With `--versus`, on this side only.
    Finding(Box<Finding>),
    /// A finding of the group with that id, which follows from no other if `is_root`.
    Grouped { finding: Box<Finding>, id: String, is_root: bool },
    /// An expectation. With `--versus`, one that only the other side meets.
    Unmet(Failure),
    /// Any demand that ends otherwise than on the other side.
    Placement(Placements),
}

/// Of that kind and cause, and still avoidable if it was.
fn is_same_failure(finding: &Finding, goal: &Finding) -> bool {
    (finding.kind, finding.cause) == (goal.kind, goal.cause) && (finding.avoidable || !goal.avoidable)
}

impl Goal {
    /// What fails the run, beside its surprises.
    pub fn others(result: &RunResult) -> impl Iterator<Item = Self> {
        result.failures.iter().filter_map(|failure| match &*failure.check {
            Failure::VERSUS => None,
            Failure::SAME => result.versus.as_ref()?.placements.first().cloned().map(Self::Placement),
            _ => Some(Self::Unmet(failure.clone())),
        })
    }

    /// The goal as a run of the plan shows it, if it does.
    pub fn shown_by(&self, plan: &Plan, result: &RunResult, runner: Runner<'_>) -> Result<Option<Self>, RunError> {
        let own = result.findings.iter().filter(|it| match result.versus {
            Some(_) => it.status == FindingStatus::Surprise,
            None => it.status != FindingStatus::AlreadySo,
        });
        let mut own = own.map(|it| &it.finding);
        Ok(match self {
            Self::Finding(goal) => {
                own.find(|it| is_same_failure(it, goal)).map(|it| Self::Finding(Box::new(it.clone())))
            }
            Self::Grouped { finding: goal, id, is_root } => {
                let candidates: Vec<&Finding> = if *is_root { roots::roots(result) } else { own.collect() };
                let mut ids = GroupIds::new(plan, runner);
                for finding in candidates.into_iter().filter(|it| it.cause == goal.cause) {
                    if ids.of(finding)? == *id {
                        return Ok(Some(Self::Finding(Box::new(finding.clone()))));
                    }
                }
                None
            }
            Self::Unmet(goal) => result.failures.iter().find(|it| it.check == goal.check).cloned().map(Self::Unmet),
            Self::Placement(_) => {
                result.versus.iter().flat_map(|it| &it.placements).next().cloned().map(Self::Placement)
            }
        })
    }

    pub fn finding(&self) -> Option<&Finding> {
        match self {
            Self::Finding(finding) | Self::Grouped { finding, .. } => Some(finding),
            Self::Unmet(_) | Self::Placement(_) => None,
        }
    }

    pub fn id(&self) -> String {
        match self {
            Self::Finding(it) => format!("{}.{}{}", it.kind, it.cause, if it.avoidable { "" } else { ".unavoidable" }),
            Self::Grouped { id, .. } => id.clone(),
            Self::Unmet(failure) => format!("unmet.{}", failure.check),
            Self::Placement(_) => "other_placement".to_owned(),
        }
    }

    pub fn sentence(&self) -> String {
        match self {
            Self::Finding(finding) | Self::Grouped { finding, .. } => sentence(finding),
            Self::Unmet(failure) => failure.to_string(),
            Self::Placement(placements) => versus::placements(placements),
        }
    }

    /// A group that this stands for, with no runs and no story yet.
    pub fn group(&self, plan: &Plan) -> FailureGroup {
        FailureGroup {
            kind: self.finding().map(|it| it.kind),
            cause: self.finding().map(|it| it.cause),
            seed: plan.seed,
            id: self.id(),
            sentence: self.sentence(),
            scenario: plan.name.clone(),
            variant: plan.variant.clone(),
            ..FailureGroup::default()
        }
    }
}
