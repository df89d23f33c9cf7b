//! What never changes about the names in a run.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::policy::PerTarget;
use super::{DemandId, DemandKind, IdMap, Load, Name, Origin, ResourceId, ResourceRequests, SizeId, Sizes, TargetId};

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

/// The `resources` of the scenario's releases.
#[derive(Clone, Debug, Default)]
pub struct ReleasedSizes(Vec<ResourceRequests>);

impl ReleasedSizes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, amounts: ResourceRequests) -> SizeId {
        let position = self.0.iter().take_while(|known| **known != amounts).count();
        self.0.extend((position == self.0.len()).then_some(amounts));
        SizeId(position as u32 + 1)
    }

    /// A resource that the release leaves out stays as it is declared.
    pub fn over<'a>(&self, declared: &'a ResourceRequests, size: SizeId) -> Cow<'a, ResourceRequests> {
        match (size.0 as usize).checked_sub(1).and_then(|position| self.0.get(position)) {
            None => Cow::Borrowed(declared),
            Some(amounts) => Cow::Owned(declared.iter().chain(amounts.iter()).collect()),
        }
    }

    /// The larger amount of each resource.
    #[inline(never)]
    fn larger<'a>(&self, declared: &'a ResourceRequests, Sizes(one, other): Sizes) -> Cow<'a, ResourceRequests> {
        let of = |size: SizeId| self.over(declared, size);
        if one == other { of(one) } else { Cow::Owned(of(one).most(&of(other))) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// In name order.
    pub demands: IdMap<DemandId, DemandEntry>,
    /// The declared targets. Clusters made on demand take the slots after them.
    pub targets: IdMap<TargetId, TargetEntry>,
    pub resources: Vec<Name>,
    pub sizes: ReleasedSizes,
}

impl Catalog {
    /// What one replica asks for, at most.
    #[inline]
    pub fn request(&self, demand: DemandId, sizes: Sizes) -> Cow<'_, ResourceRequests> {
        let declared = &self.demands[demand].request;
        if self.sizes.is_empty() { Cow::Borrowed(declared) } else { self.sizes.larger(declared, sizes) }
    }

    /// What the member truly reserves for it.
    pub fn request_on(&self, demand: DemandId, target: TargetId, sizes: Sizes) -> Cow<'_, ResourceRequests> {
        match self.demands[demand].request_overrides.get(&target) {
            Some(request) => Cow::Borrowed(request),
            None => self.request(demand, sizes),
        }
    }

    pub fn resource_named(&self, name: &str) -> Option<ResourceId> {
        self.resources.iter().position(|known| **known == *name).map(|column| ResourceId(column as u8))
    }

    pub fn resource_name(&self, resource: ResourceId) -> Name {
        self.resources.get(usize::from(resource.0)).cloned().unwrap_or_default()
    }
}
