//! Whether a change to a target is any reason for a demand to move.

use std::sync::Arc;

use crate::checks::reading::eligibility;
use crate::fleet::{Change, Policy, Records, Target, TargetId, Verb};
use crate::trace::Fact;

#[derive(Clone)]
pub enum FleetChange {
    /// Its labels, taints or cordon.
    Spec {
        old: Arc<Target>,
        new: Arc<Target>,
    },
    Other(TargetId),
}

fn is_open(policy: &Policy, target: &Target) -> bool {
    eligibility::may_come(policy, target) && !target.spec.cordoned
}

impl FleetChange {
    /// Absent for an action on a spec, since the write that follows it tells more.
    pub fn told_by(fact: &Fact, target: TargetId) -> Option<Self> {
        use Verb::{Cordon, Drain, Label, Taint, Uncordon, Untaint};
        match fact {
            Fact::Action { verb: Cordon | Uncordon | Drain | Label | Taint | Untaint, .. } => None,
            Fact::Write { change: Change::Target { old: Some(old), new, .. }, .. } if old.spec != new.spec => {
                Some(Self::Spec { old: Arc::clone(old), new: Arc::clone(new) })
            }
            _ => Some(Self::Other(target)),
        }
    }

    /// For a demand that is on the target.
    pub fn concerns_tenant(&self, policy: &Policy) -> bool {
        let Self::Spec { old, new } = self else { return true };
        let standing = |it: &Target| {
            (eligibility::may_stay(policy, it), is_open(policy, it), it.spec.draining.then_some(it.spec.drain_began))
        };
        let ranks_by_labels =
            !policy.prefer.is_empty() || !policy.spread.is_empty() || policy.rules.alternatives.is_some();
        standing(old) != standing(new) || (ranks_by_labels && old.spec.labels != new.spec.labels)
    }

    /// For any demand: whether it could have used the target, before the change or after.
    pub fn concerns(&self, policy: &Policy, hub: &Records) -> bool {
        match self {
            Self::Spec { old, new } => (is_open(policy, old) || is_open(policy, new)) && self.concerns_tenant(policy),
            Self::Other(id) => hub.target(*id).is_none_or(|it| is_open(policy, it)),
        }
    }
}
