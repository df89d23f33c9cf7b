//! A controller's single steps, and the ways in which one of them can go otherwise.

use strum::{EnumString, IntoStaticStr, VariantNames};

use super::{Change, ControllerName, DemandId, Duration, RecordKind, Subject, TargetId, Verb};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum StepKind {
    /// The hub sends it a watch event.
    Event,
    Reconcile,
    /// One of its writes reaches the hub.
    Write,
    /// One of its calls reaches a member.
    Call,
    /// It picks at random.
    Pick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub kind: StepKind,
    /// Absent if the scenario itself picks.
    pub controller: Option<ControllerName>,
    pub demand: Option<DemandId>,
    pub target: Option<TargetId>,
    /// For an event.
    pub record: Option<RecordKind>,
    /// For an event: whether it tells of the controller's own write.
    pub is_own: bool,
    /// For a pick: how many results it can have.
    pub choices: u64,
}

impl Step {
    pub fn new(kind: StepKind, controller: ControllerName, key: Subject) -> Self {
        let (controller, demand, target) = (Some(controller), key.demand(), key.target());
        Self { kind, controller, demand, target, record: None, is_own: false, choices: 0 }
    }

    pub fn event(controller: ControllerName, change: &Change, is_own: bool) -> Self {
        let (target, record) = (change.target(), Some(change.kind()));
        Self { target, record, is_own, ..Self::new(StepKind::Event, controller, change.subject()) }
    }
}

/// A watch event is held back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hold {
    pub delay: Duration,
    /// Whether it tells of the controller's own write.
    pub is_own: bool,
    /// Whether it becomes one with the next, if its record changes again meanwhile.
    pub merges: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deviation {
    Hold(Hold),
    FailWrite,
    /// The write is stored, and reported as failed.
    LoseReply,
    RestartAfter(StepKind),
    /// The result that is this many further on.
    PickAnother(u64),
}

impl Deviation {
    pub fn verb(self) -> Verb {
        match self {
            Self::Hold(Hold { merges: true, .. }) => Verb::MergeEvents,
            Self::Hold(Hold { is_own: true, .. }) => Verb::DelayOwnWrite,
            Self::Hold(_) => Verb::DelayEvent,
            Self::FailWrite => Verb::FailWrite,
            Self::LoseReply => Verb::LoseReply,
            Self::RestartAfter(_) => Verb::RestartAfter,
            Self::PickAnother(_) => Verb::PickAnother,
        }
    }

    pub fn applies_to(self, step: &Step) -> bool {
        match self {
            Self::Hold(hold) => step.kind == StepKind::Event && step.is_own == hold.is_own,
            Self::FailWrite | Self::LoseReply => step.kind == StepKind::Write,
            Self::RestartAfter(kind) => step.kind == kind && step.controller.is_some(),
            Self::PickAnother(_) => step.kind == StepKind::Pick,
        }
    }

    pub fn hold(self) -> Option<Hold> {
        if let Self::Hold(hold) = self { Some(hold) } else { None }
    }
}
