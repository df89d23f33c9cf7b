//! Who waits for what, so that a change wakes the demands that it could help and no others.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::candidate::Candidate;
use super::filter::Filter;
use crate::fleet::{Binding, Change, Demand, DemandId, IdMap, Policy, PolicyId, Records, Target, TargetId};
use crate::scheduler::WakeEvent;
use crate::scheduler::parts::wake;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wait {
    /// For a target to start admitting it.
    pub target: bool,
    /// For room on a target that already admits it.
    pub room: bool,
    /// For replacements to run.
    pub replacing: bool,
}

/// Demands grouped by policy, so that one look at a target serves each group.
#[derive(Clone, Default)]
struct WaitList(BTreeMap<PolicyId, (Arc<Policy>, BTreeSet<DemandId>)>);

impl WaitList {
    fn join(&mut self, demand: &Demand) {
        let group = self.0.entry(demand.policy.id).or_insert_with(|| (Arc::clone(&demand.policy), BTreeSet::new()));
        group.1.insert(demand.id);
    }

    fn leave(&mut self, policy: PolicyId, demand: DemandId) {
        if self.0.get_mut(&policy).is_some_and(|(_, group)| group.remove(&demand) && group.is_empty()) {
            self.0.remove(&policy);
        }
    }

    fn with(&self, test: impl Fn(&Policy) -> bool) -> impl Iterator<Item = DemandId> {
        self.0.values().filter(move |(policy, _)| test(policy)).flat_map(|(_, group)| group.iter().copied())
    }
}

#[derive(Clone, Default)]
pub struct Waits {
    by_demand: IdMap<DemandId, (PolicyId, Wait)>,
    for_target: WaitList,
    for_room: WaitList,
}

/// The target on which the change may leave less room, or which it may open.
fn crowded(change: &Change) -> Option<TargetId> {
    change.target().filter(|_| match change {
        Change::Binding { old, new, .. } => old.is_none_or(|old| new.frees_room(&old, false)),
        Change::Target { old: Some(old), new, .. } => {
            old.report.capacity != new.report.capacity || old.filters_differently(new)
        }
        _ => false,
    })
}

fn outgrown_on(view: &Records, target: TargetId) -> impl Iterator<Item = DemandId> {
    let is_outgrown = |it: &&Binding| view.active_demand(it.demand).is_some_and(|demand| view.is_outgrown(demand, it));
    let bindings = view.being_released_on(target).flat_map(move |id| view.bindings_on(id, target));
    bindings.filter(|it| it.is_live()).filter(is_outgrown).map(|it| it.demand)
}

impl Waits {
    pub fn set(&mut self, demand: &Demand, wait: Wait) {
        let (policy, was) = std::mem::replace(&mut self.by_demand[demand.id], (demand.policy.id, wait));
        if (policy, was) == (demand.policy.id, wait) {
            return;
        }
        for (queue, waits) in [(&mut self.for_target, wait.target), (&mut self.for_room, wait.room)] {
            queue.leave(policy, demand.id);
            if waits {
                queue.join(demand);
            }
        }
    }

    pub fn wake(&self, filter: &Filter, view: &Records, event: WakeEvent<'_>, woken: &mut Vec<DemandId>) {
        if let WakeEvent::Change(change) = event
            && !view.catalog().sizes.is_empty()
        {
            woken.extend(crowded(change).into_iter().flat_map(|target| outgrown_on(view, target)));
        }
        match event {
            WakeEvent::RoomReturned(target) => woken.extend(self.helped_by_room(filter, view, target)),
            WakeEvent::Change(Change::Demand { old, new, .. }) => {
                if wake::is_edited(old.as_deref(), new) {
                    woken.push(new.id);
                }
            }
            WakeEvent::Change(Change::Target { new, gone: true, .. }) => woken.extend(view.demands_on(new.id)),
            WakeEvent::Change(Change::Target { old, new, .. }) => {
                self.on_target(filter, view, old.as_deref(), new, woken)
            }
            WakeEvent::Change(Change::Binding { old: Some(old), new, gone }) => {
                if new.is_live() && !gone && old.status != new.status && self.wakes_on_status(filter, view, new) {
                    woken.push(new.demand);
                }
                // While a binding of an older, larger revision is there, its demand's room is counted at that size.
                let was_resized = *gone
                    && !view.catalog().sizes.is_empty()
                    && view.demand(new.demand).is_some_and(|it| new.sizes() != it.revision.size.into());
                if old.frees_room(new, *gone) || was_resized {
                    // Only the watcher safeguard wakes a demand for the eviction of its own binding.
                    let is_woken = |id: &DemandId| *id != new.demand || !new.is_evicted() || was_resized;
                    woken.extend(self.helped_by_room(filter, view, new.target).filter(is_woken));
                }
            }
            WakeEvent::Change(Change::Binding { old: None, new, .. }) => {
                // A change of the target between the decision and its write found no binding there to wake it for.
                let admits =
                    |demand: &Arc<Demand>| view.target(new.target).is_some_and(|it| filter.admits(&demand.policy, it));
                woken.extend(view.demand(new.demand).filter(|it| !admits(it)).map(|it| it.id));
            }
        }
    }

    fn wakes_on_status(&self, filter: &Filter, view: &Records, binding: &Binding) -> bool {
        // One report updates both the target and the binding's status, and the target's event can arrive first.
        let is_blocked = || {
            let (target, demand) = (view.target(binding.target)?, view.demand(binding.demand)?);
            Some(filter.is_frozen(target) || filter.lacks_api(&demand.policy, target))
        };
        self.by_demand[binding.demand].1.replacing || binding.status.pending > 0 || is_blocked().unwrap_or(false)
    }

    fn on_target(
        &self,
        filter: &Filter,
        view: &Records,
        old: Option<&Target>,
        new: &Target,
        woken: &mut Vec<DemandId>,
    ) {
        if let Some(old) = old.filter(|old| old.report.stalled != new.report.stalled) {
            woken.extend(old.report.stalled.iter().chain(&new.report.stalled).map(|(id, _)| *id));
        }
        if old.is_some_and(|old| old.report.has_stalled) && !new.report.has_stalled {
            woken.extend(self.for_target.with(|policy| filter.admits(policy, new)));
        }
        let resized = old.is_some_and(|old| old.report.capacity != new.report.capacity);
        if resized {
            woken.extend(self.helped_by_room(filter, view, new.id));
        }
        if !resized && old.is_some_and(|old| !old.filters_differently(new)) {
            return;
        }
        let opened = |policy: &Policy| filter.admits(policy, new) && !old.is_some_and(|old| filter.admits(policy, old));
        woken.extend(self.for_target.with(opened));
        let health_changed = old.is_none_or(|old| old.health != new.health || old.deleted_at != new.deleted_at);
        let must_leave = |policy: &Policy, target: &Target| filter.eviction_reason(policy, target).is_some();
        woken.extend(view.demands_on(new.id).filter(|id| {
            let pending = || view.bindings_on(*id, new.id).iter().any(|binding| binding.status.pending > 0);
            let verdict_changed = |demand: &Arc<Demand>| {
                old.is_some_and(|old| must_leave(&demand.policy, old) != must_leave(&demand.policy, new))
            };
            health_changed
                || self.by_demand[*id].1.replacing
                || (resized && pending())
                || view.demand(*id).is_some_and(verdict_changed)
        }));
    }

    fn helped_by_room(&self, filter: &Filter, view: &Records, id: TargetId) -> impl Iterator<Item = DemandId> {
        let target = view.target(id);
        let admitted = self.for_room.with(move |policy| target.is_some_and(|target| filter.admits(policy, target)));
        admitted.filter(move |waiting| {
            view.active_demand(*waiting).zip(target).is_some_and(|(demand, target)| {
                let held: i64 =
                    view.bindings_on(*waiting, id).iter().filter(|it| it.is_live()).map(Binding::room_held).sum();
                Candidate::unused(view, demand, target).limit > held
            })
        })
    }
}
