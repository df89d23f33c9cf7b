//! Karmada's four strategies for the replicas.

use std::cmp::{Ordering, Reverse};

use super::candidate::{Candidate, capacity};
use super::options::{Options, Strategy};
use super::webster::webster;
use super::{estimate, problems};
use crate::fleet::{Demand, Note, Problem, Replicas};
use crate::scheduler::Cycle;

#[derive(Clone, Copy)]
struct Division {
    aggregated: bool,
    /// Whether to forget the previous result.
    fresh: bool,
    /// 1 if the smallest name wins a tie, and -1 if the largest does.
    name_order: i64,
}

/// A count for each of `selected`.
pub fn assign(cycle: &mut Cycle<'_>, selected: &[Candidate<'_>], fresh: bool) -> Result<Vec<Replicas>, Problem> {
    let (view, demand) = (cycle.view, cycle.demand);
    selected.iter().for_each(|it| cycle.notes.add(it.target.id, || Note::Selected));
    let Some(strategy) = Options::strategy(&demand.policy).filter(|_| estimate::is_workload(view, demand)) else {
        return Ok(vec![demand.replicas; selected.len()]);
    };
    let uid = Options::of(&demand.policy).uid.as_ref().unwrap_or(view.demand_name(demand.id));
    // The parity of the UID's FNV-1a hash, which is odd exactly when its bytes have an even sum.
    let largest_wins = !uid.is_empty() && uid.bytes().filter(|byte| byte % 2 == 1).count() % 2 == 0;
    let division =
        Division { aggregated: strategy == Strategy::Aggregated, fresh, name_order: if largest_wins { -1 } else { 1 } };
    if strategy == Strategy::StaticWeight {
        let weights = static_weights(demand, selected);
        return Ok(webster(demand.replicas, &weights, |at| i64::from(selected[at].rank) * division.name_order));
    }
    match selected.iter().map(|it| it.tier).max() {
        Some(last @ 1..) => division.by_tier(demand.replicas, selected, last),
        _ => division.divide(demand.replicas, selected),
    }
}

fn static_weights(demand: &Demand, selected: &[Candidate<'_>]) -> Vec<i64> {
    let weight = |candidate: &Candidate<'_>| {
        let matching =
            Options::of(&demand.policy).weights.iter().flatten().filter(|(term, _)| term.matches(candidate.target));
        matching.map(|(_, weight)| *weight).chain(demand.policy.weights.get(candidate.target.id)).max().unwrap_or(0)
    };
    let weights: Vec<i64> = selected.iter().map(weight).collect();
    if weights.iter().all(|weight| *weight == 0) { vec![1; selected.len()] } else { weights }
}

impl Division {
    /// Each tier takes what it can of what the earlier ones left.
    fn by_tier(self, mut left: Replicas, selected: &[Candidate<'_>], last: usize) -> Result<Vec<Replicas>, Problem> {
        let mut counts: Vec<Replicas> = vec![0; selected.len()];
        for tier in 0..=last {
            let members = selected.iter().copied().enumerate().filter(|(_, it)| it.tier == tier);
            let (places, members): (Vec<usize>, Vec<Candidate<'_>>) = members.unzip();
            let taken = left.min(capacity(&members));
            places.into_iter().zip(self.divide(taken, &members)?).for_each(|(at, count)| counts[at] = count);
            left -= taken;
        }
        if left > 0 { Err(problems::NOT_ENOUGH_ROOM) } else { Ok(counts) }
    }

    fn divide(self, total: Replicas, selected: &[Candidate<'_>]) -> Result<Vec<Replicas>, Problem> {
        let each = |measure: fn(&Candidate<'_>) -> Replicas| selected.iter().map(measure).collect::<Vec<Replicas>>();
        let previous = each(|it| it.previous);
        let held: Replicas = previous.iter().sum();
        match held.cmp(&total) {
            _ if self.fresh => self.share_out(total, selected, each(|it| it.capacity()), |_, weight| Reverse(weight)),
            Ordering::Equal => Ok(previous),
            // Equal weights keep the stored result's order, for which name order stands in.
            Ordering::Greater => self.share_out(total, selected, previous, |it, weight| (Reverse(weight), it.rank)),
            Ordering::Less => {
                let order = |it: &Candidate<'_>, weight: Replicas| (it.previous == 0, Reverse(weight));
                let more = self.share_out(total - held, selected, each(|it| it.estimate), order)?;
                Ok(previous.iter().zip(more).map(|(previous, more)| previous + more).collect())
            }
        }
    }

    /// Aggregated uses only as many clusters, by `order`, as it takes to cover the amount.
    fn share_out<K: Ord>(
        self,
        amount: Replicas,
        selected: &[Candidate<'_>],
        mut weights: Vec<i64>,
        order: impl Fn(&Candidate<'_>, i64) -> K,
    ) -> Result<Vec<Replicas>, Problem> {
        if weights.iter().sum::<i64>() < amount {
            return Err(problems::NOT_ENOUGH_ROOM);
        }
        if self.aggregated {
            let mut order_of_use: Vec<usize> = (0..selected.len()).collect();
            order_of_use.sort_by_key(|at| order(&selected[*at], weights[*at]));
            let mut covered: i64 = 0;
            for at in order_of_use {
                weights[at] = if covered >= amount { 0 } else { weights[at] };
                covered += weights[at];
            }
        }
        Ok(webster(amount, &weights, |at| i64::from(selected[at].rank) * self.name_order))
    }
}
