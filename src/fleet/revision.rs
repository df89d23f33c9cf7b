//! The revisions of a workload's pod template, and what their replicas ask for.

use serde::{Serialize, Serializer};

/// Counts a workload's releases. It is shown from 1, as Kubernetes does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RevisionNumber(u32);

impl RevisionNumber {
    pub const FIRST: Self = Self(0);

    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    pub fn shown(self) -> u64 {
        u64::from(self.0) + 1
    }

    /// Absent for the first, which goes without saying.
    pub fn released(self) -> Option<u64> {
        (self != Self::FIRST).then(|| self.shown())
    }
}

impl std::fmt::Display for RevisionNumber {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.shown().fmt(out)
    }
}

impl Serialize for RevisionNumber {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.shown().serialize(serializer)
    }
}

/// Stands for the `resources` of a release, which the catalog has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SizeId(pub(super) u32);

impl SizeId {
    /// What the workload itself declares.
    pub const DECLARED: Self = Self(0);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision {
    pub number: RevisionNumber,
    pub size: SizeId,
}

/// Room for replicas that may be of either size, since they are being updated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sizes(pub SizeId, pub SizeId);

impl From<SizeId> for Sizes {
    fn from(size: SizeId) -> Self {
        Self(size, size)
    }
}
