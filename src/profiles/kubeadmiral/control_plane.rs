//! The controllers around KubeAdmiral's scheduler.

use std::sync::Arc;

use super::auto_migration::AutoMigration;
use super::keys::{ClusterKeys, KubeAdmiralSettings};
use crate::controllers::eviction::EvictionRules;
use crate::controllers::lifecycle::{LeaveRules, Progress, Step};
use crate::controllers::migration::MigrationController;
use crate::controllers::scheduling::SchedulingRules;
use crate::controllers::sync::SyncRules;
use crate::fleet::{
    Binding, ControllerName, Demand, DemandKind, Duration, Finalizer, Finalizers, Records, Target, Time,
};
use crate::profile::{ControlPlane, Settings, Timing};
use crate::runtime::{Backoff, Call, QueueConfig};

const PROBE: Duration = Duration::seconds(30);
/// A changed probe result has to last 100 s, and takes effect at the probe after that.
const THRESHOLD: Duration = PROBE.times(4);
const EVICTION_BAR: Duration = Duration::minutes(60);

pub fn timing() -> Timing {
    Timing { heartbeat: PROBE, unready: PROBE + THRESHOLD, ..Timing::default() }
}

pub fn build(shared: &Settings, own: &KubeAdmiralSettings) -> ControlPlane {
    let rules = Rules { cascading_delete: own.cascading_delete };
    let mut plane = ControlPlane::standard(shared);
    plane.rules[DemandKind::Workload] = Arc::new(rules);
    plane.health.ready_after = THRESHOLD;
    plane.copy_reports = Some(Duration::seconds(5));
    plane.add_lifecycle(rules);
    plane.late_controllers = &[ControllerName::MIGRATION];
    plane.add(ControllerName::MIGRATION, || MigrationController::new(AutoMigration));
    plane
}

#[derive(Clone, Copy)]
struct Rules {
    cascading_delete: bool,
}

impl SchedulingRules for Rules {
    fn queue(&self) -> QueueConfig {
        QueueConfig {
            backoff: Backoff { base: Duration::seconds(5), max: Duration::seconds(60) },
            after_conflict: Some(Duration::millis(500)),
            ..QueueConfig::serial()
        }
    }

    fn deletes_in_foreground(&self) -> bool {
        true
    }

    fn carries_out_drains(&self) -> bool {
        true
    }
}

/// A copy on an unready cluster is forgotten, unless the whole workload is being deleted.
impl SyncRules for Rules {
    fn waits_for_member(&self, target: &Target, binding: &Binding, _now: Time) -> bool {
        !target.is_terminating() && binding.deletion.is_some_and(|deletion| deletion.with_owner)
    }

    fn removes_unbound_copies(&self) -> bool {
        false
    }
}

/// An eviction is a migration annotation that bars the cluster for a while, and a drain is a taint. The scheduler
/// reacts to both.
impl EvictionRules for Rules {
    fn has_budgets(&self) -> bool {
        false
    }

    fn evict(&self, demand: &mut Demand, binding: Binding, now: Time) -> Option<Binding> {
        demand.barred.retain(|(other, until)| *other != binding.target && *until > now);
        demand.barred.push((binding.target, now + EVICTION_BAR));
        None
    }

    fn drains(&self, _round: u32, _target: &Target, _now: Time) -> bool {
        false
    }
}

/// Its finalizer goes last, and only once the member has answered.
impl LeaveRules for Rules {
    fn next_step(&self, _view: &Records, target: &Target, progress: Progress) -> Step {
        let cascades =
            self.cascading_delete || target.spec.profile_data.get().is_some_and(|it: &ClusterKeys| it.cascading_delete);
        if cascades && !progress.emptied {
            if target.is_ready() { Step::Call(Call::RemoveAll(target.id)) } else { Step::Wait }
        } else if target.finalizers.without(Finalizer::Lifecycle) != Finalizers::NONE {
            Step::Wait
        } else if progress.unjoined {
            Step::RemoveFinalizer
        } else {
            Step::Call(Call::Unjoin(target.id))
        }
    }
}
