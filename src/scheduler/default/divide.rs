//! How many replicas each chosen target should have, moving as few as possible.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::seat::Seat;
use crate::fleet::{Demand, Name, Records, Replicas};
use crate::scheduler::parts::apportion::{Party, Shares, apportion};

/// With `rebalance`, the ideal division is the goal even if replicas have to move for it.
pub fn set_goals(view: &Records, demand: &Demand, seats: &mut [Seat], rebalance: bool) {
    seats.iter_mut().filter(|seat| seat.chosen).for_each(|seat| seat.goal = seat.keep);
    let total = demand.wanted();
    if gap(total, seats) == 0 && !rebalance {
        return;
    }
    if demand.policy.weights.is_empty() && total < seats.len() as Replicas {
        // Too few replicas to go round. By name alone, every small workload would land on the same clusters.
        seats.sort_by_cached_key(Seat::preference);
    } else {
        seats.sort_unstable_by_key(|seat| seat.rank);
    }
    let ideal = ideal(view, demand, seats);
    if rebalance {
        seats.iter_mut().zip(&ideal).for_each(|(seat, ideal)| seat.goal = *ideal);
    } else if gap(total, seats) > 0 {
        let minimum = |seat: &Seat| demand.policy.min.get(seat.target).unwrap_or(0);
        close_gap(total, seats, &ideal, |seat, ideal| ideal.min(minimum(seat)) - seat.goal);
        close_gap(total, seats, &ideal, |seat, ideal| ideal - seat.goal);
    } else {
        close_gap(total, seats, &ideal, |seat, _| if seat.standing.is_fading() { seat.goal } else { 0 });
        let ideal = self::ideal(view, demand, &steady(seats));
        close_gap(total, seats, &ideal, |seat, ideal| seat.goal - ideal.max(seat.running));
        close_gap(total, seats, &ideal, |seat, _| seat.goal - seat.running);
        close_gap(total, seats, &ideal, |seat, ideal| seat.goal - ideal);
    }
}

fn gap(total: Replicas, seats: &[Seat]) -> Replicas {
    total - seats.iter().map(|seat| seat.goal).sum::<Replicas>()
}

/// The seats, none able to grow.
fn steady(seats: &[Seat]) -> Vec<Seat> {
    seats.iter().map(|seat| Seat { ceiling: seat.goal, ..*seat }).collect()
}

/// Brings the goals towards `total`, changing each in proportion to its `leeway` and by no more than that.
fn close_gap(total: Replicas, seats: &mut [Seat], ideal: &[Replicas], leeway: impl Fn(&Seat, Replicas) -> Replicas) {
    let gap = gap(total, seats);
    let mut parties: SmallVec<[Party; 8]> =
        seats.iter().zip(ideal).map(|(seat, ideal)| Party::up_to(leeway(seat, *ideal))).collect();
    if gap > 0 {
        seats.iter_mut().zip(apportion(gap, &parties)).for_each(|(seat, more)| seat.goal += more);
    } else if gap < 0 {
        // Whoever is last to gain a replica is first to lose one.
        parties.reverse();
        seats.iter_mut().rev().zip(apportion(-gap, &parties)).for_each(|(seat, fewer)| seat.goal -= fewer);
    }
}

/// The division that a demand with no history would get.
fn ideal(view: &Records, demand: &Demand, seats: &[Seat]) -> Shares {
    let policy = &demand.policy;
    let party = |seat: &Seat| Party {
        weight: if policy.weights.is_empty() { seat.free.max(1) } else { policy.weights.get(seat.target).unwrap_or(0) },
        floor: policy.min.get(seat.target).unwrap_or(0),
        cap: if seat.chosen { seat.ceiling } else { 0 },
    };
    let parties: SmallVec<[Party; 8]> = seats.iter().map(party).collect();
    match policy.spread.first().filter(|_| policy.weights.is_empty()) {
        None => apportion(demand.wanted(), &parties),
        Some(spread) => {
            let domains = seats.iter().map(|seat| view.target(seat.target)?.spec.labels.get(&spread.by));
            evenly_by_domain(demand.wanted(), &parties, domains)
        }
    }
}

fn evenly_by_domain<'a>(total: Replicas, parties: &[Party], domains: impl Iterator<Item = Option<&'a Name>>) -> Shares {
    let mut members: BTreeMap<Option<&Name>, Vec<usize>> = BTreeMap::new();
    domains.enumerate().for_each(|(index, domain)| members.entry(domain).or_default().push(index));
    let mut groups: Vec<Vec<usize>> = members.into_values().collect();
    groups.sort_unstable();
    let as_one = |group: &Vec<usize>| Party {
        weight: 1,
        floor: group.iter().map(|index| parties[*index].floor.min(parties[*index].cap)).sum(),
        cap: group.iter().map(|index| parties[*index].cap).sum(),
    };
    let mut shares = Shares::from_elem(0, parties.len());
    for (group, quota) in groups.iter().zip(apportion(total, &groups.iter().map(as_one).collect::<Vec<_>>())) {
        let inner: Vec<Party> = group.iter().map(|index| parties[*index]).collect();
        group.iter().zip(apportion(quota, &inner)).for_each(|(index, share)| shares[*index] = share);
    }
    shares
}
