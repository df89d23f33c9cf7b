//! The `kubefleet` sub-tables.

use crate::fleet::{Duration, IntOrPercent, RolloutLimits};
use crate::keys::{Never, Or, choice, keys};

/// Which end of a member's leaving wakes every placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum WakeOn {
    Removal,
    /// Until June 2025.
    Deletion,
}

choice!(WakeOn, "moment");

keys! {
    pub struct KubeFleetSettings: Default in "[scheduler.kubefleet]" {
        /// Which moment of a leave wakes the scheduler
        wake_on: WakeOn = WakeOn::Removal,
        /// When a leave is forced, or "never"
        force_delete: Or<Duration, Never> = Duration::minutes(15),
    }
}

keys! {
    pub struct WorkloadKeys in "`kubefleet`" {
        /// Bindings that a rollout may take down
        max_unavailable: IntOrPercent = RolloutLimits::default().max_unavailable,
        /// Bindings that a rollout may add
        max_surge: IntOrPercent = RolloutLimits::default().max_surge,
    }
}

keys! {
    /// What a member's agent says of itself, beside its heartbeat.
    pub struct ClusterKeys in "`kubefleet`" {
        /// Its agent has joined
        joined: bool = true,
        /// As of time 0
        unhealthy_for: Option<Duration>,
    }
}
