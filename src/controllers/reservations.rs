//! Room that a scheduler's other workers must leave alone, until its cache shows the decision that takes it.

use rustc_hash::FxHashMap;

use crate::fleet::{Demand, DemandId, Records, Reserved, TargetId};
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
    room: Vec<Reserved>,
    state: State,
}

#[derive(Clone, Default)]
pub struct Reservations {
    by_demand: FxHashMap<DemandId, Reservation>,
    /// The demand whose reservation has just made way for its next decision.
    replaced: Option<DemandId>,
}

fn room_taken(demand: &Demand, edit: &Edit) -> Option<Reserved> {
    let room = match edit {
        Edit::Bind { place: BindTarget::Known(target), replicas, .. } => {
            Reserved { demand: demand.id, target: *target, replicas: (*replicas)?, sizes: demand.revision.size.into() }
        }
        Edit::Resize { binding, replicas } => {
            Reserved { replicas: (*replicas)? - binding.room_held(), ..Reserved::by(binding) }
        }
        _ => return None,
    };
    (room.replicas > 0).then_some(room)
}

impl Reservations {
    pub fn add(&mut self, demand: &Demand, edits: &[Edit]) {
        let (id, room): (DemandId, Vec<Reserved>) =
            (demand.id, edits.iter().filter_map(|it| room_taken(demand, it)).collect());
        let state = if self.replaced.take() == Some(id) { State::SentAgain } else { State::Sent };
        if !room.is_empty() {
            self.by_demand.insert(id, Reservation { room, state });
        }
    }

    pub fn of(&self, id: DemandId) -> &[Reserved] {
        self.by_demand.get(&id).map_or(&[], |it| &it.room)
    }

    pub fn all(&self) -> Vec<Reserved> {
        self.by_demand.values().flat_map(|it| &it.room).copied().collect()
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
        room.iter().for_each(|it| cache.reserve(it.given_back()));
        let is_taken =
            matches!((occasion, state), (Occasion::Answered(None), _) | (Occasion::BindingSeen, State::Stored));
        room.into_iter().map(|it| it.target).filter(|_| !is_taken).collect()
    }
}
