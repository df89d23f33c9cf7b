//! `leak`: a copy runs with no binding, or a cluster made on demand serves no request.

use strum::VariantArray;

use super::removal::Obstacle;
use crate::checks::grace::LastingState;
use crate::fleet::{Cause, Change, DemandId, Finding, FindingKind, Origin, TargetId, Time};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leak {
    Copy(DemandId, TargetId, Obstacle),
    Cluster(TargetId),
}

impl LastingState for Leak {
    fn holds(self, truth @ Truth { hub, members, .. }: Truth<'_>) -> bool {
        match self {
            Self::Copy(demand, target, obstacle) if members.get(target).has_left => {
                obstacle == Obstacle::None && members.counts(demand, target).running > 0
            }
            Self::Copy(demand, target, obstacle) => {
                hub.bindings_on(demand, target).is_empty()
                    && obstacle == Obstacle::find(demand, target, truth)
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

    fn is_suspended(self, truth: Truth<'_>) -> bool {
        let Self::Copy(demand, target, Obstacle::None) = self else { return false };
        Obstacle::VARIANTS.iter().any(|it| Self::Copy(demand, target, *it).holds(truth))
    }

    fn can_be_avoided(self, truth: Truth<'_>) -> bool {
        !matches!(self, Self::Copy(_, target, obstacle) if truth.members.get(target).has_left || obstacle != Obstacle::None)
    }

    fn affected_by(fact: &Fact, truth: Truth<'_>, mut check: impl FnMut(Self)) {
        let obstacles = if truth.members.has_misbehaved { Obstacle::VARIANTS } else { &[Obstacle::None] };
        let copy = |demand: DemandId, target: TargetId| obstacles.iter().map(move |it| Self::Copy(demand, target, *it));
        let changed = match fact {
            Fact::Replicas { demand, target, before, after, .. } if (before.running > 0) != (after.running > 0) => {
                return copy(*demand, *target).for_each(check);
            }
            Fact::Write { change: Change::Binding { old, new, gone }, .. }
                if *gone || old.is_none_or(|old| old.is_live() != new.is_live()) =>
            {
                return copy(new.demand, new.target).chain([Self::Cluster(new.target)]).for_each(check);
            }
            Fact::Write { change: Change::Target { old, new, gone }, .. }
                if *gone || old.as_ref().is_none_or(|old| old.deleted_at != new.deleted_at) =>
            {
                new.id
            }
            Fact::Member { target, .. } => *target,
            _ => return,
        };
        check(Self::Cluster(changed));
        truth.members.get(changed).copies().flat_map(|demand| copy(demand, changed)).for_each(check);
    }

    fn finding(self, since: Time, Truth { hub, members, .. }: Truth<'_>) -> Option<Finding> {
        let (cause, subject, target, have) = match self {
            Self::Copy(demand, target, _) => {
                (Cause::UnboundCopy, hub.demand_name(demand), target, Some(members.counts(demand, target).running))
            }
            Self::Cluster(target) => (Cause::UnusedCluster, hub.target_name(target), target, None),
        };
        let mut finding = Finding::new(FindingKind::Leak, cause, subject, since).on(hub.target_name(target));
        finding.detail.have = have;
        finding.detail.has_left = members.get(target).has_left;
        finding.detail.delete_refused = matches!(self, Self::Copy(.., Obstacle::Refusal));
        Some(finding)
    }
}
