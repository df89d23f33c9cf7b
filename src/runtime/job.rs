//! What one reconcile wants done: writes to the hub, calls to members, and when to run again.

use std::collections::VecDeque;
use std::sync::Arc;

use super::write::{Op, Write};
use crate::fleet::{Binding, BindingId, DemandId, Duration, Policy, Replicas, TargetId, Time};

/// When to reconcile a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Requeue {
    /// Not until an event queues it.
    #[default]
    Never,
    /// As `Never`, but calls are still open, so its back-off is not reset yet.
    Waiting,
    Now,
    At(Time),
    After(Duration),
    AfterBackoff,
}

#[derive(Debug, Default)]
pub struct Job {
    /// Made one after another, each taking time.
    pub writes: VecDeque<Write>,
    /// Whether to go on with the other writes after one fails.
    pub continue_on_error: bool,
    pub calls: Vec<Call>,
    pub orders: Vec<MachineOrder>,
    /// Applies unless a write fails.
    pub requeue: Requeue,
}

impl Job {
    /// No work but to run again.
    pub fn requeue(requeue: Requeue) -> Self {
        Self { requeue, ..Self::default() }
    }

    /// Each op is a write of its own, so other events can fall between them.
    pub fn one_by_one(ops: impl IntoIterator<Item = Op>, requeue: Requeue) -> Self {
        Self { writes: ops.into_iter().map(Write::single).collect(), requeue, ..Self::default() }
    }

    /// A write without ops is left out.
    pub fn writing(write: Write, requeue: Requeue) -> Self {
        Self {
            writes: Some(write).filter(|write| !write.ops.is_empty()).into_iter().collect(),
            requeue,
            ..Self::default()
        }
    }
}

/// A request to a member. A controller may have only one under way for each [`CallKey`].
#[derive(Clone, Debug)]
pub enum Call {
    Apply {
        binding: Binding,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallKey {
    pub demand: Option<DemandId>,
    pub target: TargetId,
}

impl Call {
    pub fn key(&self) -> CallKey {
        match self {
            Self::Apply { binding, .. } => CallKey { demand: Some(binding.demand), target: binding.target },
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
