//! What tells two findings of one kind and cause apart, when different bugs are behind them.

use super::Verb;

/// The part of a cluster, a demand or a policy that a scheduler missed. Baselines keep these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Aspect {
    Cordon,
    Health,
    Taints,
    Labels,
    Apis,
    Capacity,
    Join,
    Removal,
    Creation,
    Scale,
    Policy,
    Release,
    Eviction,
    /// A member reported on one of the demand's bindings.
    Status,
    /// A binding gave up room.
    Room,
    Only,
    Selector,
    Affinity,
    Purpose,
    NoSchedule,
    NoExecute,
}

/// How much of an ineligible copy could go now, while more replicas run than are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unneeded {
    /// It is too large for that, or no eligible copy runs.
    Part,
    /// Its replacement runs already.
    All,
}

impl Aspect {
    /// What the action changes about a target, as it begins and as it ends.
    pub fn changed_by(verb: Verb) -> Option<Self> {
        Some(match verb {
            Verb::Cordon | Verb::Uncordon | Verb::Drain | Verb::Upgrade => Self::Cordon,
            Verb::Partition | Verb::Heal | Verb::Crash | Verb::Degrade | Verb::Recover => Self::Health,
            Verb::Taint | Verb::Untaint => Self::Taints,
            Verb::Label => Self::Labels,
            Verb::SetApis => Self::Apis,
            Verb::Resize | Verb::LoseZone => Self::Capacity,
            Verb::Terminate | Verb::Leave | Verb::Lose => Self::Removal,
            _ => return None,
        })
    }
}
