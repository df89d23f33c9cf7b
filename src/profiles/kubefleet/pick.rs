//! The three ways to choose clusters for whole copies, and which of them a demand's keys amount to.

use crate::fleet::{Demand, TargetId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick<'a> {
    /// Every cluster that passes the filters.
    All,
    /// The best so many.
    Best(u32),
    /// These, with no filter but health.
    Fixed(&'a [TargetId]),
}

impl<'a> Pick<'a> {
    pub fn of(demand: &'a Demand) -> Self {
        let policy = &demand.policy;
        match (demand.clusters, &policy.only) {
            (Some(count), _) => Self::Best(count),
            (None, Some(only)) if policy.selector.0.is_empty() && policy.affinity.is_empty() => Self::Fixed(only),
            (None, _) => Self::All,
        }
    }
}
