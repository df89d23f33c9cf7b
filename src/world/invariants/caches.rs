//! A cache shows each record as the hub once had it, and equals the hub once no watch event is on its way.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::violation::{Checked, require};
use crate::fleet::{Binding, BindingId, Change, Demand, DemandId, Records, Target, TargetId, Version};
use crate::world::state::State;

/// The records that the hub has replaced or removed since every cache was last up to date.
#[derive(Default)]
pub struct History {
    targets: FxHashMap<(TargetId, Version), Arc<Target>>,
    demands: FxHashMap<(DemandId, Version), Arc<Demand>>,
    bindings: FxHashMap<(BindingId, Version), Binding>,
}

impl History {
    pub fn observe(&mut self, change: &Change) {
        match change {
            Change::Target { old, .. } => self.targets.extend(old.clone().map(|it| ((it.id, it.version), it))),
            Change::Demand { old, .. } => self.demands.extend(old.clone().map(|it| ((it.id, it.version), it))),
            Change::Binding { old, .. } => self.bindings.extend(old.map(|it| ((it.id, it.version), it))),
        }
    }

    pub fn check(&mut self, state: &State<'_>) -> Checked {
        let (hub, mut any_is_behind) = (state.hub.records(), false);
        for process in &state.processes {
            let Some(runtime) = &process.runtime else { continue };
            let (Some(cache), holder) = (runtime.cache(), process.name.as_str()) else { continue };
            require!(self.covers(cache, hub), "the cache of {holder} has a record that the hub never had");
            if runtime.awaits_watch_events() {
                any_is_behind = true;
            } else {
                let current = Self::default();
                require!(
                    current.covers(cache, hub) && current.covers(hub, cache),
                    "the cache of {holder} differs from the hub, and no watch event is on its way"
                );
            }
        }
        if !any_is_behind {
            *self = Self::default();
        }
        Ok(())
    }

    /// Whether each of the records is either in `current` or in this history. Caches share the hub's allocations.
    fn covers(&self, records: &Records, current: &Records) -> bool {
        let has_target = |it: &Arc<Target>| {
            [current.target(it.id), self.targets.get(&(it.id, it.version))]
                .iter()
                .flatten()
                .any(|known| Arc::ptr_eq(known, it))
        };
        let has_demand = |it: &Arc<Demand>| {
            [current.demand(it.id), self.demands.get(&(it.id, it.version))]
                .iter()
                .flatten()
                .any(|known| Arc::ptr_eq(known, it))
        };
        let has_binding = |it: &Binding| {
            current.binding(it.demand, it.target, it.id) == Some(it)
                || self.bindings.get(&(it.id, it.version)) == Some(it)
        };
        records.targets().all(has_target)
            && records.demands().all(has_demand)
            && records.catalog().demands.iter().flat_map(|(id, _)| records.bindings(id)).all(has_binding)
    }
}
