//! Where a replica could really run, by the members' own state. It shares `Policy`'s predicates with the schedulers.

use crate::fleet::{Demand, DemandKind, Mode, Replicas, Target, TargetId};
use crate::trace::Counts;
use crate::world::Truth;

/// The demand's replicas on the target. Those of an earlier demand of that name do not count.
pub fn replicas_on(truth: Truth<'_>, demand: &Demand, target: TargetId) -> Counts {
    let copy = truth.members.copy(demand.id, target).filter(|copy| copy.owner == demand.incarnation);
    copy.map(|copy| copy.counts).unwrap_or_default()
}

/// Whether the target is healthy and open to new replicas of the demand, room aside.
pub fn is_eligible(truth: Truth<'_>, demand: &Demand, target: &Target) -> bool {
    let member = truth.members.get(target.id);
    member.is_reachable()
        && !target.is_terminating()
        && !target.spec.cordoned
        && demand.policy.admits(target)
        && demand.policy.has_affinity(|term| term.matches_with_reports(target))
        && member.condition.apis.serve(&demand.policy.apis)
}

/// How many more replicas the demand's own limits allow on the target.
pub fn allowed_more(truth: Truth<'_>, demand: &Demand, target: TargetId) -> Replicas {
    let limit = match demand.policy.mode {
        Mode::Divide => demand.policy.max_assigned(target),
        Mode::Duplicate => demand.replicas,
    };
    limit - replicas_on(truth, demand, target).admitted()
}

/// Whether the demand may use the target without exceeding its number of clusters.
pub fn has_slot(truth: Truth<'_>, demand: &Demand, target: TargetId) -> bool {
    let hosts_copy = |id: TargetId| replicas_on(truth, demand, id).admitted() > 0;
    demand.clusters.is_none_or(|slots| match hosts_copy(target) {
        true => truth.hub.placement(demand).filter(|binding| hosts_copy(binding.target)).count() <= slots as usize,
        false => clusters_in_use(truth, demand) < slots as usize,
    })
}

fn clusters_in_use(truth: Truth<'_>, demand: &Demand) -> usize {
    let copies = truth.members.copies(demand.id).iter();
    copies.filter(|copy| copy.owner == demand.incarnation && copy.counts.admitted() > 0).count()
}

/// Whether a missing replica fits there, moving nothing else. One that is starting there evidently does.
pub fn fits_on(truth: Truth<'_>, demand: &Demand, id: TargetId) -> bool {
    let (own, room) = (replicas_on(truth, demand, id), truth.members.room(demand.id, id));
    let needs_whole_copy = || demand.goes_everywhere() && own.total() == 0 && clusters_in_use(truth, demand) > 0;
    let one_more = || {
        room > 0
            && allowed_more(truth, demand, id) > 0
            && (room >= demand.replicas || !needs_whole_copy())
            && has_slot(truth, demand, id)
    };
    (own.starting > 0 || one_more()) && truth.hub.target(id).is_some_and(|target| is_eligible(truth, demand, target))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    On(TargetId),
    /// A cluster can always be made for a request.
    OnDemand,
}

pub fn find(truth: Truth<'_>, demand: &Demand) -> Option<Fit> {
    if demand.kind() == DemandKind::Request {
        // While its machine is being made, nobody can know that it will come up unreachable.
        let will_be_unreachable = |target: TargetId| {
            let member = truth.members.get(target);
            !member.exists() && (member.condition.crashed || member.condition.partitioned)
        };
        return (!truth.hub.placement(demand).any(|binding| will_be_unreachable(binding.target)))
            .then_some(Fit::OnDemand);
    }
    let clusters_in_use = truth.members.copies(demand.id).iter().map(|copy| copy.target);
    // If all began at the first target, they would all have to search again each time that it filled.
    let (before, from) = truth.hub.target_ids().split_at(usize::from(demand.id) % truth.hub.target_ids().len().max(1));
    clusters_in_use.chain(from.iter().chain(before).copied()).find(|id| fits_on(truth, demand, *id)).map(Fit::On)
}
