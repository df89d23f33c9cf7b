//! Make before break: replicas that may be running go only once enough others are reported running.

use super::candidate::{Candidate, TargetState};
use crate::fleet::{Demand, Mode, Replicas, UNBOUNDED};

/// Raises the desired counts that cannot be lowered safely yet. Returns whether there were any.
pub fn hold_until_replaced(demand: &Demand, candidates: &mut [Candidate]) -> bool {
    if candidates.iter().all(|candidate| candidate.desired >= candidate.placed) {
        return false;
    }
    if demand.goes_everywhere() {
        return hold_last_copies(candidates);
    }
    if demand.policy.mode == Mode::Duplicate {
        release_replaced_copies(demand, candidates);
    }
    // Only replicas on a ready target count, and of a duplicate only a whole copy.
    let confirmed = |candidate: &Candidate| match demand.policy.mode {
        _ if !candidate.ready => 0,
        Mode::Duplicate if candidate.running.min(candidate.placed) < demand.replicas => 0,
        _ => candidate.running,
    };
    let mut spare = candidates.iter().map(confirmed).sum::<Replicas>() - demand.wanted();
    let mut held = false;
    candidates.sort_unstable_by_key(|candidate| (!candidate.state.is_terminating_or_unhealthy(), candidate.rank));
    for candidate in candidates.iter_mut().filter(|candidate| candidate.desired < candidate.placed) {
        let least = if spare < 0 { candidate.placed } else { candidate.desired.max(confirmed(candidate) - spare) };
        spare -= (confirmed(candidate) - least).max(0);
        held |= least > candidate.desired;
        candidate.desired = least;
    }
    held
}

/// A copy that is meant for every cluster has no replacement to wait for. It stays only while no other runs.
fn hold_last_copies(candidates: &mut [Candidate]) -> bool {
    let is_last = !candidates.iter().any(Candidate::stays_and_runs);
    candidates.iter_mut().filter(|_| is_last).for_each(|it| it.desired = it.desired.max(it.placed));
    is_last
}

/// An old copy is not needed once every new one runs as much, even if they are all short of room.
fn release_replaced_copies(demand: &Demand, candidates: &mut [Candidate]) {
    let new = || candidates.iter().filter(|it| it.chosen && it.ready);
    // What an update has stopped is no reason to keep another copy.
    let running = |it: &Candidate| if it.is_updating { it.placed } else { it.running };
    let least = new().map(running).min().filter(|_| Some(new().count() as u32) >= demand.clusters);
    candidates.iter_mut().filter(|it| !it.chosen && Some(it.placed) <= least).for_each(|it| it.placed = 0);
}

/// Replicas on an unready target may be running by now, so they leave only as far as they have somewhere to go.
pub fn keep_unconfirmed(demand: &Demand, candidates: &mut [Candidate]) {
    let assigned: Replicas = candidates.iter().map(|candidate| candidate.desired).sum();
    let in_use = candidates.iter().filter(|candidate| candidate.desired > 0).count();
    let is_at_limit = demand.clusters.is_some_and(|most| in_use >= most as usize);
    let mut unassigned = if demand.goes_everywhere() { UNBOUNDED } else { demand.wanted() - assigned };
    for candidate in candidates.iter_mut().filter(|candidate| candidate.desired >= candidate.placed) {
        let unwanted = demand.goes_everywhere() && candidate.state == TargetState::Leaving && assigned > 0;
        // A copy that has stalled in part does run, so to keep it would be a cluster too many.
        let is_dropped = candidate.ready && candidate.running > 0 && candidate.desired == 0 && is_at_limit;
        let kept = if unwanted || is_dropped { 0 } else { candidate.unconfirmed.min(unassigned).max(0) };
        candidate.desired += kept;
        unassigned -= kept;
    }
}
