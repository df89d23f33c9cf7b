//! What every part of the world needs: the clock, luck, and somewhere to say what happened.

use super::controllers::Line;
use super::luck::Luck;
use crate::engine::Engine;
use crate::fleet::{DemandId, RecordKind, Stats, Subject, TargetId, Time};
use crate::scenario::Plan;
use crate::scheduler::Timing;
use crate::trace::Fact;

/// At one instant, heartbeats come first, then the scenario's events, then the ends of its faults. A fault that
/// begins as another ends thus leaves no gap.
pub const AGENDA_RANK: u32 = 1 << 31;

/// One event's effect, for as long as its `for` lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HoldId(pub u32);

#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// The scenario's next join, arrival or event.
    Agenda,
    Undo(HoldId),
    /// Looks at whether the next wave of an event can start.
    Wave(u32),
    /// Looks at whether the drain of an upgrade is done.
    Upgrade(HoldId),
    Heartbeat(TargetId),
    /// A report on copies alone, between two heartbeats.
    CopyReport(TargetId),
    Started {
        demand: DemandId,
        target: TargetId,
    },
    Provisioned(TargetId),
    Resync,
    /// Void if the controller has restarted since `epoch`.
    Control {
        station: u8,
        epoch: u32,
        task: Task,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Task {
    Watch(RecordKind),
    /// A delayed key enters the queue.
    Due(Subject),
    /// A reconcile's next write reaches the hub.
    Write(Subject),
    /// A call reaches a member.
    Land(Line),
}

/// The demands about which an observer is told more than the digest and the detectors need.
#[derive(Clone, Debug)]
pub enum Focus {
    All,
    On(Vec<DemandId>),
}

pub struct Env {
    pub engine: Engine<Event>,
    pub luck: Luck,
    pub timing: Timing,
    pub facts: Vec<Fact>,
    pub stats: Stats,
    /// Absent unless the run is observed.
    pub focus: Option<Focus>,
}

impl Env {
    pub fn new(plan: &Plan, seed: u64) -> Self {
        let luck = Luck::new(seed, &plan.catalog);
        Self {
            engine: Engine::default(),
            luck,
            timing: plan.profile.timing,
            facts: Vec::new(),
            stats: Stats::default(),
            focus: None,
        }
    }

    pub fn is_watched(&self, subject: Subject) -> bool {
        match &self.focus {
            None => false,
            Some(Focus::All) => true,
            Some(Focus::On(demands)) => subject.demand().is_none_or(|id| demands.contains(&id)),
        }
    }

    pub fn now(&self) -> Time {
        self.engine.now()
    }
}
