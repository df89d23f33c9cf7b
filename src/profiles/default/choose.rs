//! Which targets take part, when a demand limits how many may.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::candidate::{Candidate, TargetState};
use crate::fleet::{Demand, Mode, Name, Records, Replicas};

pub fn open_slots(demand: &Demand, candidates: &[Candidate]) -> usize {
    demand.clusters.map_or(usize::MAX, |slots| (slots as usize).saturating_sub(chosen(candidates).count()))
}

fn chosen(candidates: &[Candidate]) -> impl Iterator<Item = &Candidate> {
    candidates.iter().filter(|candidate| candidate.chosen)
}

fn total_limit(candidates: &[Candidate]) -> Replicas {
    chosen(candidates).map(|candidate| candidate.limit).sum()
}

/// Chooses among the targets that it is on. Of too many, those that can keep the most running stay.
pub fn current_targets(view: &Records, demand: &Demand, candidates: &mut [Candidate]) {
    let partial = |candidate: &Candidate| demand.policy.mode == Mode::Duplicate && candidate.limit < demand.replicas;
    let staying = |candidate: &Candidate| Reverse(candidate.running.min(candidate.keep));
    // Keep a terminating target if the other targets cannot hold the demand without it.
    let counted_on = demand.policy.mode == Mode::Divide
        && !are_enough(demand, candidates, |candidate| !candidate.state.is_terminating_or_unhealthy())
        && are_enough(demand, candidates, |candidate| candidate.ready);
    let last = |candidate: &Candidate| {
        if counted_on { !candidate.ready } else { candidate.state.is_terminating_or_unhealthy() }
    };
    fill(view, demand, candidates, |candidate| {
        (candidate.keep > 0).then(|| (last(candidate), partial(candidate), staying(candidate)))
    });
}

/// Whether as many of these candidates as the demand may use can keep all that it wants.
fn are_enough(demand: &Demand, candidates: &[Candidate], counts: impl Fn(&Candidate) -> bool) -> bool {
    let mut keeps: SmallVec<[Replicas; 8]> =
        candidates.iter().filter(|candidate| counts(candidate)).map(|candidate| candidate.keep).collect();
    keeps.sort_unstable();
    keeps.iter().rev().take(open_slots(demand, candidates)).sum::<Replicas>() >= demand.wanted()
}

pub fn needs_new_targets(demand: &Demand, candidates: &[Candidate]) -> bool {
    let whole = chosen(candidates).map(|candidate| candidate.keep).sum::<Replicas>() >= demand.wanted();
    let settled = whole && !demand.goes_everywhere();
    demand.wanted() > 0 && !settled && (open_slots(demand, candidates) > 0 || total_limit(candidates) < demand.wanted())
}

pub fn new_targets(view: &Records, demand: &Demand, candidates: &mut [Candidate]) {
    let usable = |candidate: &Candidate| candidate.state == TargetState::Open && candidate.limit > 0;
    let partial = |candidate: &Candidate| demand.policy.mode == Mode::Duplicate && candidate.limit < demand.replicas;
    fill(view, demand, candidates, |candidate| {
        (usable(candidate) && !(partial(candidate) && demand.goes_everywhere())).then(|| partial(candidate))
    });
    let is_out = |it: &Candidate| !it.ready || it.has_stalled || it.state.is_terminating_or_unhealthy();
    if demand.goes_everywhere() && chosen(candidates).all(is_out) {
        // No cluster can take a whole copy, so the roomiest gets what fits.
        let roomiest =
            candidates.iter_mut().filter(|it| usable(it) && !it.has_stalled).min_by_key(|it| it.preference());
        roomiest.into_iter().for_each(|candidate| candidate.chosen = true);
    } else if !demand.goes_everywhere() && total_limit(candidates) < demand.wanted() {
        swap_for_larger(demand, candidates);
    }
}

/// Fills the open slots by `tier`, then by spread, then by preference. Candidates without a tier are passed over.
fn fill<T: Ord + Copy>(
    view: &Records,
    demand: &Demand,
    candidates: &mut [Candidate],
    tier: impl Fn(&Candidate) -> Option<T>,
) {
    let slots = open_slots(demand, candidates);
    let waiting = candidates.iter().enumerate().filter(|(_, candidate)| !candidate.chosen);
    let mut queue: SmallVec<[_; 8]> =
        waiting.filter_map(|(index, candidate)| Some((tier(candidate)?, candidate.preference(), index))).collect();
    if queue.len() > slots && !demand.policy.spread.is_empty() {
        let mut domains = Domains::new(view, demand, candidates);
        for _ in 0..slots {
            let best =
                (0..queue.len()).min_by_key(|at| (queue[*at].0, domains.used_counts(queue[*at].2), queue[*at].1));
            let Some((_, _, index)) = best.map(|at| queue.swap_remove(at)) else { break };
            candidates[index].chosen = true;
            domains.occupy(index);
        }
        return;
    }
    if queue.len() > slots {
        queue.select_nth_unstable(slots);
    }
    queue.iter().take(slots).for_each(|(_, _, index)| candidates[*index].chosen = true);
}

/// Swaps chosen targets for ones with more room. Replicas move only if the demand, or one copy of it, then fits in full,
/// or if it has to leave one of the two anyway.
fn swap_for_larger(demand: &Demand, candidates: &mut [Candidate]) {
    // Replicas stay on a closed target, unless the demand's own `max` or `clusters` makes some of them move anyway.
    let is_over_its_limits =
        candidates.iter().any(|it| it.state != TargetState::Leaving && it.placed > if it.chosen { it.keep } else { 0 });
    let can_swap = |candidate: &Candidate| match candidate.state {
        TargetState::Open | TargetState::Stalled | TargetState::Terminating => true,
        TargetState::Closed => is_over_its_limits,
        TargetState::Unhealthy | TargetState::Leaving => false,
    };
    let (mut smaller, mut larger): (Vec<usize>, Vec<usize>) = (0..candidates.len())
        .filter(|index| can_swap(&candidates[*index]))
        .partition(|index| candidates[*index].chosen);
    smaller.sort_by_key(|index| (candidates[*index].limit, Reverse(candidates[*index].preference())));
    larger.sort_by_key(|index| {
        (Reverse(candidates[*index].limit), Reverse(candidates[*index].keep), candidates[*index].preference())
    });

    let mut lacking = demand.wanted() - total_limit(candidates);
    let mut swaps: Vec<(usize, usize)> = Vec::new();
    for (small, large) in smaller.into_iter().zip(larger) {
        let gain = candidates[large].limit - candidates[small].limit;
        if lacking <= 0 || gain <= 0 {
            break;
        }
        lacking -= gain;
        swaps.push((small, large));
    }
    for (small, large) in swaps {
        if lacking <= 0
            || candidates[small].keep == 0
            || candidates[large].keep > 0
            || candidates[large].limit == demand.replicas
        {
            (candidates[small].chosen, candidates[large].chosen) = (false, true);
        }
    }
}

/// How many chosen targets each value of each spread label has.
struct Domains<'a> {
    /// By candidate, then by label.
    values: Vec<SmallVec<[Option<&'a Name>; 2]>>,
    counts: FxHashMap<(usize, &'a Name), usize>,
}

impl<'a> Domains<'a> {
    fn new(view: &'a Records, demand: &Demand, candidates: &[Candidate]) -> Self {
        let value = |candidate: &Candidate, label: &Name| view.target(candidate.target)?.spec.labels.get(label);
        let values = candidates
            .iter()
            .map(|candidate| demand.policy.spread.iter().map(|spread| value(candidate, &spread.by)).collect());
        let mut domains = Self { values: values.collect(), counts: FxHashMap::default() };
        (0..candidates.len()).filter(|index| candidates[*index].chosen).for_each(|index| domains.occupy(index));
        domains
    }

    fn occupy(&mut self, candidate: usize) {
        for (label, value) in self.values[candidate].iter().enumerate() {
            if let Some(value) = value {
                *self.counts.entry((label, value)).or_default() += 1;
            }
        }
    }

    /// A cluster without the label comes last.
    fn used_counts(&self, candidate: usize) -> SmallVec<[usize; 2]> {
        let count = |label: usize, value: &'a Name| self.counts.get(&(label, value)).copied().unwrap_or(0);
        self.values[candidate]
            .iter()
            .enumerate()
            .map(|(label, value)| value.map_or(usize::MAX, |it| count(label, it)))
            .collect()
    }
}
