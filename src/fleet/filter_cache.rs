//! Which targets pass a policy's filters, kept as a bit set per policy.

use fixedbitset::FixedBitSet;

use super::{IdMap, PolicyId, Records, Target, TargetId};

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
        let passing = &mut self.0[policy];
        let missed = passing.seen.and_then(|seen| records.filter_changes().get(seen..));
        for id in missed.filter(|missed| missed.len() < records.target_ids().len()).unwrap_or(records.target_ids()) {
            passing.passed.grow(usize::from(*id) + 1);
            passing.passed.set(usize::from(*id), records.target(*id).is_some_and(|target| filter(target)));
        }
        passing.seen = Some(records.filter_changes().len());
        passing.passed.ones().map(TargetId::from)
    }
}
