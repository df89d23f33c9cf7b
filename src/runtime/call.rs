//! What a controller can ask of a member, or of the cloud. The runtime only carries these.

use std::sync::Arc;

use crate::fleet::{
    Binding, BindingId, DemandId, Generation, Incarnation, Policy, Replicas, Revision, Subject, TargetId,
};

/// The part of a binding that its member is given.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub binding: BindingId,
    pub demand: DemandId,
    pub owner: Incarnation,
    pub target: TargetId,
    pub generation: Generation,
    pub revision: Revision,
}

impl From<&Binding> for Work {
    fn from(&Binding { id, demand, owner, target, generation, revision, .. }: &Binding) -> Self {
        Self { binding: id, demand, owner, target, generation, revision }
    }
}

/// A request to a member. A controller may have only one under way for each [`CallKey`].
#[derive(Clone, Debug)]
pub enum Call {
    Apply {
        work: Work,
        replicas: Replicas,
        policy: Arc<Policy>,
    },
    Remove {
        demand: DemandId,
        target: TargetId,
        binding: BindingId,
    },
    /// Deletes every workload's copy on it.
    RemoveAll(TargetId),
    /// Tells it that it is leaving the fleet. What runs there goes on running.
    Unjoin(TargetId),
}

/// The copy that a call is about, or with no demand the member as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallKey {
    pub demand: Option<DemandId>,
    pub target: TargetId,
}

impl CallKey {
    pub fn subject(self) -> Subject {
        self.demand.map_or(Subject::Target(self.target), Subject::Demand)
    }
}

impl Call {
    pub fn key(&self) -> CallKey {
        match self {
            Self::Apply { work, .. } => CallKey { demand: Some(work.demand), target: work.target },
            Self::Remove { demand, target, .. } => CallKey { demand: Some(*demand), target: *target },
            Self::RemoveAll(target) | Self::Unjoin(target) => CallKey { demand: None, target: *target },
        }
    }
}

/// A request to the cloud that has the machines of clusters made on demand.
#[derive(Clone, Copy, Debug)]
pub enum MachineOrder {
    Provision(TargetId),
    Destroy(TargetId),
}
