//! The hub's record of something that wants a place: a workload, a workspace or a request.

use std::sync::Arc;

use super::{
    DemandId, DemandKind, Finalizers, Generation, Incarnation, Mode, Policy, ProfileData, Replicas, Revision, TargetId,
    Time, Version,
};

/// What one of a profile's own controllers has written on a demand, for the profile's scheduler to read.
#[derive(Debug, PartialEq)]
pub struct Annotation {
    pub data: ProfileData,
    /// If it reports a problem: how `explain` words that, after the demand's name.
    pub problem: Option<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Demand {
    pub id: DemandId,
    pub incarnation: Incarnation,
    pub version: Version,
    /// Rises when `replicas`, `clusters`, `policy` or `revision` change.
    pub generation: Generation,
    /// How often somebody has asked for a reconcile without changing anything.
    pub touches: u32,
    /// How often somebody has asked for it to be placed afresh.
    pub rebalances: u32,
    pub replicas: Replicas,
    /// How many targets to choose. Absent: all that qualify.
    pub clusters: Option<u32>,
    pub policy: Arc<Policy>,
    /// The newest.
    pub revision: Revision,
    /// The targets from which somebody has asked to evict it, until each request is judged.
    pub evictions: Vec<TargetId>,
    /// How many bindings it had before evictions that may not have been replaced yet.
    pub bindings_before_evictions: u32,
    /// The targets that an eviction has barred it from, each until a time.
    pub barred: Vec<(TargetId, Time)>,
    pub annotation: Option<Arc<Annotation>>,
    /// What the scheduler asked the hub to remember.
    pub memo: ProfileData,
    pub deleted_at: Option<Time>,
    pub finalizers: Finalizers,
}

impl Demand {
    pub fn kind(&self) -> DemandKind {
        self.policy.kind
    }

    pub fn is_deleting(&self) -> bool {
        self.deleted_at.is_some()
    }

    pub fn reported_problem(&self) -> Option<&'static str> {
        self.annotation.as_ref()?.problem
    }

    pub fn is_barred(&self, target: TargetId, now: Time) -> bool {
        self.barred.iter().any(|(barred, until)| *barred == target && now < *until)
    }

    /// Whether it wants a whole copy on every cluster that qualifies.
    pub fn goes_everywhere(&self) -> bool {
        self.policy.mode == Mode::Duplicate && self.clusters.is_none()
    }

    /// The replicas that it wants in all. One that goes everywhere wants at least this.
    pub fn wanted(&self) -> Replicas {
        match (self.policy.mode, self.clusters) {
            (_, Some(0)) => 0,
            (Mode::Duplicate, Some(clusters)) => self.replicas * Replicas::from(clusters),
            _ => self.replicas,
        }
    }

    /// The part of `replicas` on one target that counts towards what it wants.
    pub fn counted_replicas(&self, replicas: Replicas) -> Replicas {
        match self.policy.mode {
            Mode::Divide => replicas,
            Mode::Duplicate => replicas.min(self.replicas),
        }
    }
}
