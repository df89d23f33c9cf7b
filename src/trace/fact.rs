//! The kinds of fact.

use super::Backlog;
use crate::fleet::{
    Actor, Change, ControllerName, DemandId, Deviation, Duration, EvictionVerdict, Notes, Outcome, Replicas,
    RevisionNumber, Step, Subject, TargetId, Time, Verb,
};

/// The replicas of one copy, by state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub pending: Replicas,
    pub starting: Replicas,
    pub running: Replicas,
}

impl Counts {
    pub fn total(self) -> Replicas {
        self.pending + self.admitted()
    }

    /// Those that take room.
    pub fn admitted(self) -> Replicas {
        self.starting + self.running
    }
}

/// Why a copy's counts changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ChangedBy {
    /// The control plane applied or removed it.
    Sync,
    /// The member started replicas, or found room for them.
    Member,
    /// A crash, a resize, or the end of the member.
    Fault,
    /// The member's own rolling update.
    Release,
}

/// How far a copy is with a revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum UpdateStage {
    /// It has been given it, and none of its replicas will ever run.
    Failing,
    /// It has been given it.
    Begun,
    /// No replica of an earlier one is left.
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum MemberEvent {
    Made,
    /// It went down or came back, or its capacity, its APIs or its behaviour changed.
    Altered,
    Destroyed,
    /// It lives on outside the fleet.
    Left,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Failure {
    Conflict,
    NotFound,
    ApiError,
    Unreachable,
    MissingApi,
    DeleteRefused,
}

/// A member's true state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum MemberState {
    #[default]
    Absent,
    Up,
    Partitioned,
    Crashed,
    Degraded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SyncBlocker {
    TargetGone,
    Terminating,
    Unready,
    /// The rollout has not let the binding through.
    Rollout,
    /// An older copy has to go first.
    OlderCopy,
    /// Earlier tries have failed.
    Backoff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// For the target to be empty.
    Drain(TargetId),
    /// For the demand to run as many as it did before the wave.
    Replicas(DemandId),
    /// For a target that is down for ever.
    Return(TargetId),
}

/// A wave or an upgrade that cannot go on yet.
#[derive(Clone, Copy, Debug)]
pub struct EventWait {
    pub verb: Verb,
    pub awaited: Awaited,
    pub since: Time,
    /// How many of its event's waves have begun, and how many there are.
    pub waves: Option<(usize, usize)>,
}

#[derive(Clone, Debug)]
// Every detector matches on every fact, and a tag of its own is quicker to read than one hidden in a field.
#[repr(u8)]
pub enum Fact {
    /// Told only at the end of the run.
    EventWaits(EventWait),
    /// The scenario did something, or its `for` ran out.
    Action {
        verb: Verb,
        subject: Option<Subject>,
        ended: bool,
    },
    /// A generator of chaos made an event. Told only if the run is observed.
    ChaosEvent {
        generator: u32,
        subject: Option<Subject>,
        lasts: Option<Duration>,
        draws: Vec<i64>,
    },
    /// Its target was uncordoned or removed before the drain was done.
    UpgradeCalledOff(TargetId),
    /// The scenario tried to do something, but nothing that it named was there.
    ActionMissed {
        verb: Verb,
    },
    Write {
        by: Actor,
        change: Change,
    },
    Member {
        target: TargetId,
        event: MemberEvent,
        state: MemberState,
    },
    /// What a member says of itself, or whether it deletes, has changed. Told only if the run is observed.
    Conduct {
        target: TargetId,
        misreports: bool,
        refuses_deletes: bool,
    },
    Revision {
        demand: DemandId,
        target: TargetId,
        revision: RevisionNumber,
        stage: UpdateStage,
    },
    /// The scheduler learnt of a change, and queued these. Told only if the run is observed.
    WatchEvent {
        change: Change,
        woke: Vec<DemandId>,
    },
    /// A binding calls for work on its member, and sync leaves that for later. Told only if the run is observed.
    SyncDeferred {
        demand: DemandId,
        target: TargetId,
        why: SyncBlocker,
    },
    /// What the detectors hold a demand to has changed. Told only if the run is observed.
    Wanted {
        demand: DemandId,
        replicas: Replicas,
    },
    Replicas {
        demand: DemandId,
        target: TargetId,
        before: Counts,
        after: Counts,
        changed_by: ChangedBy,
    },
    Decided {
        demand: DemandId,
        outcome: Outcome,
        edits: usize,
        /// Empty unless the run is observed.
        notes: Notes,
        /// What the cycle's view lacked. Empty unless the run is observed.
        backlog: Backlog,
    },
    /// The demand's last cycle comes again, with the same result, once a `period` up to `last`. Never told if the run is
    /// observed, since each is then played.
    CyclesSkipped {
        demand: DemandId,
        last: Time,
        period: Duration,
    },
    EvictionChecked {
        demand: DemandId,
        target: TargetId,
        verdict: EvictionVerdict,
    },
    /// A step at which something could have gone otherwise. Told only if steps are asked for, after the event's changes.
    Step {
        step: Step,
        /// The position of the pin that made it do so, if one did.
        pin: Option<usize>,
    },
    /// A step went otherwise, because of the pin at that position. Those of chaos have none.
    Deviated {
        step: Step,
        deviation: Deviation,
        pin: Option<usize>,
        /// What the event tells of.
        change: Option<Box<Change>>,
    },
    /// An event that was held back and the next for its record became one.
    Merged {
        step: Step,
        pin: Option<usize>,
    },
    /// A controller tried something that had no effect.
    Failed {
        by: ControllerName,
        subject: Subject,
        target: Option<TargetId>,
        why: Failure,
    },
}

impl Fact {
    /// A controller cannot know what it has not seen, so the world fills that in.
    pub fn decided(demand: DemandId, outcome: Outcome, edits: usize, notes: Notes) -> Self {
        Self::Decided { demand, outcome, edits, notes, backlog: Backlog::default() }
    }
}
