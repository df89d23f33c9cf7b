//! The hub's record of one demand's place on one target.

use super::{
    BindingId, Demand, DemandId, Finalizer, Finalizers, Generation, Incarnation, OnTarget, Replicas, Revision,
    RevisionNumber, SizeId, Sizes, TargetId, Time, Version,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum BindingState {
    /// Decided, but not yet taken up by sync.
    #[default]
    Scheduled,
    Bound,
    /// The scheduler has dropped it, but its copy stays until it is deleted.
    Unscheduled {
        since: Time,
        was_bound: bool,
        evicted: bool,
        /// Whether the scheduler has since placed the demand without this binding.
        acknowledged: bool,
    },
}

/// What the scheduler has noted on a binding, which only it can read. The size is fixed so that bindings stay `Copy`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BindingMemo(pub [u32; 4]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deletion {
    pub since: Time,
    pub evicted: bool,
    /// Whether it goes because its demand does.
    pub with_owner: bool,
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
    /// The last that the member was given.
    pub revision: RevisionNumber,
    /// Whether replicas of an earlier revision are still there.
    pub is_updating: bool,
    /// Of the replicas that take room.
    pub size: SizeId,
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
    /// Where a rollout paces changes: the count that it has let through.
    pub rolled_out: Option<Replicas>,
    /// What its copy should run.
    pub revision: Revision,
    pub memo: BindingMemo,
    pub deletion: Option<Deletion>,
    pub finalizers: Finalizers,
    pub status: BindingStatus,
}

impl OnTarget for Binding {
    fn target(&self) -> TargetId {
        self.target
    }
}

impl Binding {
    pub fn is_deleting(&self) -> bool {
        self.deletion.is_some()
    }

    /// Whether it is being deleted, and the scheduler has yet to let go of it.
    pub fn awaits_scheduler(&self) -> bool {
        self.is_deleting() && self.finalizers.has(Finalizer::Scheduler)
    }

    pub fn is_evicted(&self) -> bool {
        self.deletion.is_some_and(|deletion| deletion.evicted)
    }

    /// Whether an eviction deleted it or had it unscheduled.
    pub fn is_leaving_by_eviction(&self) -> bool {
        self.is_evicted() || matches!(self.state, BindingState::Unscheduled { evicted: true, .. })
    }

    /// Whether it is neither unscheduled nor being deleted.
    pub fn is_live(&self) -> bool {
        !self.is_deleting() && !self.is_unscheduled()
    }

    pub fn is_unscheduled(&self) -> bool {
        matches!(self.state, BindingState::Unscheduled { .. })
    }

    /// Whether it is bound, or was when it was unscheduled.
    pub fn was_bound(&self) -> bool {
        matches!(self.state, BindingState::Bound | BindingState::Unscheduled { was_bound: true, .. })
    }

    /// Whether the member's last report is about the binding as it is now.
    pub fn has_fresh_status(&self) -> bool {
        self.status.observed == self.generation
    }

    /// Whether it is part of this demand's present placement, and not of an earlier demand of that name.
    pub fn serves(&self, demand: &Demand) -> bool {
        self.is_live() && self.owner == demand.incarnation
    }

    /// What the scheduler assigned, whether or not a rollout has let that through.
    pub fn assigned(&self, demand: &Demand) -> Replicas {
        self.replicas.unwrap_or(demand.replicas)
    }

    /// The replicas that the member should run.
    pub fn share(&self, demand: &Demand) -> Replicas {
        self.rolled_out.or(self.replicas).unwrap_or(demand.replicas).max(0)
    }

    /// The replicas for which it holds room: its own count, until sync has removed the copy.
    pub fn room_held(&self) -> Replicas {
        if self.is_deleting() && !self.finalizers.has(Finalizer::Sync) { 0 } else { self.replicas.unwrap_or(0).max(0) }
    }

    /// How large each of those is.
    pub fn sizes(&self) -> Sizes {
        Sizes(self.revision.size, if self.status.applied > 0 { self.status.size } else { self.revision.size })
    }

    /// Whether any room that it held may be free after the write.
    pub fn frees_room(&self, new: &Self, gone: bool) -> bool {
        self.room_held() > if gone { 0 } else { new.room_held() } || self.sizes() != new.sizes()
    }

    /// Whether the member has reported that no replica is of another revision than this binding's.
    pub fn shows_its_revision(&self) -> bool {
        self.status.revision == self.revision.number && !self.status.is_updating
    }

    /// Marks it for deletion. One that is already deleting keeps its first cause.
    pub fn deleted(self, since: Time, evicted: bool) -> Self {
        let evicted = evicted || matches!(self.state, BindingState::Unscheduled { evicted: true, .. });
        Self { deletion: self.deletion.or(Some(Deletion { since, evicted, with_owner: false })), ..self }
    }

    pub fn deleted_with_owner(self, since: Time) -> Self {
        Self { deletion: self.deletion.or(Some(Deletion { since, evicted: false, with_owner: true })), ..self }
    }

    pub fn unscheduled(self, since: Time, evicted: bool) -> Self {
        Self {
            state: BindingState::Unscheduled { since, was_bound: self.was_bound(), evicted, acknowledged: false },
            ..self
        }
    }

    pub fn is_unacknowledged(&self) -> bool {
        !self.is_deleting() && matches!(self.state, BindingState::Unscheduled { acknowledged: false, .. })
    }

    pub fn acknowledged(mut self) -> Self {
        if let BindingState::Unscheduled { acknowledged, .. } = &mut self.state {
            *acknowledged = true;
        }
        self
    }

    /// Back in the state that it had before it was unscheduled.
    pub fn rescheduled(self) -> Self {
        Self { state: if self.was_bound() { BindingState::Bound } else { BindingState::Scheduled }, ..self }
    }

    pub fn released_by(self, finalizer: Finalizer) -> Self {
        Self { finalizers: self.finalizers.without(finalizer), ..self }
    }
}
