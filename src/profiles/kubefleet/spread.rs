//! KubeFleet's topology spread.

use rustc_hash::FxHashMap;

use crate::fleet::{Binding, Name, Policy, Records, Spread, Target};

const SOFT_PENALTY: i32 = 1000;

struct Tally<'a> {
    constraint: &'a Spread,
    /// Current bindings by the label's value. Every cluster's value is there, even if it can never be picked.
    counts: FxHashMap<&'a Name, i32>,
    least: i32,
    most: i32,
    one_has_least: bool,
}

pub struct Domains<'a>(Vec<Tally<'a>>);

impl<'a> Domains<'a> {
    pub fn new(view: &'a Records, policy: &'a Policy, current: &[&Binding]) -> Self {
        let tally = |constraint: &'a Spread| {
            let value = |target: &'a Target| target.spec.labels.get(&constraint.by);
            let all = view.targets().filter(|target| policy.applies_to(target)).filter_map(|target| value(target));
            let mut counts: FxHashMap<&Name, i32> = all.map(|value| (value, 0)).collect();
            for value in current.iter().filter_map(|binding| value(view.target(binding.target)?)) {
                *counts.entry(value).or_default() += 1;
            }
            let (least, most) =
                (counts.values().copied().min().unwrap_or(0), counts.values().copied().max().unwrap_or(0));
            Tally {
                constraint,
                least,
                most,
                one_has_least: counts.values().filter(|it| **it == least).count() == 1,
                counts,
            }
        };
        Self(policy.spread.iter().map(tally).collect())
    }

    /// Absent if picking the cluster would break a hard constraint.
    pub fn score(&self, target: &Target) -> Option<i32> {
        let part = |tally: &Tally<'_>| {
            let count = target.spec.labels.get(&tally.constraint.by).and_then(|value| tally.counts.get(value));
            let change = match count.copied() {
                None => return Some(0),
                Some(count) if count == tally.most => 1,
                Some(count) if count == tally.least && tally.one_has_least => -1,
                Some(_) => 0,
            };
            let breaks = i64::from(tally.most - tally.least + change) > tally.constraint.max_skew.into();
            if breaks { tally.constraint.soft.then_some(-SOFT_PENALTY) } else { Some(-change) }
        };
        self.0.iter().try_fold(0_i32, |sum, tally| Some(sum.saturating_add(part(tally)?)))
    }
}
