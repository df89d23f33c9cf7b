//! What only KubeAdmiral can be told.

use std::sync::LazyLock;

use crate::fleet::{Demand, Duration, PerTarget};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
pub enum Version {
    #[default]
    #[strum(serialize = "head")]
    Head,
    #[strum(serialize = "before_263")]
    Before263,
    #[strum(serialize = "pr_263")]
    Pr263,
}

#[derive(Clone, Debug, Default)]
pub struct KubeAdmiralSettings {
    pub version: Version,
    /// The `ClusterResourcesFit` filter, which the older versions always have.
    pub resources_fit: bool,
    pub cascading_delete: bool,
}

/// A difference that schedules only if the policy asks for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Trigger {
    PolicyChanged,
    ClusterJoined,
    LabelsChanged,
    ApisChanged,
}

/// One workload's.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub binpack: bool,
    pub priorities: PerTarget,
    pub sticky: bool,
    pub avoid_disruption: bool,
    pub reschedule_when: Vec<Trigger>,
    /// How long replicas may stay pending before auto-migration reports them. Absent: it is off.
    pub migrate_after: Option<Duration>,
    pub keep_unschedulable: bool,
    /// The most replicas that an operator's migration allows on a cluster.
    pub limits: PerTarget,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            binpack: false,
            priorities: PerTarget::default(),
            sticky: false,
            avoid_disruption: true,
            reschedule_when: vec![Trigger::PolicyChanged],
            migrate_after: None,
            keep_unschedulable: false,
            limits: PerTarget::default(),
        }
    }
}

impl Options {
    pub(super) fn of(demand: &Demand) -> &Self {
        static DEFAULT: LazyLock<Options> = LazyLock::new(Options::default);
        demand.policy.profile_data.get().unwrap_or(&DEFAULT)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ClusterOptions {
    pub cascading_delete: bool,
}
