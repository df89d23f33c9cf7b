//! The demands that are on one target. The hub, each cache and each member keep such a set for every target.

use roaring::RoaringBitmap;

use super::DemandId;

/// Compressed, since a tree of this size misses the processor's cache on every change, and is slow to copy.
#[derive(Clone, Debug, Default)]
pub struct DemandSet(RoaringBitmap);

impl DemandSet {
    pub fn insert(&mut self, id: DemandId) {
        self.0.insert(id.0);
    }

    pub fn remove(&mut self, id: DemandId) {
        self.0.remove(id.0);
    }

    pub fn contains(&self, id: DemandId) -> bool {
        self.0.contains(id.0)
    }

    /// In name order.
    pub fn shared_with(&self, other: &Self) -> impl Iterator<Item = DemandId> + use<> {
        (&self.0 & &other.0).into_iter().map(DemandId)
    }

    /// In name order.
    pub fn iter(&self) -> impl Iterator<Item = DemandId> + '_ {
        self.0.iter().map(DemandId)
    }
}
