//! `orphaned_binding`: a binding's owner or target is gone, or it is stuck deleting.

use crate::checks::grace::LastingState;
use crate::fleet::{Binding, Cause, Change, DemandId, Finding, FindingKind, Records, TargetId, Time};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Orphan {
    demand: DemandId,
    target: TargetId,
}

impl Orphan {
    fn cause(self, hub: &Records) -> Option<(Cause, &Binding)> {
        let causes = hub.bindings_on(self.demand, self.target).iter().filter_map(|binding| {
            if hub.demand(self.demand).is_none_or(|owner| owner.incarnation != binding.owner) {
                Some((Cause::OwnerGone, binding))
            } else if hub.target(self.target).is_none() {
                Some((Cause::TargetGone, binding))
            } else {
                binding.is_deleting().then_some((Cause::StuckFinalizer, binding))
            }
        });
        causes.min_by_key(|(cause, _)| *cause)
    }
}

impl LastingState for Orphan {
    fn affected_by(fact: &Fact, Truth { hub, .. }: Truth<'_>, mut check: impl FnMut(Self)) {
        let Fact::Write { change, .. } = fact else { return };
        match change {
            Change::Binding { old, new, gone } if *gone || old.is_none() || new.is_deleting() => {
                check(Self { demand: new.demand, target: new.target })
            }
            Change::Demand { new, gone: true, .. } => {
                hub.bindings(new.id).iter().for_each(|it| check(Self { demand: new.id, target: it.target }))
            }
            Change::Target { old, new, gone } if *gone || old.is_none() => {
                hub.demands_on(new.id).for_each(|demand| check(Self { demand, target: new.id }))
            }
            _ => {}
        }
    }

    fn holds(self, truth: Truth<'_>) -> bool {
        self.cause(truth.hub).is_some()
    }

    fn finding(self, since: Time, Truth { hub, .. }: Truth<'_>) -> Option<Finding> {
        let (cause, binding) = self.cause(hub)?;
        let mut finding = Finding::new(FindingKind::OrphanedBinding, cause, hub.demand_name(self.demand), since);
        finding.detail.finalizer = binding.finalizers.iter().last().filter(|_| binding.is_deleting());
        Some(finding.on(hub.target_name(self.target)))
    }
}
