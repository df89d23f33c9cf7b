//! Each demand as its owner would apply it. A manifest outlives its record, so `create` brings back the latest version.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::fleet::{
    Demand, DemandId, Finalizer, Finalizers, IdMap, Incarnation, Policy, PolicyEdit, PolicyId, Replicas, Revision,
};
use crate::profile::Profile;
use crate::scenario::{Plan, PlannedDemand};

#[derive(Clone, Default)]
pub struct Manifest {
    pub replicas: Replicas,
    pub clusters: Option<u32>,
    policy: Option<Arc<Policy>>,
    pub revision: Revision,
    pub incarnation: Incarnation,
    /// It was created again while the old record was still deleting.
    waiting: bool,
    pub random_evictions: u32,
}

/// Tells one change of policy from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum EditId {
    Written(u32),
    /// A generator, and which of its events it is if they differ.
    Generated(u32, Option<u32>),
}

#[derive(Clone)]
pub struct Manifests {
    by_demand: IdMap<DemandId, Manifest>,
    /// What each event made of each policy, so that demands that shared one still do.
    edited: FxHashMap<(EditId, PolicyId), Arc<Policy>>,
    spare_policy: PolicyId,
}

impl Manifests {
    pub fn new(plan: &Plan) -> Self {
        let mut by_demand: IdMap<DemandId, Manifest> = IdMap::default();
        for PlannedDemand { record: Demand { id, replicas, clusters, policy, revision, .. }, .. } in &plan.demands {
            let policy = Some(Arc::clone(policy));
            by_demand[*id] = Manifest {
                replicas: *replicas,
                clusters: *clusters,
                policy,
                revision: *revision,
                ..Manifest::default()
            };
        }
        Self { by_demand, edited: FxHashMap::default(), spare_policy: plan.spare_policy }
    }

    pub fn get_mut(&mut self, id: DemandId) -> &mut Manifest {
        &mut self.by_demand[id]
    }

    pub fn is_waiting(&self, id: DemandId) -> bool {
        self.by_demand[id].waiting
    }

    pub fn set_waiting(&mut self, id: DemandId, waiting: bool) {
        self.by_demand[id].waiting = waiting;
    }

    /// A new record, with a new identity.
    pub fn create(&mut self, declared: &Demand) -> Demand {
        let manifest = &mut self.by_demand[declared.id];
        (manifest.waiting, manifest.incarnation) = (false, manifest.incarnation.next());
        let (incarnation, finalizers) = (manifest.incarnation, Finalizers::NONE.with(Finalizer::Scheduler));
        Demand { incarnation, finalizers, ..self.applied_to(declared) }
    }

    pub fn applied_to(&self, record: &Demand) -> Demand {
        let Manifest { replicas, clusters, policy, revision, .. } = self.by_demand[record.id].clone();
        Demand {
            replicas,
            clusters,
            revision,
            policy: policy.unwrap_or_else(|| Arc::clone(&record.policy)),
            ..record.clone()
        }
    }

    pub fn edit_policy(&mut self, id: DemandId, edit: &PolicyEdit, event: EditId, profile: &dyn Profile) {
        let Some(policy) = &mut self.by_demand[id].policy else { return };
        *policy = Arc::clone(self.edited.entry((event, policy.id)).or_insert_with(|| {
            let mut edited = edit.applied_to(policy);
            profile.restate_policy(&mut edited);
            if edited == **policy {
                return Arc::clone(policy);
            }
            self.spare_policy = self.spare_policy.next();
            let revision = if edited.has_same_placement(policy) { policy.revision } else { self.spare_policy };
            Arc::new(Policy { id: self.spare_policy, revision, ..edited })
        }));
    }
}
