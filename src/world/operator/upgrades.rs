//! `upgrade`: drain, wait for the drain, be down, and uncordon. One hold covers both the drain and the downtime.

use super::Hold;
use crate::fleet::{Duration, Finalizer, Records, Subject, TargetId, Verb};
use crate::scenario::{TargetAction, TargetChange};
use crate::world::World;
use crate::world::env::{Event, HoldId};

pub const POLL: Duration = Duration::seconds(5);

/// Whether the hub shows nothing left on the target, not even a copy that is still being removed.
pub fn is_drained(records: &Records, target: TargetId) -> bool {
    let mut bindings = records.demands_on(target).flat_map(|demand| records.bindings_on(demand, target));
    bindings.all(|binding| binding.is_deleting() && !binding.finalizers.has(Finalizer::Sync))
}

impl World<'_> {
    /// Without a `downtime`, the target never comes back.
    pub(super) fn begin_upgrade(&mut self, target: TargetId, downtime: Option<Duration>) -> bool {
        if self.hub.records().target(target).is_none() {
            return false;
        }
        let hold = self.new_hold(Verb::Upgrade, vec![target], downtime.unwrap_or(Duration::MAX));
        self.env.engine.schedule(self.env.now() + POLL, Event::Upgrade(hold));
        self.keep_running_past(self.env.now());
        self.act_on_target(Verb::Upgrade, target, &TargetAction::Upgrade, Some(hold))
    }

    pub(in crate::world) fn continue_upgrade(&mut self, hold: HoldId) {
        let Some(Hold { targets, lasts, .. }) = self.operator.holds.get(hold.0 as usize) else { return };
        let (Some(&target), downtime, now) = (targets.first(), *lasts, self.env.now()) else { return };
        if !self.hub.records().target(target).is_some_and(|record| record.spec.draining) {
            // It is gone, or somebody has uncordoned it, which calls the upgrade off.
            return self.undo(hold);
        }
        if !is_drained(self.hub.records(), target) {
            return self.env.engine.schedule(now + POLL, Event::Upgrade(hold));
        }
        self.note(Verb::Crash, Some(Subject::Target(target)));
        self.holds.add(target, Some(hold), &TargetChange::Crash, self.since());
        self.enforce_holds(target);
        if downtime < Duration::MAX {
            self.schedule_undo(hold, now + downtime);
            self.keep_running_past(now + downtime);
        }
    }
}
