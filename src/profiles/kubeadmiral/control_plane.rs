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
use crate::profile::{Calls, ControlPlane, CopyReports, Settings, Timing};
use crate::runtime::{AfterConflict, Backoff, Call, ControllerConfig, QueueConfig};

const PROBE: Duration = Duration::seconds(30);
/// A changed probe result has to last 100 s, and takes effect at the probe after that.
const THRESHOLD: Duration = PROBE.times(4);
const PROBE_TIMEOUT: Duration = Duration::seconds(15);
const DISPATCH_TIMEOUT: Duration = Duration::seconds(30);
/// From a change of a cluster until all workloads are synced. Each ends with the same 3 s.
const RESYNC_AFTER_DELETION: Duration = Duration::seconds(3);
const RESYNC_AFTER_READY: Duration = Duration::seconds(20 + 3);
const RESYNC_AFTER_LOSS: Duration = Duration::seconds(60 + 3);
const EVICTION_BAR: Duration = Duration::minutes(60);

pub fn timing() -> Timing {
    Timing { heartbeat: PROBE, unready: PROBE + THRESHOLD, ..Timing::default() }
}

pub fn build(shared: &Settings, own: &KubeAdmiralSettings) -> ControlPlane {
    let rules = Rules { cascading_delete: own.cascading_delete };
    let mut plane = ControlPlane::standard(shared);
    plane.rules[DemandKind::Workload] = Arc::new(rules);
    plane.health.ready_after = THRESHOLD;
    plane.members.copy_reports = CopyReports::Every(Duration::seconds(5));
    plane.members.calls = Calls::Push { timeout: DISPATCH_TIMEOUT };
    plane.members.probe_timeout = Some(PROBE_TIMEOUT);
    plane.retry_delay = RESYNC_AFTER_READY;
    let queue = QueueConfig {
        backoff: Backoff { base: Duration::seconds(5), max: Duration::seconds(60) },
        after_conflict: AfterConflict::Wait(Duration::millis(500)),
        waits_for_calls: true,
        ..QueueConfig::serial()
    };
    for name in [ControllerName::SCHEDULER, ControllerName::SYNC] {
        plane.configure(name, |it| it.set_upstream(DemandKind::Workload, queue));
    }
    plane.configure(ControllerName::HEALTH, |it| *it = ControllerConfig::cached(queue).only_targets());
    plane.add_lifecycle(ControllerConfig::cached(queue).only_targets(), rules);
    plane.late_controllers = &[ControllerName::MIGRATION];
    plane.add(ControllerName::MIGRATION, ControllerConfig::cached(queue), || MigrationController::new(AutoMigration));
    plane
}

#[derive(Clone, Copy)]
struct Rules {
    cascading_delete: bool,
}

impl SchedulingRules for Rules {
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

    fn resync_after(&self, old: &Target, new: &Target, gone: bool) -> Option<Duration> {
        match (old.is_ready(), new.is_ready()) {
            _ if gone => Some(RESYNC_AFTER_LOSS),
            _ if old.deleted_at != new.deleted_at => Some(RESYNC_AFTER_DELETION),
            (false, true) => Some(RESYNC_AFTER_READY),
            (true, false) => Some(RESYNC_AFTER_LOSS),
            _ => None,
        }
    }

    fn updates_at_once(&self) -> bool {
        true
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

    fn drains(&self, _: &Records, _: &Demand, _round: u32, _target: &Target, _now: Time) -> bool {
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
