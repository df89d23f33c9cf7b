//! `orphaned_binding`: a binding's owner or target is gone, or it is stuck deleting.

use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::GracePeriods;
use crate::fleet::{Binding, Cause, Change, DemandId, Finding, FindingKind, Records, TargetId, Time};
use crate::trace::Fact;

#[derive(Default)]
pub struct Orphans(GracePeriods<(DemandId, TargetId)>);

fn orphan(hub: &Records, demand: DemandId, target: TargetId) -> Option<(Cause, &Binding)> {
    let causes = hub.bindings_on(demand, target).iter().filter_map(|binding| {
        if hub.demand(demand).is_none_or(|owner| owner.incarnation != binding.owner) {
            Some((Cause::OwnerGone, binding))
        } else if hub.target(target).is_none() {
            Some((Cause::TargetGone, binding))
        } else {
            binding.is_deleting().then_some((Cause::StuckFinalizer, binding))
        }
    });
    causes.min_by_key(|(cause, _)| *cause)
}

impl Detector for Orphans {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let hub = context.truth.hub;
        let mut check = |demand: DemandId, target: TargetId| {
            self.0.set((demand, target), orphan(hub, demand, target).is_some(), context)
        };
        for fact in facts {
            let Fact::Write { change, .. } = fact else { continue };
            match change {
                Change::Binding { old, new, gone } if *gone || old.is_none() || new.is_deleting() => {
                    check(new.demand, new.target)
                }
                Change::Demand { new, gone: true, .. } => {
                    hub.bindings(new.id).iter().for_each(|it| check(new.id, it.target))
                }
                Change::Target { old, new, gone } if *gone || old.is_none() => {
                    hub.demands_on(new.id).for_each(|id| check(id, new.id))
                }
                _ => {}
            }
        }
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        self.0.follow_faults(context);
    }

    fn next_alarm(&self) -> Option<Time> {
        self.0.next_alarm()
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        let hub = context.truth.hub;
        self.0.advance(until, context, |(demand, target), since| {
            let (cause, binding) = orphan(hub, demand, target)?;
            let mut finding = Finding::new(FindingKind::OrphanedBinding, cause, hub.demand_name(demand), since);
            finding.detail.finalizer = binding.finalizers.iter().last().filter(|_| binding.is_deleting());
            Some(finding.on(hub.target_name(target)))
        });
    }

    fn finish(&mut self, _end: Time) -> Vec<Finding> {
        self.0.episodes.take()
    }
}
