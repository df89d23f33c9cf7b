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

pub struct Env {
    pub engine: Engine<Event>,
    pub luck: Luck,
    pub timing: Timing,
    pub facts: Vec<Fact>,
    pub stats: Stats,
    /// Whether decisions come with their reasons.
    pub with_notes: bool,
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
            with_notes: false,
        }
    }

    pub fn now(&self) -> Time {
        self.engine.now()
    }
}
