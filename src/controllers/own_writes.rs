//! The demands whose bindings a scheduler may have changed, without its cache showing that yet.
//!
//! A decision on such a view that changes nothing would never conflict, and nothing would wake the demand again.

use crate::fleet::{Binding, Change, DemandId, IdMap};
use crate::scheduler::Edit;
use crate::trace::Failure;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Seen,
    /// The hub has yet to answer.
    Sent,
    Unseen,
    /// The hub is being asked whether the cache is up to date.
    Checking,
}

#[derive(Clone, Default)]
pub struct OwnWrites(IdMap<DemandId, State>);

impl OwnWrites {
    /// Returns whether the decision has to be checked against the hub even if it has nothing to write.
    pub fn decided(&mut self, id: DemandId, edits: &[Edit]) -> bool {
        let moves = edits.iter().any(|it| matches!(it, Edit::Bind { .. } | Edit::Resize { .. } | Edit::Unbind { .. }));
        let state = &mut self.0[id];
        *state = match (*state, moves) {
            (State::Seen, true) => State::Sent,
            (State::Unseen, false) => State::Checking,
            (state, _) => state,
        };
        *state == State::Checking
    }

    pub fn answered(&mut self, id: DemandId, failure: Option<Failure>) {
        self.0[id] = match (self.0[id], failure) {
            (State::Seen, _) | (State::Sent, Some(Failure::Conflict)) | (State::Checking, None) => State::Seen,
            _ => State::Unseen,
        };
    }

    pub fn observe(&mut self, change: &Change) {
        let Change::Binding { old, new, .. } = change else { return };
        let placed = |it: &Binding| (it.replicas, it.is_deleting() && !it.is_evicted());
        if old.is_none_or(|old| placed(&old) != placed(new)) && self.0[new.demand] == State::Unseen {
            self.0[new.demand] = State::Seen;
        }
    }
}
