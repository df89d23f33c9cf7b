//! `upgrade`: drain, wait for the drain, be down, and uncordon. One fault covers both the drain and the downtime.

use super::faults::{self, Fault, Faults};
use super::targets;
use crate::fleet::{Duration, Finalizer, Records, Subject, TargetId, Verb};
use crate::scenario::{TargetAction, TargetChange};
use crate::world::env::{DriverEvent, Event, FaultId};
use crate::world::state::State;

pub const POLL: Duration = Duration::seconds(5);

/// Whether the hub shows nothing left on the target, not even a copy that is still being removed.
pub fn is_drained(records: &Records, target: TargetId) -> bool {
    let mut bindings = records.demands_on(target).flat_map(|demand| records.bindings_on(demand, target));
    bindings.all(|binding| binding.is_deleting() && !binding.finalizers.has(Finalizer::Sync))
}

/// Without a `downtime`, the target never comes back.
pub fn begin(target: TargetId, downtime: Option<Duration>, faults: &mut Faults, state: &mut State<'_>) -> bool {
    if state.hub.records().target(target).is_none() {
        return false;
    }
    let (fault, now) = (faults.add(Verb::Upgrade, vec![target], downtime.unwrap_or(Duration::MAX)), state.env.now());
    state.env.engine.schedule(now + POLL, Event::Driver(DriverEvent::Upgrade(fault)));
    faults.keep_running_past(now);
    targets::act(Verb::Upgrade, target, &TargetAction::Upgrade, Some(fault), state)
}

/// Takes the target down if its drain is done, and otherwise looks again later.
pub fn check(fault: FaultId, faults: &mut Faults, state: &mut State<'_>) {
    let Some(Fault { targets, lasts, .. }) = faults.get(fault) else { return };
    let (Some(&target), downtime, now) = (targets.first(), *lasts, state.env.now()) else { return };
    if !state.hub.records().target(target).is_some_and(|record| record.spec.draining) {
        // It is gone, or somebody has uncordoned it, which calls the upgrade off.
        return faults.undo(fault, state);
    }
    if !is_drained(state.hub.records(), target) {
        return state.env.engine.schedule(now + POLL, Event::Driver(DriverEvent::Upgrade(fault)));
    }
    state.env.note_action(Verb::Crash, Some(Subject::Target(target)));
    state.target_faults.add(target, Some(fault), &TargetChange::Crash, state.env.since());
    targets::apply_faults(target, state);
    if downtime < Duration::MAX {
        faults::schedule_undo(fault, now + downtime, &mut state.env);
        faults.keep_running_past(now + downtime);
    }
}
