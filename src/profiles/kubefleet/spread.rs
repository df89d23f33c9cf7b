//! KubeFleet's topology spread.

use rustc_hash::FxHashMap;

use crate::fleet::{Binding, Name, Policy, Records, Spread, Target};

const SOFT_PENALTY: i32 = 1000;

struct DomainCounts<'a> {
    constraint: &'a Spread,
    /// Current bindings by the label's value. Every cluster's value is there, even if it can never be picked.
    counts: FxHashMap<&'a Name, i32>,
    least: i32,
    most: i32,
    one_has_least: bool,
}

pub struct Domains<'a>(Vec<DomainCounts<'a>>);

impl<'a> Domains<'a> {
    pub fn new(view: &'a Records, policy: &'a Policy, current: &[&Binding]) -> Self {
        let domains = |constraint: &'a Spread| {
            let value = |target: &'a Target| target.spec.labels.get(&constraint.by);
            let all = view.targets().filter(|target| policy.applies_to(target)).filter_map(|target| value(target));
            let mut counts: FxHashMap<&Name, i32> = all.map(|value| (value, 0)).collect();
            for value in current.iter().filter_map(|binding| value(view.target(binding.target)?)) {
                *counts.entry(value).or_default() += 1;
            }
            let (least, most) =
                (counts.values().copied().min().unwrap_or(0), counts.values().copied().max().unwrap_or(0));
            DomainCounts {
                constraint,
                least,
                most,
                one_has_least: counts.values().filter(|it| **it == least).count() == 1,
                counts,
            }
        };
        Self(policy.spread.iter().map(domains).collect())
    }

    /// Absent if picking the cluster would break a hard constraint.
    pub fn score(&self, target: &Target) -> Option<i32> {
        let part = |domains: &DomainCounts<'_>| {
            let count = target.spec.labels.get(&domains.constraint.by).and_then(|value| domains.counts.get(value));
            let change = match count.copied() {
                None => return Some(0),
                Some(count) if count == domains.most => 1,
                Some(count) if count == domains.least && domains.one_has_least => -1,
                Some(_) => 0,
            };
            let breaks = i64::from(domains.most - domains.least + change) > domains.constraint.max_skew.into();
            if breaks { domains.constraint.soft.then_some(-SOFT_PENALTY) } else { Some(-change) }
        };
        self.0.iter().try_fold(0_i32, |sum, domains| Some(sum.saturating_add(part(domains)?)))
    }
}
