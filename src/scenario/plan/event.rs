//! What a scenario's events do.

use std::sync::Arc;

use super::{Pin, TargetSelection};
use crate::fleet::{
    Apis, ControllerName, Delay, DemandId, Duration, IntOrPercent, Labels, Name, PolicyEdit, RecordKind,
    ResourceRequests, SizeId, Taint, TargetId, Time, Toleration, Verb,
};

#[derive(Clone, Debug)]
pub struct PlannedEvent {
    pub at: Time,
    pub verb: Verb,
    pub action: Action,
    /// When to undo it. Absent: never.
    pub lasts: Option<Duration>,
    pub waves: Option<Waves>,
}

/// Splits an event's targets into batches that are hit one after another.
#[derive(Clone, Debug)]
pub struct Waves {
    pub batch: Batch,
    /// The least time from the start of one wave to the next.
    pub every: Duration,
    /// Whether the next also waits until drains are done and replacements run.
    pub settled: bool,
}

#[derive(Clone, Debug)]
pub enum Batch {
    Size(IntOrPercent),
    /// One for each value of the label, in order, and then one for the targets without it.
    ByLabel(Name),
}

#[derive(Clone, Debug)]
pub enum Action {
    Targets(TargetSelection, TargetAction),
    Demands(Arc<[DemandId]>, DemandAction),
    ControlPlane(ControlPlaneFault),
    Deviate(Arc<Pin>),
}

#[derive(Clone, Debug)]
pub enum TargetAction {
    Change(TargetChange),
    Upgrade,
    Terminate,
    Leave,
    Lose,
}

/// What becomes of calls to a member that is cut off or down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    Refuses,
    Hangs,
}

impl Outage {
    pub fn new(hang: bool) -> Self {
        if hang { Self::Hangs } else { Self::Refuses }
    }
}

/// What a member reports in place of the truth.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Misreport {
    pub apis: Option<Apis>,
    pub capacity: ResourceRequests,
    pub ready: Option<bool>,
}

impl Misreport {
    /// What this one leaves out stays as the earlier one has it.
    pub fn over(&self, earlier: Option<&Self>) -> Self {
        let Self { apis, capacity, ready } = earlier.cloned().unwrap_or_default();
        let capacity = capacity.iter().chain(self.capacity.iter()).collect();
        Self { apis: self.apis.clone().or(apis), capacity, ready: self.ready.or(ready) }
    }
}

/// A change to a target that can be taken back.
#[derive(Clone, Debug)]
pub enum TargetChange {
    Cordon,
    Drain,
    Uncordon,
    Partition(Outage),
    Heal,
    Crash(Outage),
    Recover,
    Taint(Vec<Taint>),
    /// Removes the taints that these match.
    Untaint(Vec<Toleration>),
    Label {
        set: Labels,
        remove: Vec<Name>,
    },
    Resize(ResourceRequests),
    SetApis(Apis),
    Degrade,
    /// The nodes in those values of that label fail. A cluster that has no others crashes.
    LoseZones(Name, Arc<[Name]>),
    Misreport(Misreport),
    /// Of these demands' copies, sorted. Absent: of all.
    RefuseDeletes(Option<Arc<[DemandId]>>),
    /// It is to live on once its record is gone.
    Leave,
}

#[derive(Clone, Debug)]
pub enum DemandAction {
    Edit {
        /// A percentage is of what it wants then.
        replicas: Option<IntOrPercent>,
        clusters: Option<Option<u32>>,
        policy: Option<PolicyEdit>,
    },
    Release {
        /// Absent: as the last revision.
        size: Option<SizeId>,
        /// Sorted.
        fails_on: Option<Arc<[TargetId]>>,
    },
    /// Without targets, a random binding.
    Evict(Option<TargetSelection>),
    Delete,
    Create,
    Touch,
    Rebalance,
    Restore,
}

/// Trouble in the control plane itself. An absent controller or kind means all.
#[derive(Clone, Copy, Debug)]
pub enum ControlPlaneFault {
    Restart { controller: Option<ControllerName> },
    Lag { controller: Option<ControllerName>, kind: Option<RecordKind>, delay: Delay },
    ApiErrors { controller: Option<ControllerName>, per_million: u64 },
}
