//! The hub's record of one demand's place on one target.

use super::{
    BindingId, Demand, DemandId, Finalizer, Finalizers, Generation, Incarnation, Replicas, TargetId, Time, Version,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum BindingState {
    /// Decided, but not yet taken up by sync.
    #[default]
    Scheduled,
    Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deletion {
    pub since: Time,
    pub evicted: bool,
}

/// What the member last said about the binding's copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BindingStatus {
    /// The generation of the binding that the member was last given.
    pub observed: Generation,
    pub applied: Replicas,
    pub running: Replicas,
    /// How many of the applied replicas have ever been reported running.
    pub ran: Replicas,
    /// Replicas for which the member has no room.
    pub pending: Replicas,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Binding {
    pub id: BindingId,
    pub demand: DemandId,
    pub owner: Incarnation,
    pub target: TargetId,
    pub version: Version,
    pub generation: Generation,
    pub state: BindingState,
    /// Absent: all of the demand's replicas, however many those are.
    pub replicas: Option<Replicas>,
    pub deletion: Option<Deletion>,
    pub finalizers: Finalizers,
    pub status: BindingStatus,
}

impl Binding {
    pub fn is_deleting(&self) -> bool {
        self.deletion.is_some()
    }

    pub fn is_evicted(&self) -> bool {
        self.deletion.is_some_and(|deletion| deletion.evicted)
    }

    /// Whether the scheduler still means it.
    pub fn is_live(&self) -> bool {
        !self.is_deleting()
    }

    /// Whether it is part of this demand's present placement, and not of an earlier namesake's.
    pub fn serves(&self, demand: &Demand) -> bool {
        self.is_live() && self.owner == demand.incarnation
    }

    /// The replicas that the member should run.
    pub fn share(&self, demand: &Demand) -> Replicas {
        self.replicas.unwrap_or(demand.replicas).max(0)
    }

    /// The replicas for which it holds room: its own count, until sync has removed the copy.
    pub fn room_held(&self) -> Replicas {
        if self.is_deleting() && !self.finalizers.has(Finalizer::Sync) { 0 } else { self.replicas.unwrap_or(0).max(0) }
    }

    /// Marks it for deletion. One that is already deleting keeps its first cause.
    pub fn deleted(self, since: Time, evicted: bool) -> Self {
        Self { deletion: self.deletion.or(Some(Deletion { since, evicted })), ..self }
    }

    pub fn released_by(self, finalizer: Finalizer) -> Self {
        Self { finalizers: self.finalizers.without(finalizer), ..self }
    }
}
