//! The controllers around kcp's schedulers.

use std::sync::Arc;

use crate::controllers::delayed_deletion::DelayedDeletionController;
use crate::controllers::eviction::EvictionRules;
use crate::controllers::scheduling::SchedulingRules;
use crate::controllers::sync::SyncRules;
use crate::fleet::{Binding, ControllerName, Demand, DemandKind, Duration, Records, Target, Time};
use crate::profile::{ControlPlane, Settings, Timing};
use crate::runtime::{ControllerConfig, QueueConfig};

const WORKERS: u32 = 2;
/// A copy is removed once more than this has passed since its placement left the sync target.
const REMOVAL_GRACE: Duration = Duration::seconds(5);

pub fn timing() -> Timing {
    Timing { heartbeat: Duration::seconds(20), unready: Duration::seconds(60), ..Timing::default() }
}

pub fn build(shared: &Settings) -> ControlPlane {
    let mut plane = ControlPlane::standard(shared);
    plane.rules[DemandKind::Workload] = Arc::new(Placements);
    plane.rules[DemandKind::Workspace] = Arc::new(Workspaces);
    plane.conventions.unschedules_first[DemandKind::Workload] = true;
    plane.deletion_delay = REMOVAL_GRACE;
    let queue = QueueConfig::client_go(WORKERS);
    for kind in [DemandKind::Workload, DemandKind::Workspace] {
        plane.configure(ControllerName::SCHEDULER, |it| it.set_upstream(kind, queue));
    }
    // The syncer on each cluster fetches its own work, so this queue stands for all of theirs.
    plane.configure(ControllerName::SYNC, |it| it.set_upstream(DemandKind::Workload, QueueConfig::default()));
    plane.configure(ControllerName::HEALTH, |it| *it = ControllerConfig::cached(queue).only_targets());
    plane.add(ControllerName::ROLLOUT, ControllerConfig::cached(queue), || {
        DelayedDeletionController(|_: &Records, _: &Demand| REMOVAL_GRACE + Duration::millis(1))
    });
    plane
}

struct Placements;

impl SchedulingRules for Placements {
    fn carries_out_drains(&self) -> bool {
        true
    }
}

impl SyncRules for Placements {
    fn updates_at_once(&self) -> bool {
        true
    }

    fn inherits_copies(&self) -> bool {
        false
    }
}

/// An eviction clears the placement's target. A drain is `evictAfter`, to which the scheduler reacts.
impl EvictionRules for Placements {
    fn has_budgets(&self) -> bool {
        false
    }

    fn evict(&self, _demand: &mut Demand, binding: Binding, now: Time) -> Option<Binding> {
        Some(binding.unscheduled(now, true))
    }

    fn drains(&self, _: &Records, _: &Demand, _round: u32, _target: &Target, _now: Time) -> bool {
        false
    }
}

struct Workspaces;

impl SchedulingRules for Workspaces {}

impl SyncRules for Workspaces {}

impl EvictionRules for Workspaces {}
