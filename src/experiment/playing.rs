//! A run that is under way.

use std::ops::ControlFlow;

use super::binding_limit::{TooManyBindings, require_few_bindings};
use super::drill::{self, PlacementSnapshot};
use super::limit::EventLimit;
use super::monitor::{Observer, RunMonitor};
use super::run::RunConfig;
use super::warnings::warnings;
use super::{already_so, expectations, state};
use crate::checks::{Checks, Timers};
use crate::fleet::{Cause, Duration, Finding, FindingKind, Time};
use crate::results::{EndState, Failure, RunResult};
use crate::scenario::{Pin, Plan};
use crate::trace::Digest;
use crate::world::{RandomStreams, Schedulers, World};

const PROGRESS_EVENTS: u64 = 1 << 14;

/// A clone goes on from the same moment. One with an outside scheduler must not be cloned.
#[derive(Clone)]
pub struct Playing<'a> {
    plan: &'a Plan,
    seed: u64,
    summary_only: bool,
    keep_end: bool,
    max_bindings: usize,
    on_progress: Option<&'a dyn Fn(Time) -> ControlFlow<()>>,
    world: World<'a>,
    monitor: RunMonitor<'a>,
    limit: EventLimit,
    cut_short: bool,
}

impl RunConfig<'_> {
    pub fn run(mut self) -> Result<RunResult, TooManyBindings> {
        let mut observer = self.observer.take();
        Playing::start(self, &mut observer)?.finish(&mut observer)
    }
}

impl<'a> Playing<'a> {
    /// `observer` takes the place of the configuration's own.
    pub fn start(config: RunConfig<'a>, observer: &mut Option<Observer<'_>>) -> Result<Self, TooManyBindings> {
        let RunConfig { plan, seed, summary_only, keep_end, max_bindings, on_progress, .. } = config;
        require_few_bindings(plan, max_bindings)?;
        let streams = || Box::new(RandomStreams::new(seed, plan.chaos.iter().map(|chaos| &*chaos.stream_name))) as _;
        let mut world = World::pinned(
            plan,
            config.chooser.unwrap_or_else(streams),
            Schedulers { core: config.scheduler, hosted: config.hosted },
            observer.is_some().then_some(config.focus),
            config.pins,
        );
        if config.skip_nothing {
            world.play_every_heartbeat();
        }
        let events = plan.script.iter().chain(plan.chaos.iter().map(|chaos| &chaos.event));
        let drill_begins = already_so::drill_begins(plan).filter(|_| !plan.expect.already_so.is_empty());
        let first_event = if config.moves_from_start {
            Some(Time::ZERO)
        } else {
            drill_begins.or(events.map(|event| event.at).min())
        };
        let first_event = first_event.filter(|_| !summary_only);
        let mut monitor = RunMonitor {
            checks: Checks::new(plan.deadlines, timers(plan)),
            digest: Digest::default(),
            asserts: &plan.asserts,
            failures: Vec::new(),
            misses: Vec::new(),
            facts: Vec::new(),
            already_short: Some((drill_begins.unwrap_or_default(), already_so::short_demands(plan))),
            snapshot_due: first_event.filter(|at| *at > Time::ZERO),
            snapshot: (first_event == Some(Time::ZERO)).then(|| PlacementSnapshot::as_placed(plan)),
        };
        monitor.watch(&mut world, observer);
        let limit = EventLimit::new(plan);
        Ok(Self {
            plan,
            seed,
            summary_only,
            keep_end,
            max_bindings,
            on_progress,
            world,
            monitor,
            limit,
            cut_short: false,
        })
    }

    /// Plays the events before `stop`, or all of them.
    pub fn play(&mut self, stop: Option<Time>, observer: &mut Option<Observer<'_>>) -> Result<(), TooManyBindings> {
        let world = &mut self.world;
        while let Some(next) =
            world.next_time().filter(|next| *next <= world.end() && stop.is_none_or(|stop| *next < stop))
            && !self.cut_short
        {
            let truth = world.truth();
            if truth.hub.binding_count() > self.max_bindings {
                return Err(TooManyBindings::Later { at: truth.now, limit: self.max_bindings });
            }
            if next > truth.now {
                self.monitor.wait(next - Duration::millis(1), truth, observer);
            }
            let stopped = || {
                world.stats().events % PROGRESS_EVENTS == PROGRESS_EVENTS - 1
                    && self.on_progress.is_some_and(|on_progress| on_progress(next).is_break())
            };
            self.cut_short = self.limit.is_reached(next, world.stats()) || stopped();
            if !self.cut_short {
                world.step();
                self.monitor.watch(world, observer);
            }
        }
        Ok(())
    }

    /// Adds a pin, of whose steps `seen` are past.
    pub fn pin(&mut self, pin: Pin, seen: u32) {
        self.world.pin(pin, seen);
    }

    /// Plays the rest, and judges the run.
    pub fn finish(mut self, observer: &mut Option<Observer<'_>>) -> Result<RunResult, TooManyBindings> {
        self.play(None, observer)?;
        let Self { plan, mut world, mut monitor, cut_short, .. } = self;
        world.finish();
        monitor.watch(&mut world, observer);
        let (truth, stats) = (world.truth(), world.stats());
        let end = if cut_short { truth.now } else { world.end() };
        monitor.wait(end, truth, observer);

        let mut checked = monitor.checks.finish(end, truth);
        if cut_short {
            let finding = Finding::new(FindingKind::NoConvergence, Cause::EventLimit, &plan.name, end);
            let avoidable =
                truth.fault_free_since.is_some_and(|fault_free| fault_free + plan.deadlines.orphan_grace <= end);
            checked.findings.push(Finding { avoidable, ..finding });
        }
        let warnings = warnings(plan, &world, monitor.misses, &checked);
        let (findings, mut failures) = expectations::of_findings(plan, checked.findings);
        failures.extend(monitor.failures);
        failures.extend(monitor.asserts.iter().map(|unreached| Failure {
            check: format!("assert at {}", unreached.at),
            expected: "the run to get there".to_owned(),
            actual: format!("that it stopped at {end}"),
        }));
        failures.extend(expectations::of_state(&plan.expect.end, truth, ""));
        failures.extend(expectations::of_floors(plan, &checked.dips, &findings));
        failures.extend(expectations::of_measures(&plan.expect, &checked.metrics, &stats));
        Ok(RunResult {
            scenario: plan.name.clone(),
            variant: plan.variant.clone(),
            seed: self.seed,
            passed: failures.is_empty(),
            digest: monitor.digest.finish(),
            ended_at: end,
            findings,
            failures,
            warnings,
            notes: checked.notes,
            metrics: checked.metrics,
            stats,
            end: if self.summary_only && !self.keep_end { EndState::default() } else { state::end_state(truth) },
            dips: if self.summary_only { Vec::new() } else { drill::low_points(&checked.dips, truth) },
            moves: monitor.snapshot.map(|snapshot| snapshot.moves_since(truth)).unwrap_or_default(),
            versus: None,
            is_drill: !self.summary_only && drill::is_drill(plan),
            tolerance: plan.tolerance.clone(),
        })
    }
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
