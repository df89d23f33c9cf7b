//! `orphaned_binding`: a binding's owner or target is gone, or it is stuck deleting.

use strum::VariantArray;

use super::removal::Obstacle;
use crate::checks::grace::LastingState;
use crate::fleet::{Binding, Cause, Change, DemandId, Finalizer, Finding, FindingKind, TargetId, Time};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Orphan {
    demand: DemandId,
    target: TargetId,
    obstacle: Obstacle,
}

impl Orphan {
    fn cause<'a>(self, truth: Truth<'a>) -> Option<(Cause, &'a Binding)> {
        let (hub, Self { demand, target, .. }) = (truth.hub, self);
        let causes = hub.bindings_on(demand, target).iter().filter_map(|binding| {
            let waits =
                binding.is_deleting() && binding.finalizers.has(Finalizer::Sync) && hub.target(target).is_some();
            // A hub that sees a member as unready can let go of its bindings, whether or not that is so.
            let obstacle = match waits.then(|| Obstacle::find(demand, target, truth)) {
                Some(Obstacle::Misreport) if truth.members.get(target).is_reachable() => Obstacle::None,
                obstacle => obstacle.unwrap_or(Obstacle::None),
            };
            if obstacle != self.obstacle {
                None
            } else if obstacle == Obstacle::Refusal {
                Some((Cause::DeleteRefused, binding))
            } else if hub.demand(demand).is_none_or(|owner| owner.incarnation != binding.owner) {
                Some((Cause::OwnerGone, binding))
            } else if hub.target(target).is_none() {
                Some((Cause::TargetGone, binding))
            } else {
                binding.is_deleting().then_some((Cause::StuckFinalizer, binding))
            }
        });
        causes.min_by_key(|(cause, _)| *cause)
    }
}

impl LastingState for Orphan {
    fn affected_by(fact: &Fact, Truth { hub, members, .. }: Truth<'_>, mut check: impl FnMut(Self)) {
        let mut check = |demand: DemandId, target: TargetId| {
            let obstacles = if members.has_misbehaved { Obstacle::VARIANTS } else { &[Obstacle::None] };
            obstacles.iter().for_each(|&obstacle| check(Self { demand, target, obstacle }));
        };
        match fact {
            Fact::Member { target, .. } if members.has_misbehaved => {
                hub.demands_on(*target).for_each(|demand| check(demand, *target))
            }
            Fact::Write { change, .. } => match change {
                Change::Binding { old, new, gone } if *gone || old.is_none() || new.is_deleting() => {
                    check(new.demand, new.target)
                }
                Change::Demand { new, gone: true, .. } => {
                    hub.bindings(new.id).iter().for_each(|it| check(new.id, it.target))
                }
                Change::Target { old, new, gone } if *gone || old.is_none() => {
                    hub.demands_on(new.id).for_each(|demand| check(demand, new.id))
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn holds(self, truth: Truth<'_>) -> bool {
        self.cause(truth).is_some()
    }

    fn is_suspended(self, truth: Truth<'_>) -> bool {
        self.obstacle == Obstacle::None
            && Obstacle::VARIANTS.iter().any(|&obstacle| Self { obstacle, ..self }.holds(truth))
    }

    fn can_be_avoided(self, _truth: Truth<'_>) -> bool {
        self.obstacle == Obstacle::None
    }

    fn finding(self, since: Time, truth: Truth<'_>) -> Option<Finding> {
        let (hub, (cause, binding)) = (truth.hub, self.cause(truth)?);
        let mut finding = Finding::new(FindingKind::OrphanedBinding, cause, hub.demand_name(self.demand), since);
        finding.detail.finalizer = binding.finalizers.iter().last().filter(|_| binding.is_deleting());
        Some(finding.on(hub.target_name(self.target)))
    }
}
