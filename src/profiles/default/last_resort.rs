//! Targets on which replicas have stalled. They get only those that would otherwise be nowhere, or have to move.

use super::candidate::{Candidate, TargetState};
use super::filter::Filter;
use crate::fleet::{Demand, Mode, Records, Replicas};

/// Call it once the other desired counts are final. Returns how many replicas it adds.
pub fn assign_the_rest(filter: &Filter, view: &Records, demand: &Demand, candidates: &mut Vec<Candidate>) -> Replicas {
    // Its replicas there, but for those that are only held until they are replaced.
    let staying = |it: &Candidate| match (it.state, demand.policy.mode) {
        (TargetState::Leaving, _) => 0,
        // What it has beyond `placed` has stalled, or is added here.
        _ if !it.chosen => (it.desired - it.placed).max(0),
        (_, Mode::Divide) => it.desired.min(demand.policy.max_kept(it.target)),
        (_, Mode::Duplicate) => it.desired,
    };
    let unassigned = demand.wanted() - candidates.iter().map(staying).sum::<Replicas>();
    let targets = filter.history.stalled().filter_map(|id| view.target(id));
    let mut options: Vec<(bool, Candidate)> = targets
        .filter(|target| filter.admits(&demand.policy, target))
        .map(|target| (!target.report.stalled.is_empty(), Candidate::unused(view, demand, target)))
        .collect();
    // One on which nothing waits any more may have recovered.
    options.sort_by_key(|(still_stalls, it)| (*still_stalls, it.preference()));
    // That is no reason to move replicas that have stalled: they would go back and forth between two such targets.
    let stay_put = options.iter().filter_map(|(_, option)| {
        let own = candidates.iter().find(|it| it.target == option.target && it.has_stalled)?;
        Some(Candidate { limit: option.limit.min(own.placed + own.unconfirmed), ..*option })
    });
    let options: Vec<Candidate> = stay_put.chain(options.iter().map(|(_, option)| *option)).collect();
    let mut left = unassigned;
    for option in options {
        let position = candidates.iter().position(|it| it.target == option.target);
        let (desired, in_use) =
            (position.map_or(0, |at| candidates[at].desired), candidates.iter().filter(|it| staying(it) > 0).count());
        let more = (option.limit - desired).min(left);
        let is_in_use = position.is_some_and(|at| staying(&candidates[at]) > 0);
        if more > 0 && (is_in_use || demand.clusters.is_none_or(|most| in_use < most as usize)) {
            left -= more;
            match position {
                Some(at) => candidates[at].desired += more,
                None => candidates.push(Candidate { desired: more, ..option }),
            }
        }
    }
    unassigned - left
}
