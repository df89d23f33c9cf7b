//! A target's state as its original one plus the alterations in force.
//!
//! Replaying them in order makes overlapping faults hold until the last ends, whichever ends first.

use std::collections::VecDeque;
use std::sync::Arc;

use super::env::HoldId;
use super::members::Condition;
use crate::fleet::{IdMap, Taint, Target, TargetId, TargetSpec, Time};
use crate::scenario::TargetChange;

#[derive(Clone, Debug, Default)]
pub struct State {
    pub spec: Arc<TargetSpec>,
    pub condition: Condition,
}

impl State {
    fn alter(&mut self, alteration: &TargetChange, since: Time) {
        let (spec, condition) = (Arc::make_mut(&mut self.spec), &mut self.condition);
        match alteration {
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
            TargetChange::Partition => condition.partitioned = true,
            TargetChange::Heal => condition.partitioned = false,
            TargetChange::Crash => condition.crashed = true,
            TargetChange::Recover => condition.crashed = false,
            TargetChange::Resize(amounts) => condition.capacity = condition.capacity.clone().with(amounts),
            TargetChange::SetApis(apis) => condition.apis = apis.clone(),
        }
    }
}

#[derive(Default)]
struct Layers {
    base: State,
    /// Oldest first. One without a hold is for good.
    alterations: VecDeque<(Option<HoldId>, TargetChange, Time)>,
    /// Who holds its foreign finalizer. `None` never lets go.
    finalizing: Vec<Option<HoldId>>,
}

#[derive(Default)]
pub struct Holds(IdMap<TargetId, Layers>);

impl Holds {
    pub fn declare(&mut self, record: &Target) {
        let (capacity, apis) = (record.report.capacity.clone(), record.report.apis.clone());
        let condition = Condition { capacity, apis, ..Condition::default() };
        self.0[record.id].base = State { spec: Arc::clone(&record.spec), condition };
    }

    /// A rebuilt record has none of what operators wrote on the lost one, but the machine's troubles go on.
    pub fn record_made(&mut self, record: &Target) {
        use TargetChange::{Crash, Heal, Partition, Recover, Resize, SetApis};
        let layers = &mut self.0[record.id];
        layers.base.spec = Arc::clone(&record.spec);
        layers
            .alterations
            .retain(|(_, it, _)| matches!(it, Partition | Heal | Crash | Recover | Resize(_) | SetApis(_)));
    }

    /// Takes in what a controller wrote on the record, without making the alterations in force permanent.
    pub fn record_rewritten(&mut self, old: &Target, new: &Target) {
        let base = Arc::make_mut(&mut self.0[new.id].base.spec);
        let labels = new.spec.labels.iter().filter(|(key, value)| old.spec.labels.get(*key) != Some(*value));
        base.labels.extend(labels.map(|(key, value)| (key.clone(), value.clone())));
        (base.purposes, base.profile_data) = (new.spec.purposes.clone(), new.spec.profile_data.clone());
    }

    pub fn forget(&mut self, target: TargetId) {
        self.0[target] = Layers::default();
    }

    pub fn add(&mut self, target: TargetId, hold: Option<HoldId>, alteration: &TargetChange, since: Time) {
        let layers = &mut self.0[target];
        layers.alterations.push_back((hold, alteration.clone(), since));
        while let Some((None, oldest, since)) = layers.alterations.front() {
            layers.base.alter(oldest, *since);
            layers.alterations.pop_front();
        }
    }

    pub fn hold_finalizer(&mut self, target: TargetId, hold: Option<HoldId>) {
        self.0[target].finalizing.push(hold);
    }

    /// Returns whether the hold was still in force on this target.
    pub fn release(&mut self, target: TargetId, hold: HoldId) -> bool {
        let layers = &mut self.0[target];
        let before = layers.alterations.len() + layers.finalizing.len();
        layers.alterations.retain(|(holder, ..)| *holder != Some(hold));
        layers.finalizing.retain(|holder| *holder != Some(hold));
        layers.alterations.len() + layers.finalizing.len() < before
    }

    pub fn has_finalizer(&self, target: TargetId) -> bool {
        !self.0[target].finalizing.is_empty()
    }

    pub fn state(&self, target: TargetId) -> State {
        let mut state = self.0[target].base.clone();
        self.0[target].alterations.iter().for_each(|(_, alteration, since)| state.alter(alteration, *since));
        state
    }
}
