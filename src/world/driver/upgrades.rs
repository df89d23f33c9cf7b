//! `upgrade`: drain, wait for the drain, be down, and uncordon. One fault covers both the drain and the downtime.

use super::faults::{self, DrainProgress, Fault, Faults};
use super::targets;
use crate::fleet::{Duration, Finalizer, Records, Subject, TargetId, Verb};
use crate::scenario::{Outage, TargetAction, TargetChange};
use crate::trace::{Awaited, EventWait, Fact};
use crate::world::env::{DriverEvent, Event, FaultId};
use crate::world::state::State;

pub const POLL: Duration = Duration::seconds(5);

/// How many bindings the hub shows on the target, counting those whose copy is still being removed.
pub fn left_on(records: &Records, target: TargetId) -> usize {
    let bindings = records.demands_on(target).flat_map(|demand| records.bindings_on(demand, target));
    bindings.filter(|binding| !binding.is_deleting() || binding.finalizers.has(Finalizer::Sync)).count()
}

/// The wait of an upgrade whose drain is not done.
pub fn wait(fault: &Fault) -> Option<EventWait> {
    let (drain, target) = (fault.drain.filter(|_| !fault.over)?, *fault.targets.first()?);
    Some(EventWait { verb: Verb::Upgrade, awaited: Awaited::Drain(target), since: drain.since, waves: None })
}

/// Without a `downtime`, the target never comes back.
pub fn begin(target: TargetId, downtime: Option<Duration>, faults: &mut Faults, state: &mut State<'_>) -> bool {
    if state.hub.records().target(target).is_none() {
        return false;
    }
    let (fault, now) = (faults.add(Verb::Upgrade, vec![target], downtime.unwrap_or(Duration::MAX)), state.env.now());
    state.env.engine.schedule(now + POLL, Event::Driver(DriverEvent::Upgrade(fault)));
    faults.keep_running_past(now);
    let left = left_on(state.hub.records(), target);
    faults.get_mut(fault).into_iter().for_each(|it| it.drain = Some(DrainProgress { since: now, left }));
    targets::act(Verb::Upgrade, target, &TargetAction::Upgrade, Some(fault), state)
}

/// Takes the target down if its drain is done, and otherwise looks again later.
pub fn check(fault: FaultId, faults: &mut Faults, state: &mut State<'_>) {
    let Some(Fault { targets, lasts, drain, .. }) = faults.get_mut(fault) else { return };
    let (Some(&target), downtime, now) = (targets.first(), *lasts, state.env.now()) else { return };
    if !state.hub.records().target(target).is_some_and(|record| record.spec.draining) {
        state.env.facts.push(Fact::UpgradeCalledOff(target));
        return faults.undo(fault, state);
    }
    let left = left_on(state.hub.records(), target);
    if let Some(progress) = drain.as_mut().filter(|_| left > 0) {
        // A slow drain is given the time that it takes.
        if left < progress.left {
            progress.left = left;
            faults.keep_running_past(now);
        }
        return state.env.engine.schedule(now + POLL, Event::Driver(DriverEvent::Upgrade(fault)));
    }
    *drain = None;
    state.env.note_action(Verb::Crash, Some(Subject::Target(target)));
    state.target_faults.add(target, Some(fault), &TargetChange::Crash(Outage::Refuses), state.env.since());
    targets::apply_faults(target, state);
    if downtime < Duration::MAX {
        faults::schedule_undo(fault, now + downtime, &mut state.env);
        faults.keep_running_past(now + downtime);
    }
}
