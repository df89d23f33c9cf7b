//! When each invariant is checked.

use super::caches::History;
use super::replicas::ReplicaLedger;
use super::versions::Versions;
use super::violation::Checked;
use super::{indexes, room, workers};
use crate::trace::Fact;
use crate::world::state::State;

/// An audit reads every record. So that it costs about as much as the events since the last, it waits for one event
/// for every this many records.
const RECORDS_PER_EVENT: usize = 4;

#[derive(Clone, Default)]
pub struct Invariants {
    replicas: ReplicaLedger,
    versions: Versions,
    history: History,
    events_until_audit: usize,
}

impl Invariants {
    pub const ARE_ON: bool = cfg!(any(debug_assertions, test));

    /// Checks one event, given its facts and the state after it. Now and then it also audits the whole state.
    pub fn after_event(&mut self, facts: &[Fact], state: &State<'_>) -> Checked {
        for fact in facts {
            self.replicas.observe(fact, state.env.now(), state.hub.records())?;
            if let Fact::Write { change, .. } = fact {
                self.versions.observe(change, state.hub.records())?;
                self.history.observe(change);
            }
        }
        workers::check(state)?;
        match self.events_until_audit.checked_sub(1) {
            Some(left) => self.events_until_audit = left,
            None => self.audit(state)?,
        }
        Ok(())
    }

    pub fn audit(&mut self, state: &State<'_>) -> Checked {
        let hub = state.hub.records();
        let records = hub.target_ids().len() + hub.demands().count() + hub.binding_count();
        self.events_until_audit = records / RECORDS_PER_EVENT;
        self.replicas.check(state)?;
        indexes::check(state)?;
        room::check(state)?;
        self.history.check(state)
    }
}
