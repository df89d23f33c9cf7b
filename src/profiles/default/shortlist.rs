//! Finds the few unused targets that can matter to a decision, without building a candidate for each of the others.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::candidate::{Candidate, Preference};
use super::choose;
use crate::fleet::{
    Binding, Columns, Demand, Mode, Records, Replicas, ResourceId, ResourceRequests, TargetId, UNBOUNDED, visits,
};

/// How many of the best unused targets are enough. Absent if a lesser one could be chosen for some other reason.
fn length(view: &Records, demand: &Demand, candidates: &[Candidate]) -> Option<usize> {
    let policy = &demand.policy;
    let is_even = policy.spread.is_empty() && policy.weights.is_empty() && policy.max.is_empty();
    let (slots, open) = (demand.clusters.filter(|_| is_even)? as usize, choose::open_slots(demand, candidates));
    // Each has room for all of a divided demand, so none is swapped in later. An evicted one may be allowed less.
    let only_fills =
        policy.mode == Mode::Divide && open > 0 && !view.bindings(demand.id).iter().any(Binding::is_evicted);
    // Otherwise as many to fill the slots, and as many again to swap in.
    Some(if only_fills { open } else { 2 * slots })
}

/// What one replica takes of the resources that [`Records::free`] has for every target.
struct Needs {
    each: Columns,
    /// Whether it takes no other.
    is_complete: bool,
}

impl Needs {
    fn new(request: &ResourceRequests) -> Self {
        Self {
            each: std::array::from_fn(|column| request.get(ResourceId(column as u8)).unwrap_or_default().as_millis()),
            is_complete: request.iter().all(|(it, _)| usize::from(it.0) < ResourceId::BUILT_IN.len()),
        }
    }

    /// Of a resource that they do not take, any amount will do.
    fn times(&self, replicas: Replicas) -> Columns {
        self.each.map(|each| if each > 0 { each.saturating_mul(replicas) } else { i64::MIN })
    }

    /// How many fit on a target where the demand holds no room. Absent if it takes the target's record to rank it.
    fn room(&self, free: &Columns) -> Option<Replicas> {
        let limited = free.iter().zip(self.each).filter(|(free, each)| *each > 0 && **free < i64::MAX);
        limited.map(|(free, each)| (*free).max(0) / each).min().filter(|room| self.is_complete && *room < UNBOUNDED)
    }
}

/// What a target needs to beat the worst of a full shortlist, in figures that need no look at its record.
struct Bar {
    to_match: Columns,
    /// Absent if a target that matches has to be looked at.
    to_exceed: Option<Columns>,
    /// Whether the bar is unlimited room, which no target can exceed.
    is_unbounded: bool,
    tie_break: (Replicas, u32),
}

impl Bar {
    fn new(needs: &Needs, worst: &Entry) -> Self {
        let (Reverse(free), other_replicas, rank) = worst.preference;
        Self {
            to_match: needs.times(free),
            to_exceed: (needs.is_complete && free == worst.room).then(|| needs.times(free + 1)),
            is_unbounded: free == UNBOUNDED,
            tie_break: (other_replicas, rank),
        }
    }

    fn stops(&self, view: &Records, id: TargetId) -> bool {
        let loses_tie = |more: &Columns| {
            (view.assigned_replicas(id), view.rank(id)) > self.tie_break
                && (self.is_unbounded || !view.has_free(id, more))
        };
        !view.has_free(id, &self.to_match) || self.to_exceed.as_ref().is_some_and(loses_tie)
    }
}

#[derive(Clone, Copy)]
struct Entry {
    preference: Preference,
    room: Replicas,
    target: TargetId,
}

/// Adds a candidate for each admitted target that `is_unused`, unless enough better ones have room for the whole demand.
pub fn add_unused(
    view: &Records,
    demand: &Demand,
    admitted: impl Iterator<Item = TargetId>,
    mut is_unused: impl FnMut(TargetId) -> bool,
    candidates: &mut Vec<Candidate>,
) {
    let candidate = |id: TargetId| Some(Candidate::unused(view, demand, view.target(id)?));
    let Some(length) =
        length(view, demand, candidates).filter(|length| (1..view.target_ids().len() / 4).contains(length))
    else {
        return candidates.extend(admitted.filter(|id| is_unused(*id)).filter_map(candidate));
    };
    let (first, mut best) = (candidates.len(), SmallVec::<[Entry; 8]>::new());
    let own: SmallVec<[TargetId; 8]> = view.bindings(demand.id).iter().map(|it| it.target).collect();
    let (needs, mut bar, mut has_full_one) = (Needs::new(&view.request(demand.id)), None::<Bar>, false);
    let one = needs.times(1);
    for target in admitted {
        // One full target is enough to show that the demand lacks room.
        if has_full_one && !view.has_free(target, &one) && !own.contains(&target) {
            debug_assert!(visits::uncounted(|| candidate(target).is_none_or(|it| it.room == 0)), "a target has room");
            continue;
        }
        // What is free counts the demand's own replicas as used, so it says nothing where that has a binding.
        if bar.as_ref().is_some_and(|bar| bar.stops(view, target)) && !own.contains(&target) {
            let is_worse = |it: Candidate| it.lacks_room || best.iter().all(|other| other.preference < it.preference());
            debug_assert!(visits::uncounted(|| candidate(target).is_none_or(is_worse)), "a better target was skipped");
            continue;
        }
        if !is_unused(target) {
            continue;
        }
        let entry = match needs.room(view.free(target)).filter(|_| !own.contains(&target)) {
            Some(room) if room >= demand.replicas => {
                Entry { preference: (Reverse(room), view.assigned_replicas(target), view.rank(target)), room, target }
            }
            room => match candidate(target) {
                Some(it) if !it.lacks_room => Entry { preference: it.preference(), room: it.room, target },
                lacking => {
                    has_full_one |= room == Some(0);
                    candidates.extend(lacking);
                    continue;
                }
            },
        };
        let position = best.iter().take_while(|other| other.preference < entry.preference).count();
        if position < length {
            best.truncate(length - 1);
            best.insert(position, entry);
            bar = best.get(length - 1).map(|worst| Bar::new(&needs, worst));
        }
    }
    // Bindings are made in this order, which must not show whether there was a shortlist.
    best.sort_unstable_by_key(|it| it.target);
    candidates.extend(best.iter().filter_map(|it| candidate(it.target)));
    candidates[first..].sort_unstable_by_key(|candidate| candidate.target);
}
