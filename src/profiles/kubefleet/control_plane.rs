//! The controllers around KubeFleet's scheduler.

use std::sync::Arc;

use super::keys::{KubeFleetSettings, Options};
use super::rollout::RolloutController;
use super::snapshot::{PLACEMENT, PlacementController};
use super::{applier, eviction, group};
use crate::controllers::availability::Availability;
use crate::controllers::eviction::EvictionRules;
use crate::controllers::lifecycle::{LeaveRules, Progress, Step};
use crate::controllers::scheduling::SchedulingRules;
use crate::controllers::sync::{OnUnready, SyncRules};
use crate::fleet::{
    Binding, BindingStatus, ControllerName, Demand, DemandKind, Duration, EvictionVerdict, Finalizer, PerKind,
    RecordKind, Records, Target, TargetId, Time,
};
use crate::profile::{Calls, ControlPlane, CopyReports, Settings, Timing};
use crate::runtime::{Backoff, Call, ControllerConfig, Job, Op, OwnWrites, Pace, QueueConfig, Rate, Requeue};

/// The drain tool tries each eviction this many times, and then gives up.
const DRAIN_ROUNDS: u32 = 2;
/// How long it waits for one round's verdicts.
const DRAIN_ROUND: Duration = Duration::millis(300);
/// After this it is over, even if a restart has lost the count of its rounds.
const DRAIN_TIMEOUT: Duration = Duration::minutes(5);

pub fn timing() -> Timing {
    Timing { heartbeat: Duration::seconds(60), unready: Duration::seconds(300), ..Timing::default() }
}

/// With the hub client's limit on requests.
fn queue(workers: u32) -> QueueConfig {
    QueueConfig { pace: Pace::Requests(Rate::new(250.0, 1000)), ..QueueConfig::client_go(workers) }
}

pub fn build(shared: &Settings, own: &KubeFleetSettings) -> ControlPlane {
    let rules = Rules { force_delete: own.force_delete };
    let mut plane = ControlPlane::standard(shared);
    plane.rules[DemandKind::Workload] = Arc::new(rules);

    plane.conventions.unschedules_first[DemandKind::Workload] = true;
    plane.members.calls = Calls::Pull;
    plane.members.copy_reports = CopyReports::EachCopy(applier::next_pass);
    plane.configure(ControllerName::SCHEDULER, |it| {
        it.set_upstream(DemandKind::Workload, queue(20));
        it.read_live(&[RecordKind::Binding]);
    });
    // Sync is both the work generator and the members' agents, which come back to a failed apply within seconds.
    let sync = QueueConfig { workers: 100, ..QueueConfig::default() };
    plane.configure(ControllerName::SYNC, |it| it.set_upstream(DemandKind::Workload, sync));
    plane.configure(ControllerName::EVICTION, |it| {
        *it = ControllerConfig::cached(queue(1));
        // Each eviction is an object of its own upstream, and part of its demand's record here.
        it.read_live(&[RecordKind::Workload, RecordKind::Workspace, RecordKind::Request]);
        it.own_writes =
            PerKind::from_fn(|kind| if kind == DemandKind::Workload { OwnWrites::ByWatch } else { OwnWrites::AtOnce });
    });
    plane.configure(ControllerName::HEALTH, |it| *it = ControllerConfig::cached(queue(1)).only_targets());
    plane.add_lifecycle(ControllerConfig::cached(queue(1)).only_targets(), rules);
    plane.add(ControllerName::ROLLOUT, ControllerConfig::cached(queue(40)), RolloutController::default);
    let backoff = Backoff { max: Duration::seconds(60), ..queue(1).backoff };
    plane.add(PLACEMENT, ControllerConfig::cached(QueueConfig { backoff, ..queue(10) }), || PlacementController);
    plane
}

#[derive(Clone, Copy)]
struct Rules {
    force_delete: Option<Duration>,
}

impl SchedulingRules for Rules {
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
    /// A member applies its work whatever the hub thinks of its heartbeat.
    fn on_unready(&self) -> OnUnready {
        OnUnready::Send
    }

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

    /// The work generator restates the member's last report for each new generation, so a changed count is failed until
    /// the member answers. Once the member has left, its work is gone and nothing is available.
    fn known_status(&self, target: Option<&Target>, binding: &Binding) -> Option<BindingStatus> {
        let has_joined = target.is_some_and(|it| it.finalizers.has(Finalizer::Lifecycle));
        let reported = if has_joined { binding.status } else { BindingStatus::default() };
        Some(BindingStatus { observed: binding.generation, ..reported })
            .filter(|it| binding.was_bound() && *it != binding.status)
    }
}

impl EvictionRules for Rules {
    fn judge<'a>(
        &self,
        view: &'a Records,
        demand: &Demand,
        target: TargetId,
        _: Option<Availability>,
    ) -> (EvictionVerdict, Option<&'a Binding>) {
        (eviction::judge(view, demand.id, target), view.bindings_on(demand.id, target).first())
    }

    fn evicted_with(&self, view: &Records, binding: &Binding) -> Vec<Binding> {
        let parts = view.demand(binding.demand).into_iter().flat_map(|demand| group::parts(view, demand, binding));
        parts.flatten().skip(1).map(|(_, other)| *other).collect()
    }

    fn guards_whole_placement(&self) -> bool {
        false
    }

    fn drains(&self, view: &Records, demand: &Demand, round: u32, target: &Target, now: Time) -> bool {
        let is_listed = !Options::of(&demand.policy).namespaced && group::leader(view, demand.id).is_none();
        is_listed && round <= DRAIN_ROUNDS && now < target.spec.drain_began + DRAIN_TIMEOUT
    }

    fn has_alike_rounds(&self) -> bool {
        false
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
