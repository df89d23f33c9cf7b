//! The controllers that a profile runs, and what the world has to know about them.

use std::fmt;
use std::sync::Arc;

use super::member_link::MemberLink;
use super::settings::Settings;
use crate::controllers::eviction::{EvictionController, EvictionRules};
use crate::controllers::health::{HealthConfig, HealthController};
use crate::controllers::hosting::HostingController;
use crate::controllers::lifecycle::{LeaveRules, LifecycleController};
use crate::controllers::provisioner::Provisioner;
use crate::controllers::release::ReleaseController;
use crate::controllers::scheduling::{BindingSafeguards, SchedulingController, SchedulingRules};
use crate::controllers::sync::{SyncController, SyncRules};
use crate::fleet::{ControllerName, DemandKind, Duration, Finalizer, Finalizers, PerKind, Taint, Time};
use crate::runtime::{Controller, ControllerConfig, OwnWrites, QueueConfig, Queues, Read};
use crate::scheduler::{Conventions, HostedFactory, SchedulerFactory};

/// Those that run under every profile.
pub const STANDARD_CONTROLLERS: [ControllerName; 5] = [
    ControllerName::SCHEDULER,
    ControllerName::SYNC,
    ControllerName::EVICTION,
    ControllerName::HEALTH,
    ControllerName::PROVISIONER,
];

/// How the standard controllers treat one kind of demand.
pub trait DemandRules: SchedulingRules + SyncRules + EvictionRules + Send + Sync {}

impl<T: SchedulingRules + SyncRules + EvictionRules + Send + Sync> DemandRules for T {}

struct StandardRules;

impl SchedulingRules for StandardRules {
    fn awaits_own_writes(&self) -> bool {
        true
    }
}

impl SyncRules for StandardRules {
    fn empties_leaving_members(&self) -> bool {
        true
    }
}

impl EvictionRules for StandardRules {}

type MakeController = dyn Fn(&ControlPlane, SchedulerFactory<'_>) -> Box<dyn Controller> + Send + Sync;

/// A profile starts from [`ControlPlane::standard`], changes the fields in which it differs, and adds controllers.
pub struct ControlPlane {
    /// In the order of their names' numbers.
    controllers: Vec<(ControllerName, ControllerConfig, Box<MakeController>)>,
    pub rules: PerKind<Arc<dyn DemandRules>>,
    pub bindings: BindingSafeguards,

    pub conventions: Conventions,
    pub health: HealthConfig,
    pub members: MemberLink,
    /// How long the provisioner keeps a machine that has neither a record nor a binding. Absent: for ever.
    pub keep_unrecorded: Option<Duration>,
    /// What a member cluster's record is created with.
    pub cluster_finalizers: Finalizers,
    /// What a target's record gets when it is told to leave.
    pub leave_finalizers: Finalizers,
    /// The longest that a timer can delay a terminating cluster's removal. Writes within that time do not count as
    /// `no_convergence`.
    pub leave_delay: Duration,
    /// The same for the deletion of an unscheduled binding.
    pub deletion_delay: Duration,
    /// The same for the work that a member has missed, once it is ready again.
    pub retry_delay: Duration,
    /// The controllers that act on a timer which the workload sets. One late write of theirs is no `no_convergence`.
    pub late_controllers: &'static [ControllerName],
}

impl ControlPlane {
    /// The controllers that every profile has, behaving as under `default`.
    pub fn standard(settings: &Settings) -> Self {
        let makers: [Box<MakeController>; 5] = [
            Box::new(|plane, scheduler| Box::new(plane.scheduling_controller(scheduler))),
            Box::new(|plane, _| {
                let queue = plane.config(ControllerName::SYNC).map(|it| it.queue(DemandKind::Workload));
                Box::new(SyncController::new(
                    PerKind::from_fn(|kind| Arc::clone(&plane.rules[kind]) as _),
                    queue.unwrap_or_default(),
                ))
            }),
            Box::new(|plane, _| {
                Box::new(EvictionController::new(PerKind::from_fn(|kind| Arc::clone(&plane.rules[kind]) as _)))
            }),
            Box::new(|plane, _| Box::new(HealthController(plane.health.clone()))),
            Box::new(|plane, _| Box::new(Provisioner::new(plane.keep_unrecorded))),
        ];
        // Two requests decided at once would each make a cluster that they could have shared.
        let scheduler_queue =
            |kind: DemandKind| if kind == DemandKind::Request { QueueConfig::serial() } else { QueueConfig::default() };
        let configs = [
            ControllerConfig::new(Read::Cached, OwnWrites::AtOnce, Queues::PerKind(PerKind::from_fn(scheduler_queue))),
            ControllerConfig::new(Read::Cached, OwnWrites::AtOnce, Queues::One(QueueConfig::default())),
            // Two evictions checked at once could both use the same allowed disruption.
            ControllerConfig::live(QueueConfig::serial()),
            ControllerConfig::live(QueueConfig::default()).only_targets(),
            ControllerConfig::live(QueueConfig::default()),
        ];
        let controllers = STANDARD_CONTROLLERS.into_iter().zip(configs).zip(makers);
        let safeguards = &settings.safeguards;
        Self {
            controllers: controllers.map(|((name, config), make)| (name, config, make)).collect(),
            rules: PerKind::from_fn(|_| Arc::new(StandardRules) as _),
            bindings: BindingSafeguards {
                finalizer: safeguards.binding_finalizer,
                watcher: safeguards.binding_watcher,
                cleanup: safeguards.binding_cleanup,
            },

            conventions: Conventions::default(),
            health: HealthConfig {
                unready_after: settings.timing.unready,
                period: settings.timing.heartbeat,
                ..HealthConfig::default()
            },
            members: MemberLink::default(),
            keep_unrecorded: safeguards.recreate_lost_clusters.then_some(Duration::minutes(1)),
            cluster_finalizers: Finalizers::NONE,
            leave_finalizers: Finalizers::NONE,
            leave_delay: Duration::ZERO,
            deletion_delay: Duration::ZERO,
            retry_delay: Duration::ZERO,
            late_controllers: &[],
        }
    }

    /// `make` is called at the start of a run and after each restart.
    pub fn add<C: Controller + 'static>(
        &mut self,
        name: ControllerName,
        config: ControllerConfig,
        make: impl Fn() -> C + Send + Sync + 'static,
    ) {
        debug_assert!(
            self.controllers().all(|other| other.number() != name.number()),
            "{name:?} needs a number of its own"
        );
        let position = self.controllers.partition_point(|(other, ..)| *other < name);
        self.controllers.insert(position, (name, config, Box::new(move |_, _| Box::new(make()))));
    }

    /// Without this, a terminating cluster is frozen, and the control plane does not hold it.
    pub fn add_lifecycle(&mut self, config: ControllerConfig, rules: impl LeaveRules + Copy + Send + Sync + 'static) {
        self.cluster_finalizers = self.cluster_finalizers.with(Finalizer::Lifecycle);
        self.leave_delay = rules.force_after().unwrap_or_default();
        self.add(ControllerName::LIFECYCLE, config, move || LifecycleController::new(rules));
    }

    pub fn paces_releases(&self) -> bool {
        !self.rules[DemandKind::Workload].updates_at_once()
    }

    /// For a scenario that has any. Others would only pay for a controller with nothing to do.
    pub fn prepare_for_releases(&mut self) {
        if self.paces_releases() && !self.rules[DemandKind::Workload].follows_rollout() {
            self.add(
                ControllerName::ROLLOUT,
                ControllerConfig::live(QueueConfig::serial()),
                ReleaseController::default,
            );
        }
    }

    /// The taints of a member cluster that has been unready since then.
    pub fn unready_taints(&self, since: Time) -> impl Iterator<Item = Taint> {
        self.health.taints_for(since)
    }

    pub fn new_binding_finalizers(&self) -> Finalizers {
        self.bindings.finalizers()
    }

    pub fn controllers(&self) -> impl Iterator<Item = ControllerName> {
        self.controllers.iter().map(|(name, ..)| *name)
    }

    pub fn config(&self, name: ControllerName) -> Option<ControllerConfig> {
        self.controllers.iter().find(|(known, ..)| *known == name).map(|(_, config, _)| *config)
    }

    /// Does nothing if that controller does not run.
    pub fn configure(&mut self, name: ControllerName, change: impl FnOnce(&mut ControllerConfig)) {
        if let Some((_, config, _)) = self.controllers.iter_mut().find(|(known, ..)| *known == name) {
            change(config);
        }
    }

    fn scheduling_controller(&self, scheduler: SchedulerFactory<'_>) -> SchedulingController {
        SchedulingController::new(
            scheduler(),
            PerKind::from_fn(|kind| Arc::clone(&self.rules[kind]) as _),
            self.bindings,
        )
    }

    /// Takes the place of the scheduler's controller. `others` decides the kinds that `hosted` does not handle.
    pub fn host(
        &self,
        hosted: HostedFactory<'_>,
        others: SchedulerFactory<'_>,
        config: &mut ControllerConfig,
    ) -> Box<dyn Controller> {
        let controller = HostingController::new(self.scheduling_controller(others), hosted());
        controller.configure(config);
        Box::new(controller)
    }

    /// A new instance of the controller, if this control plane has it.
    pub fn make(&self, name: ControllerName, scheduler: SchedulerFactory<'_>) -> Option<Box<dyn Controller>> {
        self.controllers.iter().find(|(known, ..)| *known == name).map(|(.., make)| make(self, scheduler))
    }
}

impl fmt::Debug for ControlPlane {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.controllers().map(ControllerName::as_str)).finish()
    }
}
