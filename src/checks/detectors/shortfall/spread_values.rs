//! Remembers which values the labels of each hard spread have, since that takes a look at the whole fleet.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checks::reading::fit::{self, Fits};
use crate::checks::reading::spread;
use crate::fleet::{Change, Demand, Name, PolicyId, TargetId};
use crate::trace::Fact;
use crate::world::Truth;

/// For each policy, enough targets to show each value. Which targets count depends on nothing else of a demand.
#[derive(Clone, Default)]
pub struct SpreadValues(FxHashMap<PolicyId, Vec<TargetId>>);

impl SpreadValues {
    pub fn observe(&mut self, facts: &[Fact]) {
        let is_about_target =
            |it: &Fact| matches!(it, Fact::Member { .. } | Fact::Write { change: Change::Target { .. }, .. });
        if !self.0.is_empty() && facts.iter().any(is_about_target) {
            self.0.clear();
        }
    }

    /// As [`Fits::new`].
    pub fn fits<'a>(&mut self, truth: Truth<'a>, demand: &'a Demand) -> Fits<'a> {
        let limits = spread::limits(truth, demand);
        if limits.is_empty() {
            return Fits::new(truth, demand);
        }
        let examples = self.0.entry(demand.policy.id).or_insert_with(|| {
            let mut seen: FxHashSet<Vec<Option<&Name>>> = FxHashSet::default();
            let targets = fit::counted_in_skew(truth, demand);
            let unlike =
                targets.filter(|it| seen.insert(limits.iter().map(|limit| it.spec.labels.get(&limit.by)).collect()));
            unlike.map(|it| it.id).collect()
        });
        Fits::spreading_over(truth, demand, examples)
    }
}
