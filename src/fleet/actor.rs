//! Who acts in a run, and what a scenario can do.

use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames, VariantArray, EnumCount)]
#[strum(serialize_all = "snake_case")]
pub enum Controller {
    Scheduler,
    Sync,
    Eviction,
    Health,
    Lifecycle,
    Provisioner,
    Rollout,
    Failover,
    Migration,
}

/// The author of a write to the hub.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// The scenario itself.
    Driver,
    /// A member's periodic report.
    Member,
    Controller(Controller),
}

impl Actor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Driver => "operator",
            Self::Member => "member",
            Self::Controller(controller) => controller.into(),
        }
    }
}

/// The name of a scenario's action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    Cordon,
    Uncordon,
    Drain,
    Partition,
    Heal,
    Crash,
    Recover,
    Taint,
    Untaint,
    Label,
    Resize,
    SetApis,
    Upgrade,
    Terminate,
    Lose,
    Scale,
    Edit,
    Evict,
    Delete,
    Create,
    Touch,
    Rebalance,
    Restore,
    Restart,
    Lag,
    ApiErrors,
}
