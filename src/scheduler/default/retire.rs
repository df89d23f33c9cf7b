//! Make before break: replicas that may be running go only once enough others are reported running.

use super::seat::{Seat, Standing};
use crate::fleet::{Demand, Mode, Replicas, UNBOUNDED};

/// Raises the goals that cannot be lowered safely yet. Returns whether there were any.
pub fn hold_until_replaced(demand: &Demand, seats: &mut [Seat]) -> bool {
    if seats.iter().all(|seat| seat.goal >= seat.firm) {
        return false;
    }
    // Only what runs on a ready target is proof, and of a duplicate only a whole copy.
    let proven = |seat: &Seat| match demand.policy.mode {
        _ if !seat.ready => 0,
        Mode::Duplicate if seat.running < demand.replicas => 0,
        _ => seat.running,
    };
    let mut needed = demand.wanted();
    if demand.goes_everywhere() {
        let homes = seats.iter().filter(|seat| seat.chosen && seat.ready && !seat.standing.is_fading()).count();
        needed = needed.max(demand.replicas * homes as Replicas);
    }
    let mut spare = seats.iter().map(proven).sum::<Replicas>() - needed;
    let mut held = false;
    seats.sort_unstable_by_key(|seat| (!seat.standing.is_fading(), seat.rank));
    for seat in seats.iter_mut().filter(|seat| seat.goal < seat.firm) {
        let least = if spare < 0 { seat.firm } else { seat.goal.max(proven(seat) - spare) };
        spare -= (proven(seat) - least).max(0);
        held |= least > seat.goal;
        seat.goal = least;
    }
    held
}

/// Replicas on an unready target may be running by now, so they leave only as far as they have somewhere to go.
pub fn keep_the_homeless(demand: &Demand, seats: &mut [Seat]) {
    let assigned: Replicas = seats.iter().map(|seat| seat.goal).sum();
    let mut homeless = if demand.goes_everywhere() { UNBOUNDED } else { demand.wanted() - assigned };
    for seat in seats.iter_mut().filter(|seat| seat.goal >= seat.firm) {
        let unwanted = demand.goes_everywhere() && seat.standing == Standing::Leaving && assigned > 0;
        let kept = if unwanted { 0 } else { seat.doubtful.min(homeless).max(0) };
        seat.goal += kept;
        homeless -= kept;
    }
}
