//! Starting a run, from a plan, a seed, a scheduler and who observes it.

use std::ops::ControlFlow;

use super::already_so;
use super::binding_limit::{DEFAULT_MAX_BINDINGS, TooManyBindings, require_few_bindings};
use super::drill::PlacementSnapshot;
use super::monitor::{Observer, RunMonitor};
use super::playing::{Options, Playing};
use crate::checks::{Checks, Pacing, Timers};
use crate::fleet::{Time, Verb};
use crate::results::RunResult;
use crate::scenario::{Pin, Plan, PlannedEvent};
use crate::scheduler::{HostedFactory, Outside, SchedulerFactory};
use crate::trace::Digest;
use crate::world::{Chooser, Focus, RandomStreams, Schedulers, World};

pub struct RunConfig<'a> {
    pub plan: &'a Plan,
    pub seed: u64,
    /// Deviations beside the plan's own.
    pub pins: &'a [Pin],
    /// Replaces the seed's own answers.
    pub chooser: Option<Box<dyn Chooser>>,
    /// Replaces the profile's own scheduler.
    pub scheduler: Option<SchedulerFactory<'a>>,
    /// Replaces the scheduler's whole controller, for the kinds that it handles.
    pub hosted: Option<HostedFactory<'a>>,
    pub observer: Option<Observer<'a>>,
    /// For an observer: whose decisions come with their reasons.
    pub focus: Focus,
    /// Leaves out the end state, dips and moves.
    pub summary_only: bool,
    /// Keeps the end state even in a summary.
    pub keep_end: bool,
    /// Counts moves from what is `placed`, and not from just before the first event.
    pub moves_from_start: bool,
    /// Counts dips and moves from then on. A summary then has its dips too.
    pub drill_from: Option<Time>,
    /// Plays even the heartbeats that change nothing, to show that skipping them is sound.
    pub skip_nothing: bool,
    pub max_bindings: usize,
    /// Is told now and then how far the run has come. If it breaks, the run stops there and its result means nothing.
    pub on_progress: Option<&'a dyn Fn(Time) -> ControlFlow<()>>,
}

impl<'a> RunConfig<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            seed: plan.seed,
            pins: &[],
            chooser: None,
            scheduler: None,
            hosted: None,
            observer: None,
            focus: Focus::All,
            summary_only: false,
            keep_end: false,
            moves_from_start: false,
            drill_from: None,
            skip_nothing: false,
            max_bindings: DEFAULT_MAX_BINDINGS,
            on_progress: None,
        }
    }

    pub fn with_scheduler<'b>(self, scheduler: Outside<'b>) -> RunConfig<'b>
    where
        'a: 'b,
    {
        let observer = self.observer.map(|observer| observer as Observer<'b>);
        match scheduler {
            Outside::Core(core) => RunConfig { scheduler: Some(core), observer, ..self },
            Outside::Hosted(hosted) => RunConfig { hosted: Some(hosted), observer, ..self },
        }
    }

    pub fn run(mut self) -> Result<RunResult, TooManyBindings> {
        let mut observer = self.observer.take();
        self.start(&mut observer)?.finish(&mut observer)
    }

    /// `observer` takes the place of the configuration's own.
    pub(super) fn start(self, observer: &mut Option<Observer<'_>>) -> Result<Playing<'a>, TooManyBindings> {
        let RunConfig { plan, seed, summary_only, keep_end, skip_nothing, max_bindings, on_progress, .. } = self;
        require_few_bindings(plan, max_bindings)?;
        let streams = || Box::new(RandomStreams::new(seed, plan.chaos.iter().map(|chaos| &*chaos.stream_name))) as _;
        let mut world = World::new(
            plan,
            self.chooser.unwrap_or_else(streams),
            Schedulers { core: self.scheduler, hosted: self.hosted },
            observer.is_some().then_some(self.focus),
            self.pins,
        );
        if skip_nothing {
            world.play_every_heartbeat();
        }
        let events = plan.script.iter().chain(plan.chaos.iter().map(|chaos| &chaos.event));
        let drill_begins = already_so::drill_begins(plan).filter(|_| !plan.expect.already_so.is_empty());
        // That is how an imported fleet says that a target is being deleted.
        let is_state = |it: &PlannedEvent| (it.at, it.verb, it.lasts) == (Time::ZERO, Verb::Terminate, None);
        let first_event = events.min_by_key(|event| (is_state(event), event.at)).map(|event| event.at);
        let first_event = if self.moves_from_start { Some(Time::ZERO) } else { drill_begins.or(first_event) };
        let first_event = self.drill_from.or(first_event).filter(|_| !summary_only);
        let already_short = match self.drill_from {
            Some(at) => (at, plan.demands.iter().map(|it| it.record.id).collect()),
            None => (drill_begins.unwrap_or_default(), already_so::short_demands(plan)),
        };
        let mut monitor = RunMonitor {
            checks: Checks::new(plan.deadlines, timers(plan), pacing(plan)),
            digest: (!summary_only || self.drill_from.is_none()).then(Digest::default),
            asserts: &plan.asserts,
            failures: Vec::new(),
            misses: Vec::new(),
            facts: Vec::new(),
            already_short: Some(already_short),
            snapshot_due: first_event.filter(|at| *at > Time::ZERO),
            snapshot: (first_event == Some(Time::ZERO)).then(|| PlacementSnapshot::as_placed(plan)),
        };
        monitor.watch(&mut world, observer);
        let is_drill = self.drill_from.is_some();
        Ok(Playing::new(
            plan,
            Options { seed, summary_only, keep_end, skip_nothing, is_drill, max_bindings, on_progress },
            world,
            monitor,
        ))
    }
}

fn pacing(plan: &Plan) -> Option<Pacing> {
    plan.has_releases.then(|| if plan.control_plane.paces_releases() { Pacing::Limited } else { Pacing::AtOnce })
}

fn timers(plan: &Plan) -> Timers {
    let timing = &plan.timing;
    let delivery = timing.watch.max + timing.reconcile.max + timing.apply.max;
    Timers {
        always: delivery + timing.startup.max + timing.heartbeat,
        failover: timing.failover,
        provision: timing.provision.max,
        leave: plan.control_plane.leave_delay,
        deletion: plan.control_plane.deletion_delay,
        retry: plan.control_plane.retry_delay,
        late_controllers: plan.control_plane.late_controllers,
    }
}
