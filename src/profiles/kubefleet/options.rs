//! What only KubeFleet can be told.

use crate::fleet::{Duration, Time};

/// Which end of a member's leaving wakes every placement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum WakeOn {
    #[default]
    Removal,
    /// Until June 2025.
    Deletion,
}

#[derive(Clone, Debug)]
pub struct KubeFleetSettings {
    pub wake_on: WakeOn,
    /// How long a leaving member that stays silent is waited for. Absent: for ever.
    pub force_delete: Option<Duration>,
}

impl Default for KubeFleetSettings {
    fn default() -> Self {
        Self { wake_on: WakeOn::default(), force_delete: Some(Duration::minutes(15)) }
    }
}

/// What a member's agent says of itself, beside its heartbeat.
#[derive(Clone, Copy, Debug)]
pub struct ClusterOptions {
    pub joined: bool,
    pub unhealthy_since: Option<Time>,
}
