//! One workload's own keys, resolved.

use std::sync::LazyLock;

use super::keys::{Strategy, Trigger, Version, WorkloadKeys};
use crate::fleet::{Demand, Duration, IgnoredOncePlaced, PerTarget, Replicas};
use crate::keys::{Leaf, Resolver, Result, Written};

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub binpack: bool,
    pub priorities: PerTarget,
    pub sticky: bool,
    pub avoid_disruption: bool,
    /// Absent: no change to its policy or to a cluster schedules it.
    pub reschedule_when: Option<Vec<Trigger>>,
    pub replicas_path: bool,
    /// How long replicas may stay pending before auto-migration reports them. Absent: it is off.
    pub migrate_after: Option<Duration>,
    pub keep_unschedulable: bool,
    /// The most replicas that an operator's migration allows on a cluster.
    pub limits: PerTarget,
}

impl Options {
    /// With only what every version has.
    pub(super) fn basic(keys: &WorkloadKeys) -> Self {
        Self {
            binpack: false,
            priorities: PerTarget::default(),
            sticky: keys.sticky,
            avoid_disruption: keys.avoid_disruption,
            reschedule_when: keys.reschedule_when.clone(),
            replicas_path: keys.replicas_path,
            migrate_after: keys.auto_migration.as_ref().map(|it| it.after),
            keep_unschedulable: keys.auto_migration.as_ref().is_some_and(|it| it.keep_unschedulable),
            limits: PerTarget::default(),
        }
    }

    pub fn resolve(keys: &WorkloadKeys, version: Version, resolver: &mut Resolver) -> Result<Self> {
        let by_cluster = |key: &Option<Written<Vec<Leaf<Replicas>>>>| {
            resolver.by_cluster(key.as_ref().map_or(&[][..], |it| it), |number| *number)
        };
        let (priorities, limits) = (by_cluster(&keys.priorities)?, by_cluster(&keys.limits)?);
        if version == Version::Head {
            return Ok(Self { binpack: *keys.strategy == Strategy::Binpack, priorities, limits, ..Self::basic(keys) });
        }
        let in_this_version = |key: &str| format!("`{key}` in this version");
        resolver.warnings.ignores_key_as(keys.strategy.written(), in_this_version);
        resolver.warnings.ignores_key_as(keys.priorities.as_ref(), in_this_version);
        resolver.warnings.ignores_key_as(keys.limits.as_ref(), in_this_version);
        Ok(Self::basic(keys))
    }

    pub fn is_rescheduled_by(&self, trigger: Trigger) -> bool {
        self.reschedule_when.as_ref().is_some_and(|all| all.contains(&trigger))
    }

    pub fn ignored_once_placed(&self) -> IgnoredOncePlaced {
        let ignores = |trigger: Trigger| !self.is_rescheduled_by(trigger);
        let (labels, apis, edits) =
            (ignores(Trigger::LabelsChanged), ignores(Trigger::ApisChanged), ignores(Trigger::PolicyChanged));
        if self.sticky {
            IgnoredOncePlaced::EVERYTHING
        } else {
            IgnoredOncePlaced {
                labels,
                apis,
                edits,
                taints: self.reschedule_when.is_none(),
                ..IgnoredOncePlaced::default()
            }
        }
    }

    pub fn of(demand: &Demand) -> &Self {
        static DEFAULT: LazyLock<Options> = LazyLock::new(|| Options::basic(&WorkloadKeys::default()));
        demand.policy.profile_data.get().unwrap_or(&DEFAULT)
    }
}
