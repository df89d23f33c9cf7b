//! What never changes about the names in a run.

use super::{DemandId, DemandKind, IdMap, Load, Name, Origin, ResourceId, ResourceRequests, TargetId};

#[derive(Clone, Debug, Default)]
pub struct DemandEntry {
    pub name: Name,
    pub kind: DemandKind,
    pub request: ResourceRequests,
}

#[derive(Clone, Debug, Default)]
pub struct TargetEntry {
    pub name: Name,
    pub origin: Origin,
    /// Load that belongs to no demand in the run.
    pub foreign: Load,
}

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// In name order.
    pub demands: IdMap<DemandId, DemandEntry>,
    /// The declared targets. Clusters made on demand take the slots after them.
    pub targets: IdMap<TargetId, TargetEntry>,
    pub resources: Vec<Name>,
}

impl Catalog {
    pub fn resource_named(&self, name: &str) -> Option<ResourceId> {
        self.resources.iter().position(|known| **known == *name).map(|column| ResourceId(column as u8))
    }

    pub fn resource_name(&self, resource: ResourceId) -> Name {
        self.resources.get(usize::from(resource.0)).cloned().unwrap_or_default()
    }
}
