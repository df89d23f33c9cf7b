//! How many replicas each chosen target should have, moving as few as possible.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::candidate::Candidate;
use crate::fleet::{Demand, Name, Records, Replicas};
use crate::scheduler::parts::apportion::{Recipient, Shares, apportion};

/// With `rebalance`, the ideal division is used even if replicas have to move for it.
pub fn set_desired(view: &Records, demand: &Demand, candidates: &mut [Candidate], rebalance: bool) {
    candidates.iter_mut().filter(|candidate| candidate.chosen).for_each(|candidate| candidate.desired = candidate.keep);
    let total = demand.wanted();
    if gap(total, candidates) == 0 && !rebalance {
        return;
    }
    if demand.policy.weights.is_empty() && total < candidates.len() as Replicas {
        // Too few replicas to go round. By name alone, every small workload would land on the same clusters.
        candidates.sort_by_cached_key(Candidate::preference);
    } else {
        candidates.sort_unstable_by_key(|candidate| candidate.rank);
    }
    let ideal = ideal(view, demand, candidates);
    if rebalance {
        candidates.iter_mut().zip(&ideal).for_each(|(candidate, ideal)| candidate.desired = *ideal);
    } else if gap(total, candidates) > 0 {
        let minimum = |candidate: &Candidate| demand.policy.min.get(candidate.target).unwrap_or(0);
        close_gap(total, candidates, &ideal, |candidate, ideal| ideal.min(minimum(candidate)) - candidate.desired);
        close_gap(total, candidates, &ideal, |candidate, ideal| ideal - candidate.desired);
    } else {
        close_gap(total, candidates, &ideal, |candidate, _| {
            if candidate.state.is_terminating_or_unhealthy() { candidate.desired } else { 0 }
        });
        let ideal = self::ideal(view, demand, &capped_at_desired(candidates));
        close_gap(total, candidates, &ideal, |candidate, ideal| candidate.desired - ideal.max(candidate.running));
        close_gap(total, candidates, &ideal, |candidate, _| candidate.desired - candidate.running);
        close_gap(total, candidates, &ideal, |candidate, ideal| candidate.desired - ideal);
    }
}

fn gap(total: Replicas, candidates: &[Candidate]) -> Replicas {
    total - candidates.iter().map(|candidate| candidate.desired).sum::<Replicas>()
}

/// The same candidates, with none able to grow.
fn capped_at_desired(candidates: &[Candidate]) -> Vec<Candidate> {
    candidates.iter().map(|candidate| Candidate { limit: candidate.desired, ..*candidate }).collect()
}

/// Brings the desired counts towards `total`. Each changes in proportion to its `max_change`, and by no more than that.
fn close_gap(
    total: Replicas,
    candidates: &mut [Candidate],
    ideal: &[Replicas],
    max_change: impl Fn(&Candidate, Replicas) -> Replicas,
) {
    let gap = gap(total, candidates);
    let mut recipients: SmallVec<[Recipient; 8]> = candidates
        .iter()
        .zip(ideal)
        .map(|(candidate, ideal)| Recipient::up_to(max_change(candidate, *ideal)))
        .collect();
    if gap > 0 {
        candidates.iter_mut().zip(apportion(gap, &recipients)).for_each(|(candidate, more)| candidate.desired += more);
    } else if gap < 0 {
        // The target that is last to gain a replica is first to lose one.
        recipients.reverse();
        candidates
            .iter_mut()
            .rev()
            .zip(apportion(-gap, &recipients))
            .for_each(|(candidate, fewer)| candidate.desired -= fewer);
    }
}

/// The division that a demand with no history would get.
fn ideal(view: &Records, demand: &Demand, candidates: &[Candidate]) -> Shares {
    let policy = &demand.policy;
    let recipient = |candidate: &Candidate| Recipient {
        weight: if policy.weights.is_empty() {
            candidate.free.max(1)
        } else {
            policy.weights.get(candidate.target).unwrap_or(0)
        },
        floor: policy.min.get(candidate.target).unwrap_or(0),
        cap: if candidate.chosen { candidate.limit } else { 0 },
    };
    let recipients: SmallVec<[Recipient; 8]> = candidates.iter().map(recipient).collect();
    match policy.spread.first().filter(|_| policy.weights.is_empty()) {
        None => apportion(demand.wanted(), &recipients),
        Some(spread) => {
            let domains = candidates.iter().map(|candidate| view.target(candidate.target)?.spec.labels.get(&spread.by));
            evenly_by_domain(demand.wanted(), &recipients, domains)
        }
    }
}

fn evenly_by_domain<'a>(
    total: Replicas,
    recipients: &[Recipient],
    domains: impl Iterator<Item = Option<&'a Name>>,
) -> Shares {
    let mut members: BTreeMap<Option<&Name>, Vec<usize>> = BTreeMap::new();
    domains.enumerate().for_each(|(index, domain)| members.entry(domain).or_default().push(index));
    let mut groups: Vec<Vec<usize>> = members.into_values().collect();
    groups.sort_unstable();
    let as_one = |group: &Vec<usize>| Recipient {
        weight: 1,
        floor: group.iter().map(|index| recipients[*index].floor.min(recipients[*index].cap)).sum(),
        cap: group.iter().map(|index| recipients[*index].cap).sum(),
    };
    let mut shares = Shares::from_elem(0, recipients.len());
    for (group, quota) in groups.iter().zip(apportion(total, &groups.iter().map(as_one).collect::<Vec<_>>())) {
        let inner: Vec<Recipient> = group.iter().map(|index| recipients[*index]).collect();
        group.iter().zip(apportion(quota, &inner)).for_each(|(index, share)| shares[*index] = share);
    }
    shares
}
