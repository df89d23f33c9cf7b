//! Which targets pass a policy's filters, kept as a bit set per policy.

use fixedbitset::FixedBitSet;

use super::{IdMap, PolicyId, Records, Target, TargetId, visits};

#[derive(Clone, Debug, Default)]
struct Passing {
    /// How many of the records' filter changes have been applied.
    seen: Option<usize>,
    passed: FixedBitSet,
}

/// Serves one set of records and one filter for its whole life.
#[derive(Clone, Debug, Default)]
pub struct FilterCache(IdMap<PolicyId, Passing>);

impl FilterCache {
    /// The targets that pass, in no meaningful order. `filter` may read only what [`Target::filters_differently`]
    /// compares, and is asked only about targets that changed since the last call for this policy.
    pub fn passing(
        &mut self,
        records: &Records,
        policy: PolicyId,
        filter: impl Fn(&Target) -> bool,
    ) -> impl Iterator<Item = TargetId> + '_ {
        self.update(records, policy, filter).ones().map(TargetId::from)
    }

    /// How many are [`Self::passing`].
    pub fn count(&mut self, records: &Records, policy: PolicyId, filter: impl Fn(&Target) -> bool) -> usize {
        let count = self.update(records, policy, &filter).count_ones(..);
        debug_assert_eq!(count, visits::uncounted(|| records.targets().filter(|it| filter(it)).count()));
        count
    }

    fn update(&mut self, records: &Records, policy: PolicyId, filter: impl Fn(&Target) -> bool) -> &FixedBitSet {
        let passing = &mut self.0[policy];
        let missed = passing.seen.and_then(|seen| records.filter_changes().get(seen..));
        for id in missed.filter(|missed| missed.len() < records.target_ids().len()).unwrap_or(records.target_ids()) {
            passing.passed.grow(usize::from(*id) + 1);
            passing.passed.set(usize::from(*id), records.target(*id).is_some_and(|target| filter(target)));
        }
        passing.seen = Some(records.filter_changes().len());
        &passing.passed
    }
}
