//! Which changes wake each demand of an external scheduler. A change to the demand itself always does.

use std::collections::BTreeSet;

use crate::fleet::{Change, Demand, DemandId, Outcome, Records};
use crate::scheduler::WakeEvent;
use crate::scheduler::parts::wake;

/// A kind of change that should have a demand decided again.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema, strum::EnumCount, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum WakeOn {
    /// A target on which it has a binding changes or goes.
    OwnTargets,
    /// Any target comes, changes or goes.
    AnyTarget,
    /// Room is freed anywhere.
    Room,
    /// A member reports on one of its bindings.
    Status,
}

impl WakeOn {
    pub(super) fn usual(demand: &Demand, outcome: Outcome) -> Vec<Self> {
        let is_content = outcome == Outcome::Placed && !demand.goes_everywhere();
        if is_content { vec![Self::OwnTargets] } else { vec![Self::AnyTarget, Self::Room] }
    }
}

/// The demand that this wakes whatever its answer said.
pub fn always_woken(event: WakeEvent<'_>) -> Option<DemandId> {
    match event {
        WakeEvent::Change(Change::Demand { old, new, .. }) => {
            let barred = old.as_ref().is_some_and(|old| old.barred != new.barred);
            (barred || wake::is_edited(old.as_deref(), new)).then_some(new.id)
        }
        WakeEvent::Change(Change::Binding { old: Some(old), new, .. }) => {
            wake::was_unscheduled(Some(old), new).then_some(new.demand)
        }
        _ => None,
    }
}

#[derive(Clone, Default)]
pub struct WakeSubscriptions([BTreeSet<DemandId>; <WakeOn as strum::EnumCount>::COUNT]);

impl WakeSubscriptions {
    pub fn set(&mut self, demand: DemandId, wanted: &[WakeOn]) {
        for (kind, demands) in <WakeOn as strum::VariantArray>::VARIANTS.iter().zip(&mut self.0) {
            if wanted.contains(kind) {
                demands.insert(demand)
            } else {
                demands.remove(&demand)
            };
        }
    }

    pub fn wake(&self, view: &Records, event: WakeEvent<'_>, woken: &mut Vec<DemandId>) {
        let waiting = |kind: WakeOn| &self.0[kind as usize];
        match event {
            WakeEvent::RoomReturned(_) => woken.extend(waiting(WakeOn::Room)),
            WakeEvent::Change(Change::Target { old, new, gone }) => {
                let resized = old.as_ref().is_some_and(|old| old.report.capacity != new.report.capacity);
                if *gone || resized || old.as_ref().is_none_or(|old| old.filters_differently(new)) {
                    woken.extend(view.demands_on(new.id).filter(|id| waiting(WakeOn::OwnTargets).contains(id)));
                    woken.extend(waiting(WakeOn::AnyTarget));
                    woken.extend(waiting(WakeOn::Room).iter().filter(|_| resized));
                }
            }
            WakeEvent::Change(Change::Binding { old: Some(old), new, gone }) => {
                let reported =
                    new.is_live() && old.status != new.status && waiting(WakeOn::Status).contains(&new.demand);
                woken.extend(reported.then_some(new.demand));
                // Only the watcher safeguard wakes a demand for the deletion of its own binding.
                if old.frees_room(new, *gone) {
                    woken.extend(waiting(WakeOn::Room).iter().filter(|id| **id != new.demand));
                }
            }
            WakeEvent::Change(Change::Binding { old: None, .. } | Change::Demand { .. }) => {}
        }
    }
}
