//! What a scenario can do.

use strum::{EnumString, IntoStaticStr, VariantNames};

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
    Degrade,
    LoseZone,
    Misreport,
    RefuseDeletes,
    Upgrade,
    Terminate,
    Leave,
    Lose,
    Scale,
    Edit,
    Release,
    Evict,
    Delete,
    Create,
    Touch,
    Rebalance,
    Restore,
    Restart,
    Lag,
    ApiErrors,
    DelayEvent,
    DelayOwnWrite,
    MergeEvents,
    FailWrite,
    LoseReply,
    RestartAfter,
    PickAnother,
}
