//! A target's state as its original one plus the changes in force.
//!
//! Replaying them in order makes overlapping faults hold until the last ends, whichever ends first.

use std::collections::VecDeque;
use std::sync::Arc;

use super::env::FaultId;
use super::member::Condition;
use super::zones::Zones;
use crate::fleet::{IdMap, Taint, Target, TargetId, TargetSpec, Time};
use crate::scenario::{Outage, TargetChange};

#[derive(Clone, Debug, Default)]
pub struct TargetState {
    pub spec: Arc<TargetSpec>,
    pub condition: Condition,
}

impl TargetState {
    fn apply(&mut self, change: &TargetChange, since: Time) {
        let (spec, condition) = (Arc::make_mut(&mut self.spec), &mut self.condition);
        match change {
            TargetChange::Cordon => spec.cordoned = true,
            TargetChange::Drain => {
                (spec.cordoned, spec.draining, spec.drain_began) = (true, true, since.max(Time::ZERO))
            }
            TargetChange::Uncordon => (spec.cordoned, spec.draining) = (false, false),
            TargetChange::Taint(taints) => {
                spec.taints.retain(|old| !taints.iter().any(|new| (&new.key, new.effect) == (&old.key, old.effect)));
                spec.taints.extend(taints.iter().map(|taint| Taint { since, ..taint.clone() }));
            }
            TargetChange::Untaint(patterns) => spec.taints.retain(|taint| !patterns.iter().any(|it| it.matches(taint))),
            TargetChange::Label { set, remove } => {
                spec.labels.retain(|key, _| !remove.contains(key));
                spec.labels.extend(set.clone());
            }
            TargetChange::Partition(outage) => {
                (condition.partitioned, condition.partition_hangs) = (true, *outage == Outage::Hangs)
            }
            TargetChange::Heal => (condition.partitioned, condition.partition_hangs) = (false, false),
            TargetChange::Crash(outage) => {
                (condition.crashed, condition.crash_hangs) = (true, *outage == Outage::Hangs)
            }
            TargetChange::Degrade => condition.degraded = true,
            TargetChange::LoseZones(label, lost) => {
                condition.zones.lose(spec.labels.get(label).map_or("", |it| it), lost);
                condition.crashed |= condition.zones.are_all_lost();
            }
            TargetChange::Recover => {
                condition.zones = Zones::default();
                (condition.crashed, condition.crash_hangs, condition.degraded) = (false, false, false)
            }
            TargetChange::Misreport(later) => {
                condition.misreport = Some(Arc::new(later.over(condition.misreport.as_deref())))
            }
            TargetChange::RefuseDeletes(demands) => condition.undeletable.push(demands.clone()),
            TargetChange::Leave => spec.leaving = true,
            TargetChange::Resize(amounts) => condition.capacity = condition.capacity.clone().with(amounts),
            TargetChange::SetApis(apis) => condition.apis = apis.clone(),
        }
    }
}

#[derive(Clone, Default)]
struct History {
    base: TargetState,
    /// Oldest first. One without a fault is never undone.
    changes: VecDeque<(Option<FaultId>, TargetChange, Time)>,
    /// The faults that keep its foreign finalizer on. `None` is never undone.
    finalizers: Vec<Option<FaultId>>,
}

#[derive(Clone, Default)]
pub struct TargetFaults(IdMap<TargetId, History>);

impl TargetFaults {
    pub fn declare(&mut self, record: &Target) {
        let (capacity, apis) = (record.report.capacity.clone(), record.report.apis.clone());
        let condition = Condition { capacity, apis, ..Condition::default() };
        self.0[record.id].base = TargetState { spec: Arc::clone(&record.spec), condition };
    }

    /// A re-created record loses the scenario's labels, taints and cordons. Faults of the machine stay in force.
    pub fn record_made(&mut self, record: &Target) {
        use TargetChange::{Cordon, Drain, Label, Leave, Taint, Uncordon, Untaint};
        let history = &mut self.0[record.id];
        history.base.spec = Arc::clone(&record.spec);
        history.changes.retain(|(_, it, _)| {
            !matches!(it, Cordon | Drain | Uncordon | Taint(_) | Untaint(_) | Label { .. } | Leave)
        });
    }

    /// Takes in what a controller wrote on the record, without making the changes in force permanent.
    pub fn record_rewritten(&mut self, old: &Target, new: &Target) {
        let base = Arc::make_mut(&mut self.0[new.id].base.spec);
        let TargetSpec {
            labels,
            taints,
            properties,
            purposes,
            cordoned,
            draining,
            drain_began,
            profile_data,
            leaving: _,
            heartbeat_period: _,
        } = &*new.spec;
        let old = &*old.spec;
        base.labels.retain(|key, _| labels.contains_key(key) || !old.labels.contains_key(key));
        let changed = labels.iter().filter(|(key, value)| old.labels.get(*key) != Some(*value));
        base.labels.extend(changed.map(|(key, value)| (key.clone(), value.clone())));
        base.taints.retain(|taint| taints.contains(taint) || !old.taints.contains(taint));
        base.taints.extend(taints.iter().filter(|taint| !old.taints.contains(taint)).cloned());
        if (old.cordoned, old.draining) != (*cordoned, *draining) {
            (base.cordoned, base.draining, base.drain_began) = (*cordoned, *draining, *drain_began);
        }
        // No fault changes these.
        (base.properties, base.purposes, base.profile_data) =
            (properties.clone(), purposes.clone(), profile_data.clone());
    }

    pub fn forget(&mut self, target: TargetId) {
        self.0[target] = History::default();
    }

    pub fn add(&mut self, target: TargetId, fault: Option<FaultId>, change: &TargetChange, since: Time) {
        let history = &mut self.0[target];
        history.changes.push_back((fault, change.clone(), since));
        while let Some((None, oldest, since)) = history.changes.front() {
            history.base.apply(oldest, *since);
            history.changes.pop_front();
        }
    }

    pub fn add_finalizer(&mut self, target: TargetId, fault: Option<FaultId>) {
        self.0[target].finalizers.push(fault);
    }

    /// Returns whether the fault was still in force on this target.
    pub fn end(&mut self, target: TargetId, fault: FaultId) -> bool {
        let history = &mut self.0[target];
        let before = history.changes.len() + history.finalizers.len();
        history.changes.retain(|(owner, ..)| *owner != Some(fault));
        history.finalizers.retain(|owner| *owner != Some(fault));
        history.changes.len() + history.finalizers.len() < before
    }

    pub fn has_finalizer(&self, target: TargetId) -> bool {
        !self.0[target].finalizers.is_empty()
    }

    pub fn current(&self, target: TargetId) -> TargetState {
        let mut state = self.0[target].base.clone();
        self.0[target].changes.iter().for_each(|(_, change, since)| state.apply(change, *since));
        let condition = &mut state.condition;
        if condition.zones.are_all_lost() {
            condition.zones = Zones::default();
        }
        condition.capacity = condition.zones.capacity(std::mem::take(&mut condition.capacity));
        state
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_controller_wrote_outlasts_a_fault_and_the_fault_does_not() {
        let (mut faults, id) = (TargetFaults::default(), TargetId(0));
        let [by_scenario, by_controller] = ["a:NoSchedule", "b:NoSchedule"].map(|text| text.parse::<Taint>().unwrap());
        faults.add(id, Some(FaultId(0)), &TargetChange::Taint([by_scenario].into()), Time::ZERO);
        let old = Target { spec: faults.current(id).spec, ..Target::default() };
        let mut new = old.clone();
        let spec = Arc::make_mut(&mut new.spec);
        spec.cordoned = true;
        spec.taints.push(by_controller.clone());
        faults.record_rewritten(&old, &new);
        faults.end(id, FaultId(0));
        let spec = faults.current(id).spec;
        assert_eq!((spec.cordoned, &spec.taints[..]), (true, &[by_controller][..]));
    }
}
