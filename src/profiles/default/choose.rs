//! Which targets take part, when a demand limits how many may.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::candidate::{Candidate, Standing};
use crate::fleet::{Demand, Mode, Name, Records, Replicas};

fn open_slots(demand: &Demand, candidates: &[Candidate]) -> usize {
    demand.clusters.map_or(usize::MAX, |slots| (slots as usize).saturating_sub(chosen(candidates).count()))
}

fn chosen(candidates: &[Candidate]) -> impl Iterator<Item = &Candidate> {
    candidates.iter().filter(|candidate| candidate.chosen)
}

fn reach(candidates: &[Candidate]) -> Replicas {
    chosen(candidates).map(|candidate| candidate.ceiling).sum()
}

/// Of too many incumbents, those that can keep the most running stay.
pub fn incumbents(view: &Records, demand: &Demand, candidates: &mut [Candidate]) {
    let partial = |candidate: &Candidate| demand.policy.mode == Mode::Duplicate && candidate.ceiling < demand.replicas;
    let staying = |candidate: &Candidate| Reverse(candidate.running.min(candidate.keep));
    // In the middle of a move, a terminating seat may be one of those that the move counts on.
    let counted_on = demand.policy.mode == Mode::Divide
        && !are_enough(demand, candidates, |candidate| !candidate.standing.is_fading())
        && are_enough(demand, candidates, |candidate| candidate.ready);
    let last = |candidate: &Candidate| if counted_on { !candidate.ready } else { candidate.standing.is_fading() };
    fill(view, demand, candidates, |candidate| {
        (candidate.keep > 0).then(|| (last(candidate), partial(candidate), staying(candidate)))
    });
}

/// Whether as many of these seats as the demand may use can keep all that it wants.
fn are_enough(demand: &Demand, candidates: &[Candidate], counts: impl Fn(&Candidate) -> bool) -> bool {
    let mut keeps: SmallVec<[Replicas; 8]> =
        candidates.iter().filter(|candidate| counts(candidate)).map(|candidate| candidate.keep).collect();
    keeps.sort_unstable();
    keeps.iter().rev().take(open_slots(demand, candidates)).sum::<Replicas>() >= demand.wanted()
}

pub fn needs_newcomers(demand: &Demand, candidates: &[Candidate]) -> bool {
    let whole = chosen(candidates).map(|candidate| candidate.keep).sum::<Replicas>() >= demand.wanted();
    let settled = whole && !demand.goes_everywhere();
    demand.wanted() > 0 && !settled && (open_slots(demand, candidates) > 0 || reach(candidates) < demand.wanted())
}

pub fn newcomers(view: &Records, demand: &Demand, candidates: &mut [Candidate]) {
    let usable = |candidate: &Candidate| candidate.standing == Standing::Open && candidate.ceiling > 0;
    let partial = |candidate: &Candidate| demand.policy.mode == Mode::Duplicate && candidate.ceiling < demand.replicas;
    fill(view, demand, candidates, |candidate| {
        (usable(candidate) && !(partial(candidate) && demand.goes_everywhere())).then(|| partial(candidate))
    });
    if demand.goes_everywhere()
        && chosen(candidates).all(|candidate| !candidate.ready || candidate.standing.is_fading())
    {
        // No cluster can take a whole copy, so the roomiest gets what fits.
        let roomiest =
            candidates.iter_mut().filter(|candidate| usable(candidate)).min_by_key(|candidate| candidate.preference());
        roomiest.into_iter().for_each(|candidate| candidate.chosen = true);
    } else if reach(candidates) < demand.wanted() {
        trade_up(demand, candidates);
    }
}

/// Fills the open slots by `tier`, then by spread, then by preference. Seats without a tier are passed over.
fn fill<T: Ord + Copy>(
    view: &Records,
    demand: &Demand,
    candidates: &mut [Candidate],
    tier: impl Fn(&Candidate) -> Option<T>,
) {
    let slots = open_slots(demand, candidates);
    let waiting = candidates.iter().enumerate().filter(|(_, candidate)| !candidate.chosen);
    let mut line: SmallVec<[_; 8]> =
        waiting.filter_map(|(index, candidate)| Some((tier(candidate)?, candidate.preference(), index))).collect();
    if line.len() > slots && !demand.policy.spread.is_empty() {
        let mut domains = Domains::new(view, demand, candidates);
        for _ in 0..slots {
            let best = (0..line.len()).min_by_key(|at| (line[*at].0, domains.crowding(line[*at].2), line[*at].1));
            let Some((_, _, index)) = best.map(|at| line.swap_remove(at)) else { break };
            candidates[index].chosen = true;
            domains.occupy(index);
        }
        return;
    }
    if line.len() > slots {
        line.select_nth_unstable(slots);
    }
    line.iter().take(slots).for_each(|(_, _, index)| candidates[*index].chosen = true);
}

/// Trades small seats for larger ones. Replicas move only if that makes the demand, or one copy of it, whole.
fn trade_up(demand: &Demand, candidates: &mut [Candidate]) {
    let tradable = |candidate: &Candidate| matches!(candidate.standing, Standing::Open | Standing::Terminating);
    let (mut givers, mut takers): (Vec<usize>, Vec<usize>) = (0..candidates.len())
        .filter(|index| tradable(&candidates[*index]))
        .partition(|index| candidates[*index].chosen);
    givers.sort_by_key(|index| (candidates[*index].ceiling, Reverse(candidates[*index].preference())));
    takers.sort_by_key(|index| {
        (Reverse(candidates[*index].ceiling), Reverse(candidates[*index].keep), candidates[*index].preference())
    });

    let mut lacking = demand.wanted() - reach(candidates);
    let mut trades: Vec<(usize, usize)> = Vec::new();
    for (giver, taker) in givers.into_iter().zip(takers) {
        let gain = candidates[taker].ceiling - candidates[giver].ceiling;
        if lacking <= 0 || gain <= 0 {
            break;
        }
        lacking -= gain;
        trades.push((giver, taker));
    }
    for (giver, taker) in trades {
        if lacking <= 0 || candidates[giver].keep == 0 || candidates[taker].ceiling == demand.replicas {
            (candidates[giver].chosen, candidates[taker].chosen) = (false, true);
        }
    }
}

/// How many chosen seats each value of each spread label has.
struct Domains<'a> {
    /// By seat, then by label.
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
    fn crowding(&self, candidate: usize) -> SmallVec<[usize; 2]> {
        let count = |label: usize, value: &'a Name| self.counts.get(&(label, value)).copied().unwrap_or(0);
        self.values[candidate]
            .iter()
            .enumerate()
            .map(|(label, value)| value.map_or(usize::MAX, |it| count(label, it)))
            .collect()
    }
}
