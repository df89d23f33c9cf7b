//! `leak`: a copy runs with no binding, or a cluster made on demand serves no request.

use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::GracePeriods;
use crate::fleet::{Cause, Change, DemandId, Finding, FindingKind, Origin, TargetId, Time};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Leak {
    Copy(DemandId, TargetId),
    Cluster(TargetId),
}

#[derive(Default)]
pub struct Leaks(GracePeriods<Leak>);

impl Leak {
    fn holds(self, Truth { hub, members, .. }: Truth<'_>) -> bool {
        match self {
            Self::Copy(demand, target) => {
                hub.bindings_on(demand, target).is_empty()
                    && members.counts(demand, target).running > 0
                    && members.get(target).is_reachable()
                    && hub.target(target).is_some_and(|record| !record.is_terminating())
            }
            Self::Cluster(target) => {
                hub.origin(target) == Origin::OnDemand
                    && hub
                        .target(target)
                        .map_or_else(|| members.machines().contains(&target), |it| !it.is_terminating())
                    && !hub
                        .live_bindings_on(target)
                        .any(|it| hub.demand(it.demand).is_some_and(|request| it.serves(request)))
            }
        }
    }
}

impl Detector for Leaks {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let truth = context.truth;
        let mut check = |leak: Leak| self.0.set(leak, leak.holds(truth), context);
        for fact in facts {
            let changed = match fact {
                Fact::Replicas { demand, target, before, after, .. } if (before.running > 0) != (after.running > 0) => {
                    check(Leak::Copy(*demand, *target));
                    continue;
                }
                Fact::Write { change: Change::Binding { old, new, gone }, .. }
                    if *gone || old.is_none_or(|old| old.is_live() != new.is_live()) =>
                {
                    [Leak::Copy(new.demand, new.target), Leak::Cluster(new.target)].into_iter().for_each(&mut check);
                    continue;
                }
                Fact::Write { change: Change::Target { old, new, gone }, .. }
                    if *gone || old.as_ref().is_none_or(|old| old.deleted_at != new.deleted_at) =>
                {
                    new.id
                }
                Fact::Member { target, .. } => *target,
                _ => continue,
            };
            check(Leak::Cluster(changed));
            truth.members.get(changed).copies().for_each(|demand| check(Leak::Copy(demand, changed)));
        }
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        self.0.follow_faults(context);
    }

    fn next_alarm(&self) -> Option<Time> {
        self.0.next_alarm()
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        let Truth { hub, members, .. } = context.truth;
        self.0.advance(until, context, |leak, since| {
            let (cause, subject, target, have) = match leak {
                Leak::Copy(demand, target) => {
                    (Cause::UnboundCopy, hub.demand_name(demand), target, Some(members.counts(demand, target).running))
                }
                Leak::Cluster(target) => (Cause::UnusedCluster, hub.target_name(target), target, None),
            };
            let mut finding = Finding::new(FindingKind::Leak, cause, subject, since).on(hub.target_name(target));
            finding.detail.have = have;
            Some(finding)
        });
    }

    fn finish(&mut self, _end: Time) -> Vec<Finding> {
        self.0.episodes.take()
    }
}
