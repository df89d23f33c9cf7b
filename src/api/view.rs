//! What a user's scheduler sees.

use std::time::Duration;

use super::Assignment;
use crate::fleet::{self, Mode, Records, UNBOUNDED};
use crate::protocol::external::Answer;
use crate::scheduler;

/// What is to be placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DemandKind {
    /// Replicas, on clusters.
    Workload,
    /// On one shard.
    Workspace,
    /// On one cluster, which may be made for it.
    Request,
}

impl DemandKind {
    pub(super) fn of(kind: fleet::DemandKind) -> Self {
        match kind {
            fleet::DemandKind::Workload => Self::Workload,
            fleet::DemandKind::Workspace => Self::Workspace,
            fleet::DemandKind::Request => Self::Request,
        }
    }
}

/// One decision's view. It is the scheduler's cache, so it can lag behind the hub, and the hub behind the truth.
pub struct Cycle<'view> {
    pub(super) inner: scheduler::Cycle<'view>,
    pub(super) built_in: &'view mut dyn scheduler::Scheduler,
}

/// The workload, workspace or request that a cycle is about.
#[derive(Clone, Copy)]
pub struct Demand<'view> {
    view: &'view Records,
    record: &'view fleet::Demand,
    now: fleet::Time,
}

/// A cluster or shard, as seen for the cycle's demand.
#[derive(Clone, Copy)]
pub struct Target<'view> {
    demand: Demand<'view>,
    record: &'view fleet::Target,
}

impl<'view> Cycle<'view> {
    /// What is to be placed.
    pub fn demand(&self) -> Demand<'view> {
        Demand { view: self.inner.view, record: self.inner.demand, now: self.inner.now }
    }

    /// The targets of the sort that the demand goes on, whatever their state, in name order.
    pub fn targets(&self) -> impl Iterator<Item = Target<'view>> + use<'view> {
        let demand = self.demand();
        demand
            .view
            .targets()
            .filter(move |it| demand.record.policy.applies_to(it))
            .map(move |record| Target { demand, record })
    }

    /// The virtual time since the run began.
    pub fn now(&self) -> Duration {
        Duration::from_millis(self.inner.now.as_millis().unsigned_abs())
    }

    /// A number below `bound` that follows from the run's seed.
    pub fn random(&mut self, bound: u64) -> u64 {
        self.inner.random.below(bound)
    }

    /// What the scenario's profile would assign. Return it as it is or changed, to wrap that profile.
    pub fn built_in(&mut self) -> Assignment {
        Assignment(Answer::of(self.built_in.decide(&mut self.inner), self.inner.view, self.inner.demand))
    }
}

impl<'view> Demand<'view> {
    /// As the scenario writes it.
    pub fn name(self) -> &'view str {
        self.view.demand_name(self.record.id)
    }

    /// Which of the kinds it is.
    pub fn kind(self) -> DemandKind {
        DemandKind::of(self.record.kind())
    }

    /// In all if it is divided, and on each cluster if it is duplicated.
    pub fn replicas(self) -> i64 {
        self.record.replicas
    }

    /// Whether each chosen cluster runs all its replicas.
    pub fn is_duplicated(self) -> bool {
        self.record.policy.mode == Mode::Duplicate
    }

    /// How many targets to choose. `None`: all that qualify.
    pub fn clusters(self) -> Option<u32> {
        self.record.clusters
    }
}

impl<'view> Target<'view> {
    /// As the scenario writes it.
    pub fn name(self) -> &'view str {
        &self.record.name
    }

    /// The value of one of its labels.
    pub fn label(self, key: &str) -> Option<&'view str> {
        self.record.spec.labels.get(key).map(|value| &**value)
    }

    /// By its heartbeats.
    pub fn is_ready(self) -> bool {
        self.record.is_ready()
    }

    /// A draining target is cordoned too.
    pub fn is_cordoned(self) -> bool {
        self.record.spec.cordoned
    }

    /// Under some profiles a drain evicts nothing, and it is for the scheduler to leave.
    pub fn is_draining(self) -> bool {
        self.record.spec.draining
    }

    /// Whether the demand has just been evicted from it.
    pub fn is_evicted_from(self) -> bool {
        let Demand { view, record: demand, now } = self.demand;
        demand.is_barred(self.record.id, now)
            || view.bindings_on(demand.id, self.record.id).iter().any(fleet::Binding::is_leaving_by_eviction)
    }

    /// Its deletion has begun. The profile's rules say whether it is frozen or emptied.
    pub fn is_terminating(self) -> bool {
        self.record.is_terminating()
    }

    /// Whether it passes the demand's `only`, `selector`, `affinity` and `tolerations`, and serves its `apis`.
    pub fn matches(self) -> bool {
        let policy = &self.demand.record.policy;
        policy.admits(self.record) && self.record.report.apis.serve(&policy.apis)
    }

    /// The demand's weight for it, if the demand has weights.
    pub fn weight(self) -> Option<i64> {
        let weights = &self.demand.record.policy.weights;
        (!weights.is_empty()).then(|| weights.get(self.record.id).unwrap_or(0))
    }

    /// How many more of the demand's replicas fit beside all that is assigned. `None`: any number.
    pub fn room(self) -> Option<i64> {
        let (Demand { view, record: demand, .. }, target) = (self.demand, self.record);
        let free_tenancies = demand
            .policy
            .purpose
            .as_ref()
            .and_then(|it| i64::try_from(it.tenancy.max_tenants().saturating_sub(target.claims.len())).ok());
        let room = target
            .report
            .capacity
            .room(view.assigned(target.id), &view.request(demand.id))
            .min(free_tenancies.unwrap_or(UNBOUNDED));
        (room < UNBOUNDED).then_some(room.max(0))
    }

    /// How many of the demand's replicas are assigned to it now.
    pub fn assigned(self) -> i64 {
        self.binding().map_or(0, |binding| binding.replicas.unwrap_or(binding.share(self.demand.record)).max(0))
    }

    /// How many of those its member last reported running.
    pub fn running(self) -> i64 {
        self.binding().map_or(0, |binding| binding.status.running)
    }

    /// How many of those it last reported as pending.
    pub fn pending(self) -> i64 {
        self.binding().map_or(0, |binding| binding.status.pending)
    }

    fn binding(self) -> Option<&'view fleet::Binding> {
        scheduler::parts::placement::binding_on(self.demand.view, self.demand.record, self.record.id)
    }
}
