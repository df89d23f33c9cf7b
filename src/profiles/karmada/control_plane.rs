//! The controllers around Karmada's scheduler.

use std::sync::Arc;

use super::descheduler::Descheduler;
use super::failover;
use super::failover::{FAILOVER, Failover};
use super::keys::KarmadaSettings;
use super::options::{Options, Purge};
use crate::controllers::delayed_deletion::DelayedDeletionController;
use crate::controllers::eviction::EvictionRules;
use crate::controllers::lifecycle::{LeaveRules, Progress, Step};
use crate::controllers::migration::MigrationController;
use crate::controllers::scheduling::SchedulingRules;
use crate::controllers::sync::{self, OnUnready, SyncRules};
use crate::fleet::{
    Binding, BindingState, BindingStatus, ControllerName, Demand, DemandKind, Duration, Effect, Generation, Records,
    Replicas, Taint, Target, Time,
};
use crate::profile::{Calls, ControlPlane, CopyReports, Settings, Timing};
use crate::runtime::{AfterConflict, Backoff, Call, ControllerConfig, Pace, QueueConfig, Rate};

const PROBE: Duration = Duration::seconds(10);
/// How long probes have to disagree with the `Ready` condition before it changes.
const THRESHOLD: Duration = Duration::seconds(30);
/// For any call to a member, probes included.
const REQUEST_TIMEOUT: Duration = Duration::seconds(32);
/// Of the controllers that apply work and probe clusters.
const WORKERS: u32 = 5;
const NOT_READY: &str = "cluster.karmada.io/not-ready";

pub fn timing() -> Timing {
    Timing { heartbeat: PROBE, unready: PROBE + THRESHOLD, ..Timing::default() }
}

/// With failover, a cluster that has been unready for `taint_after` is tainted `NoExecute`.
pub fn build(shared: &Settings, own: &KarmadaSettings, taint_after: Duration) -> ControlPlane {
    let rules = Rules { purge: own.purge, eviction_timeout: own.eviction_timeout, priority_queue: own.priority_queue };
    let mut plane = ControlPlane::standard(shared);
    plane.rules[DemandKind::Workload] = Arc::new(rules);
    plane.health.ready_after = THRESHOLD;
    plane.health.taints.push((Duration::ZERO, Taint::new(NOT_READY, "", Effect::NoSchedule)));
    plane.members.copy_reports = CopyReports::Every(Duration::seconds(1));
    plane.members.calls = Calls::Push { timeout: REQUEST_TIMEOUT };
    plane.members.probe_timeout = Some(REQUEST_TIMEOUT);
    let (queue, single) =
        (QueueConfig { waits_for_calls: true, ..QueueConfig::client_go(WORKERS) }, QueueConfig::client_go(1));
    plane.configure(ControllerName::SCHEDULER, |it| it.set_upstream(DemandKind::Workload, scheduler_queue(own)));
    // Upstream has a key for each copy.
    let sync = QueueConfig { after_conflict: AfterConflict::CappedBackoff, ..queue };
    plane.configure(ControllerName::SYNC, |it| it.set_upstream(DemandKind::Workload, sync));
    plane.configure(ControllerName::HEALTH, |it| *it = ControllerConfig::cached(queue).only_targets());
    plane.retry_delay = queue.backoff.max;
    plane.deletion_delay = own.eviction_timeout;
    plane.add_lifecycle(ControllerConfig::cached(queue), rules);
    plane.add(ControllerName::ROLLOUT, ControllerConfig::cached(single), move || {
        DelayedDeletionController(move |view: &Records, demand: &Demand| rules.purge_delay(view, demand))
    });
    if own.failover {
        plane.health.taints.push((taint_after, Taint::new(NOT_READY, "", Effect::NoExecute)));
        plane.add(FAILOVER, ControllerConfig::cached(failover::queue()), Failover::default);
    }
    if own.descheduler {
        plane.late_controllers = &[ControllerName::MIGRATION];
        plane
            .add(ControllerName::MIGRATION, ControllerConfig::cached(single), || MigrationController::new(Descheduler));
    }
    plane
}

fn scheduler_queue(own: &KarmadaSettings) -> QueueConfig {
    // 40 requests a second with a burst of 60, and two requests for each result.
    let pace = Pace::Requests(Rate::new(20.0, 30));
    if !own.priority_queue {
        return QueueConfig { pace, ..QueueConfig::client_go(1) };
    }
    let backoff = Backoff { base: Duration::seconds(1), max: Duration::seconds(10) };
    QueueConfig { backoff, add_resets_backoff: true, pace, ..QueueConfig::serial() }
}

#[derive(Clone, Copy)]
struct Rules {
    purge: Purge,
    eviction_timeout: Duration,
    priority_queue: bool,
}

impl Rules {
    /// Graceful eviction keeps the old copy until every cluster of the new result is reported healthy, or until the
    /// timeout. Nothing checks that a report is about the new count, so a cluster that held a copy before passes at once.
    fn purge_delay(self, view: &Records, demand: &Demand) -> Duration {
        let is_healthy = |BindingStatus { observed, applied, running, is_updating, .. }: BindingStatus| {
            observed > Generation::default() && running >= applied && !is_updating
        };
        let is_replaced = || {
            !view.bindings(demand.id).iter().any(Binding::is_unacknowledged)
                && view.placement(demand).all(|binding| is_healthy(binding.status))
                && view.placement(demand).map(|binding| binding.share(demand)).sum::<Replicas>() >= demand.wanted()
        };
        if self.purge == Purge::Directly || is_replaced() { Duration::ZERO } else { self.eviction_timeout }
    }
}

impl SchedulingRules for Rules {
    fn priority(&self, demand: &Demand) -> Option<i32> {
        self.priority_queue.then(|| Options::of(&demand.policy).priority)
    }

    fn carries_out_drains(&self) -> bool {
        true
    }
}

/// A direct purge removes the old copy before any new one is applied, on whichever cluster.
impl SyncRules for Rules {
    fn on_unready(&self) -> OnUnready {
        OnUnready::Fail
    }

    fn updates_at_once(&self) -> bool {
        true
    }

    /// An eviction task changes the binding and not its work, so there is nothing to apply.
    fn known_status(&self, _target: Option<&Target>, binding: &Binding) -> Option<BindingStatus> {
        let status = binding.status;
        let is_applied = status.observed > Generation::default() && Some(status.applied) == binding.replicas;
        (is_applied && binding.is_unscheduled() && !binding.has_fresh_status())
            .then_some(BindingStatus { observed: binding.generation, ..status })
    }

    fn inherits_copies(&self) -> bool {
        self.purge == Purge::Gracefully
    }

    /// The deletion of a copy cannot be called off, however long its cluster was away.
    fn adopts_unbound_copies(&self) -> bool {
        false
    }

    fn awaits_other_removal(&self, view: &Records, binding: &Binding) -> bool {
        self.purge == Purge::Directly
            && view.bindings(binding.demand).iter().any(|old| old.is_unscheduled() && sync::is_outgoing(old))
    }

    fn waits_for_member(&self, target: &Target, binding: &Binding, now: Time) -> bool {
        !target.is_terminating() && self.stops_waiting_at(binding).is_some_and(|until| now < until)
    }

    fn stops_waiting_at(&self, binding: &Binding) -> Option<Time> {
        match (self.purge, binding.state) {
            (Purge::Directly, BindingState::Unscheduled { since, .. }) => Some(since + self.eviction_timeout),
            _ => None,
        }
    }
}

/// An eviction is a graceful eviction task. A drain makes none: failover or the scheduler reacts to it.
impl EvictionRules for Rules {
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

/// Unjoin empties the cluster if it is ready, and ends once no binding names it.
impl LeaveRules for Rules {
    fn next_step(&self, view: &Records, target: &Target, progress: Progress) -> Step {
        if !progress.emptied && target.is_ready() {
            Step::Call(Call::RemoveAll(target.id))
        } else if view.live_bindings_on(target.id).any(|it| view.demand_kind(it.demand) == DemandKind::Workload) {
            Step::Wait
        } else {
            Step::RemoveFinalizer
        }
    }

    fn poll(&self) -> Option<Duration> {
        Some(Duration::seconds(10))
    }
}
