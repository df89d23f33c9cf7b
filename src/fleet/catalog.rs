//! What never changes about the names in a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::policy::PerTarget;
use super::{DemandId, DemandKind, IdMap, Load, Name, Origin, ResourceId, ResourceRequests, TargetId};

#[derive(Clone, Debug, Default)]
pub struct DemandEntry {
    pub name: Name,
    pub kind: DemandKind,
    /// What a member reserves for one replica.
    pub request: ResourceRequests,
    /// What an upstream's scheduler takes that to be, if it differs.
    pub scheduler_request: Option<Box<ResourceRequests>>,
    /// What a copy runs on these targets, whatever it is assigned.
    pub overrides: PerTarget,
    /// What a member reserves on these, in place of `request`.
    pub request_overrides: BTreeMap<TargetId, Arc<ResourceRequests>>,
    /// The demands that are placed as one, this among them, in name order.
    pub group: Option<Arc<[DemandId]>>,
}

impl DemandEntry {
    pub fn request_on(&self, target: TargetId) -> &ResourceRequests {
        self.request_overrides.get(&target).map_or(&self.request, |it| it)
    }
}

#[derive(Clone, Debug, Default)]
pub struct TargetEntry {
    pub name: Name,
    pub origin: Origin,
    /// Load that belongs to no demand in the run.
    pub foreign: Load,
    /// The same for pods that wait for room.
    pub foreign_pending: Load,
    /// `foreign`, and what is `placed` and fits.
    pub initial_load: Load,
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
