//! Make before break: replicas that may be running go only once enough others are reported running.

use super::candidate::{Candidate, TargetState};
use crate::fleet::{Demand, Mode, Replicas, UNBOUNDED};

/// Raises the desired counts that cannot be lowered safely yet. Returns whether there were any.
pub fn hold_until_replaced(demand: &Demand, candidates: &mut [Candidate]) -> bool {
    if candidates.iter().all(|candidate| candidate.desired >= candidate.placed) {
        return false;
    }
    // Only replicas on a ready target count, and of a duplicate only a whole copy.
    let confirmed = |candidate: &Candidate| match demand.policy.mode {
        _ if !candidate.ready => 0,
        Mode::Duplicate if candidate.running < demand.replicas => 0,
        _ => candidate.running,
    };
    let mut needed = demand.wanted();
    if demand.goes_everywhere() {
        let kept_on = candidates
            .iter()
            .filter(|candidate| candidate.chosen && candidate.ready && !candidate.state.is_terminating_or_unready())
            .count();
        needed = needed.max(demand.replicas * kept_on as Replicas);
    }
    let mut spare = candidates.iter().map(confirmed).sum::<Replicas>() - needed;
    let mut held = false;
    candidates.sort_unstable_by_key(|candidate| (!candidate.state.is_terminating_or_unready(), candidate.rank));
    for candidate in candidates.iter_mut().filter(|candidate| candidate.desired < candidate.placed) {
        let least = if spare < 0 { candidate.placed } else { candidate.desired.max(confirmed(candidate) - spare) };
        spare -= (confirmed(candidate) - least).max(0);
        held |= least > candidate.desired;
        candidate.desired = least;
    }
    held
}

/// Replicas on an unready target may be running by now, so they leave only as far as they have somewhere to go.
pub fn keep_unconfirmed(demand: &Demand, candidates: &mut [Candidate]) {
    let assigned: Replicas = candidates.iter().map(|candidate| candidate.desired).sum();
    let mut unassigned = if demand.goes_everywhere() { UNBOUNDED } else { demand.wanted() - assigned };
    for candidate in candidates.iter_mut().filter(|candidate| candidate.desired >= candidate.placed) {
        let unwanted = demand.goes_everywhere() && candidate.state == TargetState::Leaving && assigned > 0;
        let kept = if unwanted { 0 } else { candidate.unconfirmed.min(unassigned).max(0) };
        candidate.desired += kept;
        unassigned -= kept;
    }
}
