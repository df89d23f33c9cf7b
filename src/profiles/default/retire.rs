//! Make before break: replicas that may be running go only once enough others are reported running.

use super::candidate::{Candidate, Standing};
use crate::fleet::{Demand, Mode, Replicas, UNBOUNDED};

/// Raises the goals that cannot be lowered safely yet. Returns whether there were any.
pub fn hold_until_replaced(demand: &Demand, candidates: &mut [Candidate]) -> bool {
    if candidates.iter().all(|candidate| candidate.goal >= candidate.firm) {
        return false;
    }
    // Only what runs on a ready target is proof, and of a duplicate only a whole copy.
    let proven = |candidate: &Candidate| match demand.policy.mode {
        _ if !candidate.ready => 0,
        Mode::Duplicate if candidate.running < demand.replicas => 0,
        _ => candidate.running,
    };
    let mut needed = demand.wanted();
    if demand.goes_everywhere() {
        let homes = candidates
            .iter()
            .filter(|candidate| candidate.chosen && candidate.ready && !candidate.standing.is_fading())
            .count();
        needed = needed.max(demand.replicas * homes as Replicas);
    }
    let mut spare = candidates.iter().map(proven).sum::<Replicas>() - needed;
    let mut held = false;
    candidates.sort_unstable_by_key(|candidate| (!candidate.standing.is_fading(), candidate.rank));
    for candidate in candidates.iter_mut().filter(|candidate| candidate.goal < candidate.firm) {
        let least = if spare < 0 { candidate.firm } else { candidate.goal.max(proven(candidate) - spare) };
        spare -= (proven(candidate) - least).max(0);
        held |= least > candidate.goal;
        candidate.goal = least;
    }
    held
}

/// Replicas on an unready target may be running by now, so they leave only as far as they have somewhere to go.
pub fn keep_the_homeless(demand: &Demand, candidates: &mut [Candidate]) {
    let assigned: Replicas = candidates.iter().map(|candidate| candidate.goal).sum();
    let mut homeless = if demand.goes_everywhere() { UNBOUNDED } else { demand.wanted() - assigned };
    for candidate in candidates.iter_mut().filter(|candidate| candidate.goal >= candidate.firm) {
        let unwanted = demand.goes_everywhere() && candidate.standing == Standing::Leaving && assigned > 0;
        let kept = if unwanted { 0 } else { candidate.doubtful.min(homeless).max(0) };
        candidate.goal += kept;
        homeless -= kept;
    }
}
