//! The events that are undone later, and their undoing.

use std::ops::Range;

use super::targets;
use crate::fleet::{Duration, Subject, TargetId, Time, Verb};
use crate::trace::Fact;
use crate::world::control_loop;
use crate::world::env::{AGENDA_RANK, DriverEvent, Env, Event, FaultId};
use crate::world::state::State;

#[derive(Clone)]
pub struct Fault {
    pub verb: Verb,
    /// Empty for a fault of the control plane.
    pub targets: Vec<TargetId>,
    pub lasts: Duration,
    pub over: bool,
    /// For an upgrade, until its target goes down.
    pub drain: Option<DrainProgress>,
}

#[derive(Clone, Copy)]
pub struct DrainProgress {
    pub since: Time,
    /// The fewest bindings that have been left.
    pub left: usize,
}

#[derive(Clone, Default)]
pub struct Faults {
    /// In the order in which they began.
    all: Vec<Fault>,
    /// The time of the last thing that waves and upgrades have done or are due to do.
    busy_until: Option<Time>,
}

pub fn schedule_undo(fault: FaultId, at: Time, env: &mut Env) {
    env.engine.schedule_ranked(at, (AGENDA_RANK + 1).saturating_add(fault.0), Event::Driver(DriverEvent::Undo(fault)));
}

impl Faults {
    pub fn add(&mut self, verb: Verb, targets: Vec<TargetId>, lasts: Duration) -> FaultId {
        self.all.push(Fault { verb, targets, lasts, over: false, drain: None });
        FaultId(self.all.len() as u32 - 1)
    }

    pub fn get_mut(&mut self, fault: FaultId) -> Option<&mut Fault> {
        self.all.get_mut(fault.0 as usize)
    }

    /// How many have begun. Two such counts make a range for [`Self::between`].
    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn between(&self, range: &Range<usize>) -> &[Fault] {
        &self.all[range.clone()]
    }

    pub fn busy_until(&self) -> Option<Time> {
        self.busy_until
    }

    pub fn keep_running_past(&mut self, at: Time) {
        self.busy_until = self.busy_until.max(Some(at));
    }

    pub fn undo(&mut self, fault: FaultId, state: &mut State<'_>) {
        let Some(Fault { verb, targets, over, .. }) = self.all.get_mut(fault.0 as usize) else { return };
        *over = true;
        let verb = *verb;
        for target in std::mem::take(targets) {
            if state.target_faults.end(target, fault) {
                state.env.facts.push(Fact::Action { verb, subject: Some(Subject::Target(target)), ended: true });
                targets::apply_faults(target, state);
            }
        }
        if matches!(verb, Verb::Restart | Verb::Lag | Verb::ApiErrors) {
            match state.control_plane_faults.end(fault, state.env.now()) {
                Some(backlog) => schedule_undo(fault, state.env.now() + backlog, &mut state.env),
                None => state.env.facts.push(Fact::Action { verb, subject: None, ended: true }),
            }
            control_loop::start(state);
        }
    }
}
