//! The controllers around KubeFleet's scheduler.

use std::sync::Arc;

use super::eviction;
use super::keys::KubeFleetSettings;
use super::rollout::RolloutController;
use crate::controllers::eviction::EvictionRules;
use crate::controllers::lifecycle::{LeaveRules, Progress, Step};
use crate::controllers::scheduling::SchedulingRules;
use crate::controllers::sync::SyncRules;
use crate::fleet::{
    Binding, BindingStatus, ControllerName, Demand, DemandKind, Duration, EvictionVerdict, Finalizer, RecordKind,
    Records, Target, TargetId, Time,
};
use crate::profile::{ControlPlane, Settings, Timing};
use crate::runtime::{Call, Job, Op, QueueConfig, Rate, Requeue};

/// The drain tool tries each eviction this many times, and then gives up.
const DRAIN_ROUNDS: u32 = 2;
/// How long it waits for one round's verdicts.
const DRAIN_ROUND: Duration = Duration::millis(300);
/// After this it is over, even if a restart has lost the count of its rounds.
const DRAIN_TIMEOUT: Duration = Duration::minutes(5);

pub fn timing() -> Timing {
    Timing { heartbeat: Duration::seconds(60), unready: Duration::seconds(300), ..Timing::default() }
}

pub fn build(shared: &Settings, own: &KubeFleetSettings) -> ControlPlane {
    let rules = Rules { force_delete: own.force_delete };
    let mut plane = ControlPlane::standard(shared);
    plane.rules[DemandKind::Workload] = Arc::new(rules);
    plane.scheduler_reads_live = &[RecordKind::Binding];
    plane.conventions.unschedules_first[DemandKind::Workload] = true;
    plane.copy_reports = Some(Duration::seconds(5));
    plane.add_lifecycle(rules);
    plane.add(ControllerName::ROLLOUT, || RolloutController);
    plane
}

#[derive(Clone, Copy)]
struct Rules {
    force_delete: Option<Duration>,
}

impl SchedulingRules for Rules {
    fn queue(&self) -> QueueConfig {
        QueueConfig { write_rate: Some(Rate { every: Duration::millis(4), burst: 1000 }), ..QueueConfig::client_go(20) }
    }

    /// Its watchers add deletions through the rate limiter.
    fn after_deletion(&self) -> Requeue {
        Requeue::AfterBackoff
    }

    /// Each binding is an object of its own.
    fn store(&self, _view: &Records, _demand: &Demand, ops: Vec<Op>, requeue: Requeue) -> Job {
        Job::one_by_one(ops, requeue)
    }
}

impl SyncRules for Rules {
    fn inherits_copies(&self) -> bool {
        false
    }

    /// Until the member answers or has left.
    fn waits_for_member(&self, target: &Target, _binding: &Binding, _now: Time) -> bool {
        !target.is_terminating() || target.finalizers.has(Finalizer::Lifecycle)
    }

    fn follows_rollout(&self) -> bool {
        true
    }

    /// If only the hub's record has changed, the member's last report still holds.
    fn known_status(&self, demand: &Demand, binding: &Binding) -> Option<BindingStatus> {
        let status = binding.status;
        (!binding.has_fresh_status() && status.applied == binding.share(demand) && status.applied > 0)
            .then_some(BindingStatus { observed: binding.generation, ..status })
    }
}

impl EvictionRules for Rules {
    fn judge<'a>(
        &self,
        view: &'a Records,
        demand: &Demand,
        target: TargetId,
    ) -> (EvictionVerdict, Option<&'a Binding>) {
        (eviction::judge(view, demand.id, target), view.bindings_on(demand.id, target).first())
    }

    fn drains(&self, round: u32, target: &Target, now: Time) -> bool {
        round <= DRAIN_ROUNDS && now < target.spec.drain_began + DRAIN_TIMEOUT
    }

    fn next_round(&self, round: u32, _verdict: EvictionVerdict) -> Option<Duration> {
        (round < DRAIN_ROUNDS).then_some(DRAIN_ROUND)
    }
}

/// What runs on a leaving member stays there.
impl LeaveRules for Rules {
    fn next_step(&self, _view: &Records, target: &Target, progress: Progress) -> Step {
        if progress.unjoined { Step::RemoveFinalizer } else { Step::Call(Call::Unjoin(target.id)) }
    }

    fn force_after(&self) -> Option<Duration> {
        self.force_delete
    }
}
