//! What a scenario's events do.

use std::sync::Arc;

use wildmatch::WildMatch;

use crate::fleet::{
    Api, Apis, Budget, Controller, Delay, DemandId, Duration, IntOrPercent, Labels, Mode, Name, PerTarget, Policy,
    Preference, ProfileData, RecordKind, Replicas, Request, RolloutLimits, Selector, Spread, Taint, TargetId, Term,
    Time, Toleration, Verb,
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
    OnTargets(TargetSelection, TargetAction),
    OnDemands(Arc<[DemandId]>, DemandAction),
    OnControlPlane(ControlPlaneFault),
}

/// Which targets an event hits. Only the declared ones are known before the run.
#[derive(Clone, Debug, Default)]
pub struct TargetSelection {
    pub declared: Vec<TargetId>,
    /// For the names of clusters made on demand.
    pub patterns: Vec<WildMatch>,
    /// The clusters that these requests have at the time.
    pub clusters_of: Vec<DemandId>,
    /// Narrows all of the above, by their labels at the time.
    pub selector: Selector,
}

#[derive(Clone, Debug)]
pub enum TargetAction {
    Change(TargetChange),
    Upgrade,
    Terminate,
    Lose,
}

/// A change to a target that can be taken back.
#[derive(Clone, Debug)]
pub enum TargetChange {
    Cordon,
    Drain,
    Uncordon,
    Partition,
    Heal,
    Crash,
    Recover,
    Taint(Vec<Taint>),
    /// Removes the taints that these match.
    Untaint(Vec<Toleration>),
    Label {
        set: Labels,
        remove: Vec<Name>,
    },
    Resize(Request),
    SetApis(Apis),
}

#[derive(Clone, Debug)]
pub enum DemandAction {
    Edit {
        replicas: Option<Replicas>,
        clusters: Option<Option<u32>>,
        policy: Option<Box<PolicyEdit>>,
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
    Restart { controller: Option<Controller> },
    Lag { controller: Option<Controller>, kind: Option<RecordKind>, delay: Delay },
    ApiErrors { controller: Option<Controller>, per_million: u64 },
}

/// The placement keys that were written. The others stay as they are.
#[derive(Clone, Debug, Default)]
pub struct PolicyEdit {
    pub mode: Option<Mode>,
    pub only: Option<Vec<TargetId>>,
    pub selector: Option<Selector>,
    pub tolerations: Option<Vec<Toleration>>,
    pub apis: Option<Vec<Api>>,
    pub weights: Option<PerTarget>,
    pub min: Option<PerTarget>,
    pub max: Option<PerTarget>,
    pub spread: Option<Vec<Spread>>,
    pub budget: Option<Option<Budget>>,
    pub affinity: Option<Vec<Term>>,
    pub prefer: Option<Vec<Preference>>,
    pub rollout: Option<RolloutLimits>,
    pub stuck_after: Option<Option<Duration>>,
    pub priority: Option<i32>,
    pub profile_data: Option<ProfileData>,
}

impl PolicyEdit {
    /// The result still has the id of `policy`.
    pub fn applied_to(&self, policy: &Policy) -> Policy {
        let (edit, policy) = (self.clone(), policy.clone());
        Policy {
            mode: edit.mode.unwrap_or(policy.mode),
            only: edit.only.or(policy.only),
            selector: edit.selector.unwrap_or(policy.selector),
            tolerations: edit.tolerations.unwrap_or(policy.tolerations),
            apis: edit.apis.unwrap_or(policy.apis),
            weights: edit.weights.unwrap_or(policy.weights),
            min: edit.min.unwrap_or(policy.min),
            max: edit.max.unwrap_or(policy.max),
            spread: edit.spread.unwrap_or(policy.spread),
            budget: edit.budget.unwrap_or(policy.budget),
            affinity: edit.affinity.unwrap_or(policy.affinity),
            prefer: edit.prefer.unwrap_or(policy.prefer),
            rollout: edit.rollout.unwrap_or(policy.rollout),
            stuck_after: edit.stuck_after.unwrap_or(policy.stuck_after),
            priority: edit.priority.unwrap_or(policy.priority),
            profile_data: edit.profile_data.unwrap_or(policy.profile_data),
            ..policy
        }
    }
}
