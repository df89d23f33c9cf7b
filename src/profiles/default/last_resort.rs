//! Targets on which replicas have stalled. They get only those that would otherwise be nowhere, or have to move.

use super::candidate::{Candidate, TargetState};
use super::filter::Filter;
use crate::fleet::{Demand, Records, Replicas};

/// Call it once the other desired counts are final. Returns how many replicas it adds.
pub fn assign_the_rest(filter: &Filter, view: &Records, demand: &Demand, candidates: &mut Vec<Candidate>) -> Replicas {
    let stays = |it: &&Candidate| it.desired > 0 && it.state != TargetState::Leaving;
    let unassigned = demand.wanted() - candidates.iter().filter(stays).map(|it| it.desired).sum::<Replicas>();
    let targets = filter.history.stalled().filter_map(|id| view.target(id));
    let mut options: Vec<(bool, Candidate)> = targets
        .filter(|target| filter.admits(&demand.policy, target))
        .map(|target| (!target.report.stalled.is_empty(), Candidate::unused(view, demand, target)))
        .collect();
    // One on which nothing waits any more may have recovered.
    options.sort_by_key(|(still_stalls, it)| (*still_stalls, it.preference()));
    let mut left = unassigned;
    for (_, option) in options {
        let position = candidates.iter().position(|it| it.target == option.target);
        let (desired, in_use) =
            (position.map_or(0, |at| candidates[at].desired), candidates.iter().filter(stays).count());
        let more = (option.limit - desired).min(left);
        if more > 0 && (desired > 0 || demand.clusters.is_none_or(|most| in_use < most as usize)) {
            left -= more;
            match position {
                Some(at) => candidates[at].desired += more,
                None => candidates.push(Candidate { desired: more, ..option }),
            }
        }
    }
    unassigned - left
}
