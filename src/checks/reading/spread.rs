//! Hard spreads, and the search for a set of clusters that meets them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use itertools::Itertools;

use super::wants;
use crate::fleet::{Demand, HardSpread, Mode, Name, Replicas, Target};
use crate::world::Truth;

/// Beside two steps for each cluster. That is exhaustive for a dozen clusters. Beyond it a set that exists can be missed.
const MAX_SEARCH_STEPS: usize = 10_000;

/// Those that bind the scheduler of this run.
pub fn limits<'a>(truth: Truth<'_>, demand: &'a Demand) -> &'a [HardSpread] {
    let rules = &demand.policy.rules;
    if rules.spread_binds_outside_only && !truth.is_scheduler_outside { &[] } else { &rules.spread }
}

/// How many chosen clusters each value of each spread's label has.
#[derive(Clone, PartialEq)]
pub struct Domains<'a> {
    counts: Vec<(&'a HardSpread, BTreeMap<&'a Name, u32>)>,
    /// A demand that goes on every cluster has no choice, so it has no skew to answer for.
    judges_skew: bool,
    /// A profile's own division may leave a chosen cluster empty, and so use fewer values than it chose.
    judges_min: bool,
}

impl<'a> Domains<'a> {
    /// With nothing chosen. The values of `known` count towards a skew even if they stay unused.
    pub fn new(truth: Truth<'_>, demand: &'a Demand, known: impl Iterator<Item = &'a Target> + Clone) -> Self {
        let values = |limit: &'a HardSpread| {
            // To collect them would sort them all, where nearly all are repeats.
            let mut counts: BTreeMap<&Name, u32> = BTreeMap::new();
            counts.extend(known.clone().filter_map(|target| Some((target.spec.labels.get(&limit.by)?, 0))));
            (limit, counts)
        };
        Self {
            counts: limits(truth, demand).iter().map(values).collect(),
            judges_skew: !wants::is_everywhere(demand),
            judges_min: demand.policy.mode == Mode::Duplicate || demand.policy.rules.spread_binds_outside_only,
        }
    }

    pub fn add(&mut self, target: &'a Target) {
        self.change(target, 1);
    }

    /// For each skew that an unused value would break, looks for one on the targets that `is_option` accepts.
    pub fn add_unused_value(&mut self, truth: Truth<'a>, is_option: impl Fn(&Target) -> bool) {
        for (limit, counts) in self.counts.iter_mut().filter(|_| self.judges_skew) {
            if limit.max_skew.is_some_and(|most| counts.values().any(|count| *count > most)) {
                let unused = truth.hub.targets().find_map(|target| {
                    target.spec.labels.get(&limit.by).filter(|value| !counts.contains_key(value) && is_option(target))
                });
                counts.extend(unused.map(|value| (value, 0)));
            }
        }
    }

    fn change(&mut self, target: &'a Target, by: i32) {
        for (limit, counts) in &mut self.counts {
            if let Some(value) = target.spec.labels.get(&limit.by) {
                let count = counts.entry(value).or_default();
                *count = count.saturating_add_signed(by);
            }
        }
    }

    fn first(&self, breaks: impl Fn(&HardSpread, &BTreeMap<&Name, u32>) -> bool) -> Option<&'a HardSpread> {
        self.counts.iter().find(|(limit, counts)| breaks(limit, counts)).map(|(limit, _)| *limit)
    }

    fn has_too_many_values(&self) -> Option<&'a HardSpread> {
        self.first(|limit, counts| is_on_too_many(limit, counts.values().copied()))
    }

    fn is_skewed(&self, limit: &HardSpread, counts: impl Iterator<Item = u32>) -> bool {
        let skew = || counts.minmax().into_option().map(|(least, most)| most - least);
        self.judges_skew && limit.max_skew.is_some_and(|most| skew() > Some(most))
    }

    /// A limit that more clusters would have to make up for, or could not.
    fn overstepped(&self) -> Option<&'a HardSpread> {
        self.first(|limit, counts| self.is_skewed(limit, counts.values().copied()))
            .or_else(|| self.has_too_many_values())
    }

    /// Whether no limit would be overstepped with that target too.
    pub fn has_room_for(&self, target: &Target) -> bool {
        self.counts.iter().all(|(limit, counts)| {
            let value = target.spec.labels.get(&limit.by);
            let new = value.filter(|it| !counts.contains_key(it)).map(|_| 1);
            let after = counts.iter().map(|(own, count)| count + u32::from(Some(*own) == value)).chain(new);
            !self.is_skewed(limit, after.clone()) && !is_on_too_many(limit, after)
        })
    }

    /// A limit that a whole placement on the chosen clusters would break.
    pub fn broken(&self) -> Option<&'a HardSpread> {
        let too_few = || self.first(|limit, counts| self.judges_min && limit.min_values > Some(values_in_use(counts)));
        self.overstepped().or_else(too_few)
    }

    /// Whether the options, largest first, could hold `needed` under each skew alone. A value with few options caps the others.
    fn skews_allow(&self, options: &[(&'a Target, Replicas)], slots: usize, needed: Replicas) -> bool {
        self.counts.iter().filter(|_| self.judges_skew).all(|(limit, counts)| {
            let Some(skew) = limit.max_skew else { return true };
            let value = |target: &'a Target| target.spec.labels.get(&limit.by);
            let mut most = counts.clone();
            options
                .iter()
                .filter_map(|it| value(it.0))
                .for_each(|it| _ = most.entry(it).and_modify(|count| *count += 1));
            let Some(fewest) = most.into_values().min() else { return true };
            let mut taken = counts.clone();
            let allowed = options.iter().filter(|(target, _)| {
                let count = value(target).map(|it| taken.entry(it).or_default());
                count.is_none_or(|count| std::mem::replace(count, *count + 1) < fewest.saturating_add(skew))
            });
            largest_hold(allowed.map(|(_, holds)| *holds), slots, needed)
        })
    }

    /// Whether there are as many values to choose from as each limit needs.
    pub fn has_enough_values(&self) -> bool {
        self.first(|limit, counts| limit.min_values > Some(values_in_use(counts))).is_none()
    }
}

fn is_on_too_many(limit: &HardSpread, counts: impl Iterator<Item = u32>) -> bool {
    limit.max_values.is_some_and(|most| counts.filter(|count| *count > 0).count() > most as usize)
}

fn values_in_use(counts: &BTreeMap<&Name, u32>) -> u32 {
    counts.values().filter(|count| **count > 0).count() as u32
}

/// Whether the `slots` largest together hold `needed`. It reads no more of them than it must.
fn largest_hold(mut sizes: impl Iterator<Item = Replicas>, slots: usize, needed: Replicas) -> bool {
    let (mut largest, mut sum): (BinaryHeap<Reverse<Replicas>>, i128) = Default::default();
    needed <= 0
        || sizes.any(|size| {
            largest.push(Reverse(size));
            let dropped = if largest.len() > slots { largest.pop().map_or(0, |Reverse(least)| least) } else { 0 };
            sum += i128::from(size) - i128::from(dropped);
            sum >= needed.into()
        })
}

/// Whether at most `slots` of the options together hold `needed`, beside what `domains` has, within its limits.
pub fn can_choose<'a>(
    mut domains: Domains<'a>,
    options: impl IntoIterator<Item = (&'a Target, Replicas)>,
    slots: usize,
    needed: Replicas,
) -> bool {
    let Some((limit, counts)) = domains.counts.first() else {
        return largest_hold(options.into_iter().map(|(_, holds)| holds), slots, needed);
    };
    let mut options: Vec<(&Target, Replicas)> = options.into_iter().collect();
    options.sort_by_key(|(_, holds)| Reverse(*holds));
    if !largest_hold(options.iter().map(|(_, holds)| *holds), slots, needed)
        || !domains.skews_allow(&options, slots, needed)
    {
        return false;
    }
    // In this order the first path of the search is the greedy one, which nearly always succeeds.
    let mut seen = counts.clone();
    options.sort_by_cached_key(|(target, _)| {
        let position = target.spec.labels.get(&limit.by).map(|value| seen.entry(value).or_default());
        position.map(|position| std::mem::replace(position, *position + 1))
    });
    let (mut chosen, mut next, mut held): (Vec<usize>, usize, Replicas) = (Vec::new(), 0, 0);
    for _ in 0..MAX_SEARCH_STEPS + 2 * options.len() {
        // Each chosen cluster has to run at least one replica.
        if held >= needed && chosen.len() as Replicas <= needed && domains.broken().is_none() {
            return true;
        }
        let can_grow = chosen.len() < slots && domains.has_too_many_values().is_none();
        if let Some((target, holds)) = options.get(next).filter(|_| can_grow) {
            domains.add(target);
            chosen.push(next);
            (held, next) = (held + holds, next + 1);
        } else {
            let Some(last) = chosen.pop() else { return false };
            domains.change(options[last].0, -1);
            (held, next) = (held - options[last].1, last + 1);
        }
    }
    false
}
