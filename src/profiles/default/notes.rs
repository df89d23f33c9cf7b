//! The reasons behind a decision, for whoever asks.

use super::candidate::Candidate;
use super::filter::Filter;
use crate::fleet::{Note, Rejection, Target, UNBOUNDED};
use crate::scheduler::Cycle;
use crate::scheduler::parts::filter::candidates;

/// Deciding looks only at the targets that it needs. This gives a verdict on every one.
pub fn take(filter: &Filter, cycle: &mut Cycle<'_>) {
    let (view, demand) = (cycle.view, cycle.demand);
    let rejection = |target: &Target| {
        let full = || (Candidate::unused(view, demand, target).room == 0).then_some(Rejection::Full);
        filter.rejection(&demand.policy, target).or_else(full)
    };
    for target in candidates(cycle, rejection) {
        let room = Candidate::unused(view, demand, target).room;
        if target.report.has_stalled {
            cycle
                .notes
                .add(target.id, || Note::Remark("comes last, since replicas have stayed pending there".to_owned()));
        }
        if room < UNBOUNDED {
            cycle.notes.figure(target.id, "room", room);
        }
    }
}
