//! Karmada's spread by region: the heaviest set of regions that just suffices.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::candidate::Candidate;
use super::problems;
use crate::fleet::{Demand, Mode, Name, Problem, Replicas, Spread};

const HOLDER_SCORE: i64 = 100;

struct Region<'a> {
    name: &'a Name,
    /// In rank order.
    clusters: Vec<Candidate<'a>>,
    weight: i64,
}

/// The least that a set of regions has to have.
#[derive(Clone, Copy)]
struct Enough {
    regions: usize,
    clusters: usize,
}

impl Enough {
    fn is_met(self, regions: usize, clusters: usize) -> bool {
        regions >= self.regions && clusters >= self.clusters
    }
}

pub fn select<'a>(
    demand: &Demand,
    ranked: &[Candidate<'a>],
    spread: &Spread,
    least_clusters: usize,
    most_clusters: usize,
) -> Result<Vec<Candidate<'a>>, Problem> {
    let mut by_name: BTreeMap<&Name, Vec<Candidate<'a>>> = BTreeMap::new();
    for candidate in ranked {
        if let Some(region) = candidate.target.spec.labels.get(&spread.by) {
            by_name.entry(region).or_default().push(*candidate);
        }
    }
    let most = spread.max.map_or(usize::MAX, |most| most as usize);
    // With no `min`, as many regions as there can be.
    let least = spread.min.map_or(by_name.len().min(most).min(most_clusters), |least| least as usize).max(1);
    if by_name.len() < least {
        return Err(problems::TOO_FEW_REGIONS);
    }
    let enough = Enough { regions: least, clusters: least_clusters };
    let region = |(name, clusters): (&'a Name, Vec<Candidate<'a>>)| Region {
        name,
        weight: weight(demand, &clusters, enough),
        clusters,
    };
    let mut regions: Vec<Region<'a>> = by_name.into_iter().map(region).collect();
    regions.sort_by_key(|region| (region.clusters.len(), Reverse(region.weight)));
    let positions = heaviest(&regions, enough, most).ok_or(problems::NO_REGION_SET)?;

    let mut chosen: Vec<&Region<'a>> = positions.iter().map(|at| &regions[*at]).collect();
    chosen.sort_by_key(|region| (Reverse(region.weight), region.name));
    let size = |count: usize| chosen[..count].iter().map(|region| region.clusters.len()).sum();
    let needed = (1..chosen.len()).find(|count| enough.is_met(*count, size(*count))).unwrap_or(chosen.len());
    let mut best_of_each: Vec<Candidate<'a>> =
        chosen[..needed].iter().filter_map(|it| it.clusters.first().copied()).collect();
    let mut others: Vec<Candidate<'a>> =
        chosen[..needed].iter().flat_map(|it| it.clusters.iter().skip(1).copied()).collect();
    others.sort_unstable_by_key(Candidate::order);
    others.truncate(most_clusters.saturating_sub(best_of_each.len()));
    best_of_each.append(&mut others);
    Ok(best_of_each)
}

fn weight(demand: &Demand, clusters: &[Candidate<'_>], enough: Enough) -> i64 {
    let weigh = |thousands: i64, counted: &[&Candidate<'_>]| {
        let score = HOLDER_SCORE * counted.iter().filter(|it| it.is_holder).count() as i64;
        1000 * thousands + score.checked_div(counted.len() as i64).unwrap_or(0)
    };
    if demand.policy.mode == Mode::Duplicate {
        let with_room: Vec<_> = clusters.iter().filter(|it| it.capacity() >= demand.replicas).collect();
        return weigh(with_room.len() as i64, &with_room);
    }
    let share = demand.replicas.unsigned_abs().div_ceil(enough.regions as u64) as Replicas;
    let (mut leading, mut room): (Vec<&Candidate<'_>>, Replicas) = (Vec::new(), 0);
    for cluster in clusters {
        leading.push(cluster);
        room += cluster.capacity();
        if leading.len() >= enough.regions.max(enough.clusters) && room >= share {
            break;
        }
    }
    weigh(room.min(share), &leading)
}

/// Greater is better: total weight, then clusters, then the earliest positions.
type SetScore = (i64, usize, Reverse<Vec<usize>>);

/// Among the sets of at most `most` regions that suffice only with their last member.
///
/// Trying every set would take for ever in a large fleet. Two unfinished sets with as many regions and as many
/// clusters towards the minimum can be finished in the same ways, so only the better one is kept.
fn heaviest(regions: &[Region<'_>], enough: Enough, most: usize) -> Option<Vec<usize>> {
    let mut unfinished: BTreeMap<(usize, usize), SetScore> = BTreeMap::from([((0, 0), SetScore::default())]);
    let mut best: Option<SetScore> = None;
    for (position, region) in regions.iter().enumerate() {
        let left = regions.len() - position;
        unfinished.retain(|(count, _), _| *count < most && count + left >= enough.regions);
        let grow = |(weight, clusters, Reverse(positions)): &SetScore| {
            (weight + region.weight, clusters + region.clusters.len(), Reverse([positions, &[position][..]].concat()))
        };
        for score in unfinished.values().map(grow).collect::<Vec<SetScore>>() {
            let (count, clusters) = (score.2.0.len(), score.1);
            if enough.is_met(count, clusters) {
                best = best.max(Some(score));
            } else {
                let known = unfinished.entry((count, clusters.min(enough.clusters))).or_default();
                *known = score.max(std::mem::take(known));
            }
        }
    }
    best.map(|(_, _, Reverse(positions))| positions)
}
