//! Replicas are conserved: every count on a member follows from the facts, and only sync raises a total.

use rustc_hash::FxHashMap;

use super::violation::{Checked, require};
use crate::fleet::{DemandId, Records, TargetId, Time};
use crate::trace::{ChangedBy, Counts, Fact};
use crate::world::state::State;

/// The counts of each copy that has replicas, by the facts alone.
#[derive(Clone, Default)]
pub struct ReplicaLedger(FxHashMap<(DemandId, TargetId), Counts>);

impl ReplicaLedger {
    pub fn observe(&mut self, fact: &Fact, now: Time, names: &Records) -> Checked {
        let &Fact::Replicas { demand, target, before, after, changed_by } = fact else { return Ok(()) };
        let (name, on) = (names.demand_name(demand), names.target_name(target));
        let known = self.0.remove(&(demand, target)).unwrap_or_default();
        require!(known == before, "replicas of {name} on {on} changed with no fact, from {known:?} to {before:?}");
        require!(after.pending.min(after.starting).min(after.running) >= 0, "{name} on {on} has {after:?}");
        let is_allowed = match changed_by {
            ChangedBy::Sync => true,
            ChangedBy::Fault => after.total() <= before.total(),
            ChangedBy::Release => after.total() == before.total(),
            // What is `placed` appears without sync.
            ChangedBy::Member => after.total() == before.total() || (now == Time::ZERO && before.total() == 0),
        };
        require!(is_allowed, "{on} made or lost replicas of {name} by itself");
        self.0.extend((after.total() > 0).then_some(((demand, target), after)));
        Ok(())
    }

    pub fn check(&self, state: &State<'_>) -> Checked {
        let (names, mut copies) = (state.hub.records(), 0);
        for (demand, entry) in names.catalog().demands.iter() {
            for copy in state.members.copies(demand).iter() {
                let (name, on, counts) = (&entry.name, names.target_name(copy.target), copy.counts);
                let known = self.0.get(&(demand, copy.target)).copied().unwrap_or_default();
                require!(
                    known == counts,
                    "replicas of {name} on {on} changed with no fact, from {known:?} to {counts:?}"
                );
                require!(counts.starting == copy.due_to_start(), "starting replicas of {name} on {on} have no timer");
                copies += usize::from(counts.total() > 0);
            }
        }
        require!(copies == self.0.len(), "a copy was removed with no fact");
        Ok(())
    }
}
