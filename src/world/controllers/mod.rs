//! Layer 3: what each controller wants done, given its view of the hub. None of them can see a member.

mod eviction;
mod failover;
mod health;
mod lifecycle;
mod migration;
mod provisioner;
mod rolling;
mod rollout;
mod scheduling;
pub mod slack;
mod sync;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::SchedulerFactory;
use super::hub::{Op, Write};
use crate::fleet::{
    Binding, BindingId, Change, Controller, DemandId, Duration, Policy, Records, Replicas, Subject, TargetId, Time,
};
use crate::random::Random;
use crate::scheduler::{Rules, Timing};
use crate::trace::{Fact, Failure};

/// A controller's memory and logic. A restart replaces it with a new one.
pub trait Reconciler {
    /// For a controller that reads live: whether the change is worth telling it about.
    fn watches(&self, _hub: &Records, _change: &Change) -> bool {
        true
    }

    fn notice(&mut self, view: &Records, change: &Change, now: Time, wakes: &mut Wakes);

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job;

    /// The keys to reconcile on starting, beside those that the listed records wake.
    fn on_start(&mut self, _inventory: &BTreeSet<TargetId>, _wakes: &mut Wakes) {}

    fn answered(&mut self, _call: &Call, _result: Result<(), Failure>, _wakes: &mut Wakes) {}

    /// A job failed, so the room that it held on the target is free again.
    fn room_returned(&mut self, _view: &Records, _target: TargetId, _now: Time, _wakes: &mut Wakes) {}
}

pub fn make(
    controller: Controller,
    rules: &Arc<Rules>,
    timing: Timing,
    scheduler: SchedulerFactory<'_>,
) -> Box<dyn Reconciler> {
    let rules = Arc::clone(rules);
    match controller {
        Controller::Scheduler => Box::new(scheduling::Scheduling::new(scheduler(), rules)),
        Controller::Sync => Box::new(sync::Syncer::new(rules)),
        Controller::Eviction => Box::new(eviction::Eviction::new(rules)),
        Controller::Health => Box::new(health::HealthMonitor { unready_after: timing.unready, rules }),
        Controller::Lifecycle => Box::new(lifecycle::Lifecycle::new(rules.leave)),
        Controller::Provisioner => Box::new(provisioner::Provisioner::new(rules.keep_unrecorded)),
        Controller::Rollout => Box::new(rollout::Rollout { rules }),
        Controller::Failover => Box::new(failover::Failover { rules }),
        Controller::Migration => Box::new(migration::Migrator::new(rules.migration)),
    }
}

/// When to reconcile a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Next {
    /// Not until something wakes it.
    #[default]
    Done,
    /// As `Done`, but with calls still open, so earlier failures are not forgiven yet.
    Waiting,
    Now,
    At(Time),
    After(Duration),
    AfterBackoff,
}

pub type Wakes = Vec<(Subject, Next)>;

/// What one reconcile may use.
pub struct Pass<'a> {
    pub view: &'a Records,
    pub now: Time,
    pub random: &'a mut Random,
    /// The machines that the provisioner's cloud lists.
    pub inventory: &'a BTreeSet<TargetId>,
    pub facts: &'a mut Vec<Fact>,
    /// Whether somebody wants the reasons behind decisions.
    pub with_notes: bool,
}

/// What one reconcile wants done.
#[derive(Debug, Default)]
pub struct Job {
    /// Made one after another, each taking time.
    pub writes: VecDeque<Write>,
    /// Whether to go on with the other writes after one fails.
    pub persevere: bool,
    /// Room that this controller's other workers must leave alone until the writes are done.
    pub reservations: Vec<(TargetId, Replicas)>,
    pub calls: Vec<Call>,
    pub orders: Vec<Order>,
    /// Unless a write fails.
    pub next: Next,
}

impl Job {
    pub fn then(next: Next) -> Self {
        Self { next, ..Self::default() }
    }

    /// Each op is a write of its own, so other events can fall between them.
    pub fn one_by_one(ops: impl IntoIterator<Item = Op>, next: Next) -> Self {
        Self { writes: ops.into_iter().map(Write::single).collect(), next, ..Self::default() }
    }

    /// A write without ops is left out.
    pub fn writing(write: Write, next: Next) -> Self {
        Self {
            writes: Some(write).filter(|write| !write.ops.is_empty()).into_iter().collect(),
            next,
            ..Self::default()
        }
    }
}

/// Sent to a member. At most one is on its way on each [`Line`].
#[derive(Clone, Debug)]
pub enum Call {
    Apply {
        binding: Binding,
        replicas: Replicas,
        policy: Arc<Policy>,
    },
    Remove {
        demand: DemandId,
        target: TargetId,
        binding: BindingId,
    },
    /// Deletes every workload's copy on it.
    Empty(TargetId),
    /// Tells it that it is leaving the fleet. What runs there goes on running.
    Dismiss(TargetId),
}

/// The copy that a call is about, or with no demand the member as a whole.
pub type Line = (Option<DemandId>, TargetId);

impl Call {
    pub fn line(&self) -> Line {
        match self {
            Self::Apply { binding, .. } => (Some(binding.demand), binding.target),
            Self::Remove { demand, target, .. } => (Some(*demand), *target),
            Self::Empty(target) | Self::Dismiss(target) => (None, *target),
        }
    }
}

/// Sent to the cloud.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Provision(TargetId),
    Destroy(TargetId),
}
