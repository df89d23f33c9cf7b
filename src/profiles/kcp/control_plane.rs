//! The controllers around kcp's schedulers.

use std::sync::Arc;

use crate::controllers::delayed_deletion::DelayedDeletionController;
use crate::controllers::eviction::EvictionRules;
use crate::controllers::scheduling::SchedulingRules;
use crate::controllers::sync::SyncRules;
use crate::fleet::{Binding, ControllerName, Demand, DemandKind, Duration, Records, Target, Time};
use crate::profile::{ControlPlane, Settings, Timing};
use crate::runtime::QueueConfig;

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
    plane.add(ControllerName::ROLLOUT, || {
        DelayedDeletionController(|_: &Records, _: &Demand| REMOVAL_GRACE + Duration::millis(1))
    });
    plane
}

struct Placements;

impl SchedulingRules for Placements {
    fn queue(&self) -> QueueConfig {
        QueueConfig::client_go(WORKERS)
    }

    fn carries_out_drains(&self) -> bool {
        true
    }
}

impl SyncRules for Placements {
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

    fn drains(&self, _round: u32, _target: &Target, _now: Time) -> bool {
        false
    }
}

struct Workspaces;

impl SchedulingRules for Workspaces {
    fn queue(&self) -> QueueConfig {
        QueueConfig::client_go(WORKERS)
    }
}

impl SyncRules for Workspaces {}

impl EvictionRules for Workspaces {}
