//! The hub's record of something that wants a place: a workload, a workspace or a request.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::{
    DemandId, Finalizers, Generation, Incarnation, Mode, Policy, Replicas, TargetId, TargetKind, Time, Version,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum DemandKind {
    #[default]
    Workload,
    Workspace,
    Request,
}

impl DemandKind {
    pub fn placed_on(self) -> TargetKind {
        match self {
            Self::Workspace => TargetKind::Shard,
            Self::Workload | Self::Request => TargetKind::Cluster,
        }
    }
}

/// A value that only the profile that made it can read. Two are equal only if one is a copy of the other.
#[derive(Clone, Default)]
pub struct Opaque(Option<Arc<dyn Any + Send + Sync>>);

impl Opaque {
    pub fn new(value: impl Any + Send + Sync) -> Self {
        Self(Some(Arc::new(value)))
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.as_ref()?.downcast_ref()
    }
}

impl PartialEq for Opaque {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Some(one), Some(other)) => Arc::ptr_eq(one, other),
            (one, other) => one.is_none() && other.is_none(),
        }
    }
}

impl fmt::Debug for Opaque {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Opaque")
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Demand {
    pub id: DemandId,
    pub incarnation: Incarnation,
    pub version: Version,
    /// Rises when `replicas`, `clusters` or `policy` change.
    pub generation: Generation,
    /// How often somebody has asked for a reconcile without changing anything.
    pub touches: u32,
    pub replicas: Replicas,
    /// How many targets to choose. Absent: all that qualify.
    pub clusters: Option<u32>,
    pub policy: Arc<Policy>,
    /// The targets from which somebody has asked to evict it, until each request is judged.
    pub evictions: Vec<TargetId>,
    /// How many bindings it had before evictions that may not have been made good yet.
    pub width_before_evictions: u32,
    /// What the scheduler asked the hub to remember.
    pub memo: Opaque,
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
    pub fn useful(&self, replicas: Replicas) -> Replicas {
        match self.policy.mode {
            Mode::Divide => replicas,
            Mode::Duplicate => replicas.min(self.replicas),
        }
    }
}
