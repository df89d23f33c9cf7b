//! What every part of the world needs: the clock, the chooser, and somewhere to say what happened.

use super::chooser::{Choices, Chooser, Pins};
use crate::engine::Engine;
use crate::fleet::{DemandId, Stats, Subject, TargetId, Time, Verb};
use crate::profile::Timing;
use crate::runtime::Task;
use crate::scenario::Plan;
use crate::trace::Fact;

/// At one instant, heartbeats come first, then the scenario's events, then the ends of its faults. A fault that
/// begins as another ends thus leaves no gap.
pub const AGENDA_RANK: u32 = 1 << 31;

/// The effect of one event that is undone later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FaultId(pub u32);

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Driver(DriverEvent),
    Report(ReportEvent),
    Started {
        demand: DemandId,
        target: TargetId,
    },
    Provisioned(TargetId),
    Resync,
    /// An event that a deviation held back has arrived.
    HoldOver(Verb),
    /// Ignored if the controller has restarted since `epoch`.
    Controller {
        index: u8,
        epoch: u32,
        task: Task,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum ReportEvent {
    Heartbeat(TargetId),
    /// A probe of a member that hangs times out, or is answered after all.
    ProbeEnds(TargetId),
    /// The last beat of a member that beats rarely has become too old.
    Lapse(TargetId),
    /// A report on copies alone, between two heartbeats.
    Copies(TargetId),
    Copy(DemandId, TargetId),
}

#[derive(Clone, Copy, Debug)]
pub enum DriverEvent {
    /// The scenario's next join, arrival or event.
    Agenda,
    Undo(FaultId),
    /// Looks at whether the next wave of an event can start.
    Wave(u32),
    /// Looks at whether the drain of an upgrade is done.
    Upgrade(FaultId),
}

/// The demands about which an observer is told more than the digest and the detectors need.
#[derive(Clone, Debug)]
pub enum Focus {
    All,
    On(Vec<DemandId>),
    /// None, but it is told each step at which something could go otherwise.
    Steps,
}

#[derive(Clone)]
pub struct Env {
    pub engine: Engine<Event>,
    pub choices: Choices,
    pub pins: Pins,
    pub timing: Timing,
    pub facts: Vec<Fact>,
    pub stats: Stats,
    /// Absent unless the run is observed.
    pub focus: Option<Focus>,
}

impl Env {
    pub fn new(plan: &Plan, chooser: Box<dyn Chooser>, focus: Option<Focus>) -> Self {
        let (choices, timing) = (Choices::new(chooser, &plan.catalog), plan.timing);
        let mut pins = Pins::default();
        plan.pins.iter().for_each(|pin| pins.add(pin.clone(), 0));
        Self { engine: Engine::default(), choices, pins, timing, facts: Vec::new(), stats: Stats::default(), focus }
    }

    pub fn is_observed(&self, subject: Subject) -> bool {
        match &self.focus {
            None | Some(Focus::Steps) => false,
            Some(Focus::All) => true,
            Some(Focus::On(demands)) => subject.demand().is_none_or(|id| demands.contains(&id)),
        }
    }

    pub fn now(&self) -> Time {
        self.engine.now()
    }

    pub fn since(&self) -> Time {
        self.now().as_start_of_state()
    }

    pub fn note_action(&mut self, verb: Verb, subject: Option<Subject>) {
        self.facts.push(Fact::Action { verb, subject, ended: false });
    }
}
