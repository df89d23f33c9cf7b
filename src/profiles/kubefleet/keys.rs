//! The `kubefleet` sub-tables.

use crate::fleet::{Duration, Name, Policy};
use crate::keys::{Flatten, Identifier, Never, Or, Period, RolloutKeys, choice, keys};

/// Which end of a member's leaving wakes every placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::IntoStaticStr)]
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
        rollout: Flatten<RolloutKeys>,
        /// Workloads with the same name here are placed, updated and evicted as one
        placement: Option<Identifier>,
        /// Its placement is a namespaced one, which can be neither evicted nor drained
        namespaced: bool = false,
    }
}

keys! {
    /// What a member's agent says of itself, beside its heartbeat.
    pub struct ClusterKeys in "`kubefleet`" {
        /// Its agent has joined
        joined: bool = true,
        /// As of time 0
        unhealthy_for: Option<Duration>,
        /// Between its beats, in place of `timing.heartbeat`
        heartbeat: Option<Period>,
    }
}

/// What never changes about a workload's placement.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub placement: Option<Name>,
    pub namespaced: bool,
}

impl Options {
    pub fn of(policy: &Policy) -> &Self {
        const ALONE: &Options = &Options { placement: None, namespaced: false };
        policy.profile_data.get().unwrap_or(ALONE)
    }
}
