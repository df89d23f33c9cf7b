//! Where a heartbeat is the hub's probe, a member that hangs holds one of the health controller's workers.

use std::collections::{BTreeMap, VecDeque};

use crate::fleet::{ControllerName, DemandKind, TargetId, Time};
use crate::world::env::{Event, ReportEvent};
use crate::world::state::State;

pub enum ProbeEnd {
    /// With a reply, or with a refusal.
    Answered,
    TimedOut,
}

#[derive(Clone, Default)]
pub struct Probes {
    /// When each probe that hangs will end.
    hanging: BTreeMap<TargetId, Time>,
    /// For a worker.
    waiting: VecDeque<TargetId>,
}

fn hangs(id: TargetId, state: &State<'_>) -> bool {
    let member = state.members.get(id);
    member.hangs() && !member.reports_ready() && state.hub.records().target(id).is_some()
}

impl Probes {
    fn has_free_worker(&self, state: &State<'_>) -> bool {
        let workers =
            || state.plan.control_plane.config(ControllerName::HEALTH).map(|it| it.queue(DemandKind::Workload).workers);
        self.hanging.is_empty() || workers().is_none_or(|workers| self.hanging.len() < workers as usize)
    }

    /// Begins a probe, unless it has to wait for a worker.
    pub fn ends_at_once(&mut self, id: TargetId, state: &mut State<'_>) -> bool {
        let Some(timeout) = state.plan.control_plane.members.probe_timeout else { return true };
        if !self.has_free_worker(state) {
            self.waiting.push_back(id);
        } else if hangs(id, state) {
            self.end_at(id, state.env.now() + timeout, state);
            if !self.has_free_worker(state) {
                // Even a probe that has nothing new to find takes its place in the queue now.
                state.members.changed.extend(state.hub.records().target_ids());
            }
        } else {
            return true;
        }
        false
    }

    fn end_at(&mut self, id: TargetId, at: Time, state: &mut State<'_>) {
        self.hanging.insert(id, at);
        state.env.engine.schedule(at, Event::Report(ReportEvent::ProbeEnds(id)));
    }

    pub fn answer_if_back(&mut self, id: TargetId, state: &mut State<'_>) {
        if self.hanging.contains_key(&id) && !hangs(id, state) {
            self.end_at(id, state.env.now(), state);
        }
    }

    /// Absent if that probe has ended already.
    pub fn end(&mut self, id: TargetId, state: &State<'_>) -> Option<ProbeEnd> {
        self.hanging.get(&id).filter(|at| **at == state.env.now())?;
        self.hanging.remove(&id);
        Some(if hangs(id, state) { ProbeEnd::TimedOut } else { ProbeEnd::Answered })
    }

    pub fn next_waiting(&mut self, state: &State<'_>) -> Option<TargetId> {
        self.has_free_worker(state).then(|| self.waiting.pop_front())?
    }
}
