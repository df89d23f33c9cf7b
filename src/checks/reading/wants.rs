//! How many replicas a demand wants, may have and has.

use std::cmp::Reverse;

use super::eligibility::{self, Alternative};
use crate::fleet::{Binding, Demand, Mode, Replicas, Target, TargetId, Tenancy, UNBOUNDED};
use crate::trace::Counts;
use crate::world::{MemberCopy, Truth};

/// Whether it wants a copy on every cluster that qualifies.
pub fn is_everywhere(demand: &Demand) -> bool {
    matches!((demand.policy.mode, demand.clusters), (Mode::Duplicate, None))
}

/// In all. One that wants a copy everywhere wants at least one.
pub fn total(demand: &Demand) -> Replicas {
    let clusters = Replicas::from(demand.clusters.unwrap_or(1));
    demand.replicas * if demand.policy.mode == Mode::Duplicate { clusters } else { clusters.min(1) }
}

/// How many of that many replicas on one target count towards the total.
pub fn counted(demand: &Demand, replicas: Replicas) -> Replicas {
    if demand.policy.mode == Mode::Duplicate { replicas.min(demand.replicas) } else { replicas }
}

pub fn max_clusters(demand: &Demand) -> usize {
    demand.clusters.filter(|_| !demand.policy.rules.ignores_clusters).map_or(usize::MAX, |count| count as usize)
}

/// The most that may run on the target.
pub fn max_on(demand: &Demand, target: TargetId) -> Replicas {
    match demand.policy.mode {
        Mode::Duplicate => demand.replicas,
        Mode::Divide => demand.policy.max.get(target).filter(|_| !demand.policy.rules.ignores_max).unwrap_or(UNBOUNDED),
    }
}

/// The most that the target may be raised to. Among weighted clusters, one without weight gets only its `min`.
pub fn max_raised_to(demand: &Demand, target: TargetId) -> Replicas {
    let policy = &demand.policy;
    let has_weight =
        policy.mode == Mode::Duplicate || policy.weights.is_empty() || policy.weights.get(target) > Some(0);
    max_on(demand, target).min(if has_weight { UNBOUNDED } else { policy.min.get(target).unwrap_or(0) })
}

/// How many requests may share a cluster that serves this one.
pub fn tenants(demand: &Demand) -> Option<usize> {
    match demand.policy.purpose.as_ref()?.tenancy {
        Tenancy::Exclusive => Some(1),
        Tenancy::Limited(count) => Some(count as usize),
        Tenancy::Unlimited => None,
    }
}

/// What the scheduler assigned to the binding, whether or not a rollout has let that through.
pub fn assigned(binding: &Binding, demand: &Demand) -> Replicas {
    binding.replicas.unwrap_or(demand.replicas).max(0)
}

/// The demand's replicas on the target. Those of an earlier demand of that name do not count.
pub fn replicas_on(truth: Truth<'_>, demand: &Demand, target: TargetId) -> Counts {
    copy_on(truth, demand, target).map(MemberCopy::as_assigned).unwrap_or_default()
}

/// Its copy on the target.
pub fn copy_on<'a>(truth: Truth<'a>, demand: &Demand, target: TargetId) -> Option<&'a MemberCopy> {
    truth.members.copy(demand.id, target).filter(|copy| copy.owner == demand.incarnation)
}

/// Its copies on targets that the hub has a record of.
pub fn copies<'a>(truth: Truth<'a>, demand: &'a Demand) -> impl Iterator<Item = (&'a Target, Counts)> + Clone {
    let own = truth.members.copies(demand.id).iter().filter(|copy| copy.owner == demand.incarnation);
    own.filter_map(move |copy| Some((&**truth.hub.target(copy.target)?, copy.as_assigned())))
}

/// The alternative in which most of its replicas run, on reachable members first. Absent if none runs in any.
pub fn alternative_in_use<'a>(truth: Truth<'a>, demand: &'a Demand) -> Option<Alternative<'a>> {
    if demand.policy.rules.alternatives.is_none() {
        return Some(None);
    }
    let usage = |alternative: Alternative<'a>| {
        let inside = copies(truth, demand).filter(|(target, _)| eligibility::is_in(alternative, target));
        inside.fold((0, 0), |(reachable, all): (Replicas, Replicas), (target, counts)| {
            let is_reachable = truth.members.get(target.id).is_reachable();
            (reachable + if is_reachable { counts.admitted() } else { 0 }, all + counts.admitted())
        })
    };
    let used = eligibility::alternatives(&demand.policy).map(|it| (usage(it), it)).filter(|((_, all), _)| *all > 0);
    used.min_by_key(|(usage, _)| Reverse(*usage)).map(|(_, alternative)| alternative)
}
