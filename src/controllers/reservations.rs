//! Room that a scheduler's other workers must leave alone, until its cache shows the decision that takes it.

use rustc_hash::FxHashMap;

use crate::fleet::{DemandId, Records, Replicas, TargetId};
use crate::runtime::Occasion;
use crate::scheduler::{BindTarget, Edit};
use crate::trace::Failure;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The hub has yet to answer.
    Sent,
    /// The same, and an earlier write may be stored without the cache showing it.
    SentAgain,
    Stored,
    /// It was reported as failed, and may be stored all the same.
    InDoubt,
}

#[derive(Clone)]
struct Reservation {
    room: Vec<(TargetId, Replicas)>,
    state: State,
}

#[derive(Clone, Default)]
pub struct Reservations {
    by_demand: FxHashMap<DemandId, Reservation>,
    /// The demand whose reservation has just made way for its next decision.
    replaced: Option<DemandId>,
}

fn room_taken(edit: &Edit) -> Option<(TargetId, Replicas)> {
    let (target, replicas) = match edit {
        Edit::Bind { place: BindTarget::Known(target), replicas, .. } => (*target, (*replicas)?),
        Edit::Resize { binding, replicas } => (binding.target, (*replicas)? - binding.room_held()),
        _ => return None,
    };
    (replicas > 0).then_some((target, replicas))
}

impl Reservations {
    pub fn add(&mut self, id: DemandId, edits: &[Edit]) {
        let room: Vec<(TargetId, Replicas)> = edits.iter().filter_map(room_taken).collect();
        let state = if self.replaced.take() == Some(id) { State::SentAgain } else { State::Sent };
        if !room.is_empty() {
            self.by_demand.insert(id, Reservation { room, state });
        }
    }

    pub fn of(&self, id: DemandId) -> &[(TargetId, Replicas)] {
        self.by_demand.get(&id).map_or(&[], |it| &it.room)
    }

    pub fn all(&self) -> Vec<(DemandId, TargetId, Replicas)> {
        let each = self.by_demand.iter().flat_map(|(id, it)| it.room.iter().map(move |room| (*id, room.0, room.1)));
        each.collect()
    }

    /// Takes the demand's reservation out of the cache, if its time has come. Returns the targets on which no binding
    /// may have taken its place. Unless `waits_for_cache`, any answer of the hub ends it.
    pub fn end(
        &mut self,
        id: DemandId,
        occasion: Occasion,
        waits_for_cache: bool,
        cache: &mut Records,
    ) -> Vec<TargetId> {
        let Some(reservation) = self.by_demand.get_mut(&id) else { return Vec::new() };
        let (state, waits) = (reservation.state, waits_for_cache);
        let next = match (occasion, state) {
            (Occasion::Answered(None), _) if waits => Some(State::Stored),
            (Occasion::Answered(Some(Failure::ApiError)), _) if waits => Some(State::InDoubt),
            (Occasion::Answered(Some(_)), State::SentAgain) if waits => Some(State::InDoubt),
            (Occasion::BindingSeen, State::Sent | State::SentAgain) => Some(State::Sent),
            _ => None,
        };
        if let Some(next) = next {
            reservation.state = next;
            return Vec::new();
        }
        self.replaced = (occasion == Occasion::Reconcile).then_some(id);
        let room = self.by_demand.remove(&id).map(|it| it.room).unwrap_or_default();
        room.iter().for_each(|(target, replicas)| cache.reserve(id, *target, -replicas));
        let is_taken =
            matches!((occasion, state), (Occasion::Answered(None), _) | (Occasion::BindingSeen, State::Stored));
        room.into_iter().map(|(target, _)| target).filter(|_| !is_taken).collect()
    }
}
