//! A run that is under way.

use std::ops::ControlFlow;

use super::binding_limit::TooManyBindings;
use super::limit::EventLimit;
use super::monitor::{Observer, RunMonitor};
use super::warnings::warnings;
use super::{drill, expectations, state};
use crate::fleet::{Cause, Duration, Finding, FindingKind, Time};
use crate::results::{EndState, Failure, RunResult};
use crate::scenario::{Pin, Plan};
use crate::trace::Digest;
use crate::world::World;

const PROGRESS_EVENTS: u64 = 1 << 14;

/// What of a run's configuration is still needed once it has started.
#[derive(Clone, Copy)]
pub(super) struct Options<'a> {
    pub seed: u64,
    pub summary_only: bool,
    pub keep_end: bool,
    pub skip_nothing: bool,
    pub is_drill: bool,
    pub max_bindings: usize,
    pub on_progress: Option<&'a dyn Fn(Time) -> ControlFlow<()>>,
}

/// A clone goes on from the same moment. One with an outside scheduler must not be cloned.
#[derive(Clone)]
pub struct Playing<'a> {
    plan: &'a Plan,
    options: Options<'a>,
    world: World<'a>,
    monitor: RunMonitor<'a>,
    limit: EventLimit,
    cut_short: bool,
}

impl<'a> Playing<'a> {
    pub(super) fn new(plan: &'a Plan, options: Options<'a>, world: World<'a>, monitor: RunMonitor<'a>) -> Self {
        Self { plan, options, world, monitor, limit: EventLimit::new(plan), cut_short: false }
    }

    /// Plays the events before `stop`, or all of them.
    pub fn play(&mut self, stop: Option<Time>, observer: &mut Option<Observer<'_>>) -> Result<(), TooManyBindings> {
        let world = &mut self.world;
        if !self.options.skip_nothing {
            world.leave_alone_until(stop.unwrap_or(Time::NEVER));
        }
        while let Some(next) =
            world.next_time().filter(|next| *next <= world.end() && stop.is_none_or(|stop| *next < stop))
            && !self.cut_short
        {
            let truth = world.truth();
            if truth.hub.binding_count() > self.options.max_bindings {
                return Err(TooManyBindings::Later { at: truth.now, limit: self.options.max_bindings });
            }
            if next > truth.now {
                self.monitor.wait(next - Duration::millis(1), truth, observer);
            }
            let stopped = || {
                world.stats().events % PROGRESS_EVENTS == PROGRESS_EVENTS - 1
                    && self.options.on_progress.is_some_and(|on_progress| on_progress(next).is_break())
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

    /// Goes on with a plan that differs only by more events, which come after all others and after now.
    pub fn continue_as(&mut self, plan: &'a Plan) {
        self.plan = plan;
        self.world.continue_as(plan);
    }

    /// Plays the rest, and judges the run.
    pub fn finish(mut self, observer: &mut Option<Observer<'_>>) -> Result<RunResult, TooManyBindings> {
        self.play(None, observer)?;
        let Self { plan, options, mut world, mut monitor, cut_short, .. } = self;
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
        let is_too_short = !checked.undecided.is_empty();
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
            seed: options.seed,
            passed: failures.is_empty(),
            digest: monitor.digest.map(Digest::finish).unwrap_or_default(),
            ended_at: end,
            findings,
            failures,
            warnings,
            notes: checked.notes,
            metrics: checked.metrics,
            stats,
            end: if options.summary_only && !options.keep_end { EndState::default() } else { state::end_state(truth) },
            dips: if options.summary_only && !options.is_drill {
                Vec::new()
            } else {
                drill::low_points(&checked.dips, truth)
            },
            moves: monitor.snapshot.map(|snapshot| snapshot.moves_since(truth)).unwrap_or_default(),
            versus: None,
            is_drill: options.is_drill || (!options.summary_only && drill::is_drill(plan)),
            is_too_short,
            tolerance: plan.tolerance.clone(),
        })
    }
}
