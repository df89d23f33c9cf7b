//! Finds the few unused targets that can matter to a decision, without building a candidate for each of the others.

use super::candidate::Candidate;
use crate::fleet::{Columns, Demand, Records, TargetId};

/// How many of the best unused targets are enough. Absent if a lesser one could be chosen for some other reason.
fn length(demand: &Demand) -> Option<usize> {
    let policy = &demand.policy;
    // As many to fill the open slots, and as many again to swap in.
    demand
        .clusters
        .filter(|_| policy.spread.is_empty() && policy.weights.is_empty() && policy.max.is_empty())
        .map(|slots| 2 * slots as usize)
}

/// Adds a candidate for each unused target, unless enough better ones have room for the whole demand.
pub fn add_unused(
    view: &Records,
    demand: &Demand,
    unused: impl Iterator<Item = TargetId>,
    candidates: &mut Vec<Candidate>,
) {
    let candidate = |id: TargetId| Some(Candidate::unused(view, demand, view.target(id)?));
    let Some(length) = length(demand).filter(|length| (1..view.target_ids().len() / 4).contains(length)) else {
        return candidates.extend(unused.filter_map(candidate));
    };
    let (first, mut best) = (candidates.len(), Vec::<Candidate>::with_capacity(length + 1));
    let mut needed: Columns = Columns::default().map(|_| i64::MIN);
    for id in unused {
        // `has_free` counts the demand's own replicas as used, so never skip a target where it has a binding.
        let is_beaten =
            !view.has_free(id, &needed) && view.bindings(demand.id).iter().all(|binding| binding.target != id);
        let Some(candidate) = (!is_beaten).then(|| candidate(id)).flatten() else { continue };
        if candidate.lacks_room {
            candidates.push(candidate);
            continue;
        }
        let position = best.partition_point(|other| other.preference() < candidate.preference());
        if position < length {
            best.insert(position, candidate);
            best.truncate(length);
            if let Some(worst) = best.get(length - 1) {
                needed = view.request(demand.id).times(worst.free);
            }
        }
    }
    candidates.append(&mut best);
    // Bindings are made in this order, which must not show whether there was a shortlist.
    candidates[first..].sort_unstable_by_key(|candidate| candidate.target);
}
