//! Karmada's spread constraints: how many clusters take part, and from which regions.

use std::cmp::Reverse;

use itertools::Itertools;

use super::candidate::{Candidate, capacity};
use super::options::Options;
use super::{problems, regions};
use crate::fleet::{Demand, Mode, Problem, Records, Scope};

/// The clusters that it is on, if they rank first and no other matters while enough of them are feasible.
pub fn holders(view: &Records, demand: &Demand) -> Option<Scope> {
    let policy = &demand.policy;
    let is_plain = policy.mode == Mode::Duplicate && policy.spread.is_empty() && !Options::ignores_spread(policy);
    (is_plain && demand.clusters.is_some())
        .then(|| Scope::Only(view.placement(demand).map(|it| it.target).dedup().collect()))
}

pub fn select<'a>(demand: &Demand, ranked: Vec<Candidate<'a>>) -> Result<Vec<Candidate<'a>>, Problem> {
    let constraint = |by: &str| demand.policy.spread.iter().find(|spread| *spread.by == *by);
    // A duplicated workload's `clusters` is how many it must have, and a divided one's only how many it may.
    let implied = demand.clusters.filter(|_| demand.policy.mode == Mode::Duplicate).unwrap_or(1).max(1);
    let least = constraint("cluster").and_then(|spread| spread.min).unwrap_or(implied) as usize;
    let most = demand.clusters.map_or(usize::MAX, |most| most as usize);
    match constraint("region") {
        _ if Options::ignores_spread(&demand.policy) => Ok(ranked),
        Some(spread) => regions::select(demand, &ranked, spread, least, most),
        None if demand.clusters.is_none() && constraint("cluster").is_none() => Ok(ranked),
        None => by_cluster(demand, ranked, least, most),
    }
}

fn by_cluster<'a>(
    demand: &Demand,
    mut picks: Vec<Candidate<'a>>,
    least: usize,
    most: usize,
) -> Result<Vec<Candidate<'a>>, Problem> {
    if picks.len() < least {
        return Err(problems::TOO_FEW_CLUSTERS);
    }
    let mut reserve = picks.split_off(most.min(picks.len()));
    if demand.policy.mode == Mode::Duplicate {
        return if picks.is_empty() { Err(problems::EMPTY_SELECTION) } else { Ok(picks) };
    }
    let mut lacking = demand.replicas - capacity(&picks);
    for pick in picks.iter_mut().rev() {
        if lacking <= 0 {
            break;
        }
        let largest = reserve.iter_mut().min_by_key(|it| Reverse(it.capacity()));
        if let Some(largest) = largest.filter(|it| it.capacity() > pick.capacity()) {
            lacking -= largest.capacity() - pick.capacity();
            std::mem::swap(pick, largest);
        }
    }
    if lacking > 0 || picks.is_empty() { Err(problems::SPREAD_CAPACITY) } else { Ok(picks) }
}
