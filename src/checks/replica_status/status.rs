//! How much a demand wants, and how much of that truly runs.

use crate::fleet::{DemandId, Incarnation, Replicas};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReplicaStatus {
    pub owner: Incarnation,
    pub wanted: Replicas,
    /// What runs and counts towards `wanted`.
    pub met: Replicas,
    /// What runs anywhere, but no more of a duplicate on one cluster than it asks for.
    pub running: Replicas,
    /// How many more pods truly run than `met` says, because an override sets a count. It can be negative.
    pub unassigned_pods: Replicas,
    /// Of a demand that goes everywhere: what still runs where its policy no longer allows it.
    pub ruled_out: Replicas,
    /// How many more would count towards `wanted`, had updates not stopped them.
    pub being_updated: Replicas,
}

impl ReplicaStatus {
    pub fn pods(self) -> Replicas {
        self.met + self.unassigned_pods
    }

    /// As if updates had stopped nothing.
    pub fn updates_aside(self) -> Self {
        let (met, running) = (self.met + self.being_updated, self.running + self.being_updated);
        Self { met, running, being_updated: 0, ..self }
    }

    pub fn missing(self) -> Replicas {
        (self.wanted - self.met).max(0)
    }
}

/// What the events of one instant did to one demand.
#[derive(Clone, Copy, Debug)]
pub struct StatusChange {
    pub demand: DemandId,
    pub before: ReplicaStatus,
    pub after: ReplicaStatus,
    /// Whether its replicas changed, other than by a fault.
    pub has_moved: bool,
    /// Whether an update has changed them.
    pub was_updated: bool,
    /// Of a demand that goes everywhere: the replicas that stopped, but for those of a crashed cluster, which wants none.
    pub stopped: Replicas,
}

impl StatusChange {
    pub fn updates_aside(self) -> Self {
        Self { before: self.before.updates_aside(), after: self.after.updates_aside(), ..self }
    }
}
