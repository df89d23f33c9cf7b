//! A cache shows each record as the hub once had it, never goes back, and equals the hub once its watch has caught up.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use strum::VariantArray;

use super::violation::{Checked, require};
use crate::fleet::{BindingId, Change, ControllerName, RecordKind, Records, Subject, Version};
use crate::runtime;
use crate::world::state::State;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum RecordId {
    Of(Subject),
    Binding(BindingId),
}

/// Which record the change is about, and its new version.
fn identify(change: &Change) -> (RecordId, Version) {
    match change {
        Change::Target { new, .. } => (RecordId::Of(change.subject()), new.version),
        Change::Demand { new, .. } => (RecordId::Of(change.subject()), new.version),
        Change::Binding { new, .. } => (RecordId::Binding(new.id), new.version),
    }
}

/// Caches share the hub's allocations, so comparing pointers is enough.
fn have_same_result(one: &Change, other: &Change) -> bool {
    match (one, other) {
        (Change::Target { new, .. }, Change::Target { new: other, .. }) => Arc::ptr_eq(new, other),
        (Change::Demand { new, .. }, Change::Demand { new: other, .. }) => Arc::ptr_eq(new, other),
        (Change::Binding { new, .. }, Change::Binding { new: other, .. }) => new == other,
        _ => false,
    }
}

fn shows(records: &Records, change: &Change) -> bool {
    match change {
        Change::Target { new, .. } => records.target(new.id).is_some_and(|it| Arc::ptr_eq(it, new)),
        Change::Demand { new, .. } => records.demand(new.id).is_some_and(|it| Arc::ptr_eq(it, new)),
        Change::Binding { new, .. } => records.binding(new.demand, new.target, new.id) == Some(new),
    }
}

#[derive(Clone, Default)]
pub struct History {
    /// Each record as it was when every cache was last up to date, and every write since.
    writes: FxHashMap<(RecordId, Version), Change>,
    /// What each cache has shown since then.
    shown: FxHashMap<(ControllerName, RecordId), Version>,
}

impl History {
    pub fn observe(&mut self, change: &Change) {
        self.writes.insert(identify(change), change.clone());
    }

    pub fn check(&mut self, state: &State<'_>) -> Checked {
        let (hub, mut any_is_behind) = (state.hub.records(), false);
        for process in &state.processes {
            let Some(controller) = &process.runtime else { continue };
            let (Some(cache), name) = (controller.cache(), process.name.as_str()) else { continue };
            for record in runtime::list(cache) {
                let (id, version) = identify(&record);
                let was_written = self.writes.get(&(id, version)).is_some_and(|it| have_same_result(it, &record));
                require!(was_written, "the cache of {name} has a record that the hub never had");
                let earlier = self.shown.insert((process.name, id), version);
                require!(earlier <= Some(version), "the cache of {name} went back to an older version");
            }
            let is_behind = |kind: RecordKind| controller.awaits_watch_events(kind);
            let lacks = |one: &Records, other: &Records| {
                let is_current = |kind: RecordKind| controller.config().reads(kind).is_some() && !is_behind(kind);
                runtime::list(other).any(|record| is_current(record.kind()) && !shows(one, &record))
            };
            require!(
                !lacks(cache, hub) && !lacks(hub, cache),
                "the cache of {name} differs from the hub, and no watch event is on its way"
            );
            any_is_behind |= RecordKind::VARIANTS.iter().copied().any(is_behind);
        }
        if !any_is_behind {
            self.shown.clear();
            self.writes.retain(|_, change| shows(hub, change));
        }
        Ok(())
    }
}
