//! One run of one plan under one seed.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::binding_limit::{DEFAULT_MAX_BINDINGS, TooManyBindings, require_few_bindings};
use super::drill::{self, PlacementSnapshot};
use super::limit::EventLimit;
use super::{already_so, expectations, state};
use crate::checks::{CheckResults, Checks, Timers};
use crate::fleet::{Cause, DemandId, Duration, Finding, FindingKind, Records, Time, Verb};
use crate::results::{EndState, Failure, RunResult};
use crate::scenario::{Assertion, Plan};
use crate::scheduler::{HostedFactory, Outside, SchedulerFactory};
use crate::trace::{Digest, Fact};
use crate::world::Schedulers;
use crate::world::{Chooser, Focus, RandomStreams, Truth, World};

/// Gets every fact as it happens, with the hub's records for the names.
pub type Observer<'a> = &'a mut dyn FnMut(Time, &Fact, &Records);

const PROGRESS_EVENTS: u64 = 1 << 14;
const LISTED_WARNINGS: usize = 5;

pub struct RunConfig<'a> {
    pub plan: &'a Plan,
    pub seed: u64,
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
    /// Plays even the heartbeats that change nothing, to show that skipping them is sound.
    pub skip_nothing: bool,
    pub max_bindings: usize,
    /// Is told now and then how far the run has come. If it breaks, the run stops there and its result means nothing.
    pub on_progress: Option<&'a dyn Fn(Time) -> ControlFlow<()>>,
}

/// Everything that follows a run from outside its world.
struct RunMonitor<'a> {
    checks: Checks,
    digest: Digest,
    observer: Option<Observer<'a>>,
    asserts: &'a [Assertion],
    failures: Vec<Failure>,
    misses: Vec<String>,
    facts: Vec<Fact>,
    /// When to take the snapshot with which the end is compared.
    snapshot_due: Option<Time>,
    snapshot: Option<PlacementSnapshot>,
    /// The demands that are already short, and when the drill begins from which their dips count.
    already_short: Option<(Time, BTreeSet<DemandId>)>,
}

impl RunMonitor<'_> {
    fn watch(&mut self, world: &mut World<'_>) {
        world.take_facts(&mut self.facts);
        let truth = world.truth();
        for fact in &self.facts {
            self.digest.add(truth.now, fact, truth.hub);
            self.observer.iter_mut().for_each(|observer| observer(truth.now, fact, truth.hub));
            match fact {
                Fact::ActionMissed { verb } => {
                    self.misses.push(format!("`{verb}` at {} found nothing to act on", truth.now))
                }
                Fact::UpgradeCalledOff(id) => self.misses.push(format!(
                    "the upgrade of {} was called off at {}, before its drain was done",
                    truth.hub.target_name(*id),
                    truth.now
                )),
                _ => {}
            }
        }
        self.checks.observe(&self.facts, truth);
    }

    /// Nothing changes up to and including `until`.
    fn wait(&mut self, until: Time, truth: Truth<'_>) {
        let changes = self.checks.advance(until, truth);
        if let Some(observer) = &mut self.observer {
            for change in changes.iter().filter(|change| change.before.wanted != change.after.wanted) {
                observer(truth.now, &Fact::Wanted { demand: change.demand, replicas: change.after.wanted }, truth.hub);
            }
        }
        if self.snapshot_due.take_if(|due| *due <= until + Duration::millis(1)).is_some() {
            self.snapshot = Some(PlacementSnapshot::take(truth));
        }
        if let Some((_, demands)) = self.already_short.take_if(|(due, _)| *due <= until + Duration::millis(1)) {
            self.checks.count_dips_from_now(&demands, until);
        }
        while let Some((assertion, later)) = self.asserts.split_first().filter(|(first, _)| first.at <= until) {
            self.failures.extend(expectations::of_state(&assertion.bounds, truth, &format!(" at {}", assertion.at)));
            self.asserts = later;
        }
    }
}

impl<'a> RunConfig<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            seed: plan.seed,
            chooser: None,
            scheduler: None,
            hosted: None,
            observer: None,
            focus: Focus::All,
            summary_only: false,
            keep_end: false,
            moves_from_start: false,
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

    pub fn run(self) -> Result<RunResult, TooManyBindings> {
        let plan = self.plan;
        require_few_bindings(plan, self.max_bindings)?;
        let own_scheduler = || plan.profile.scheduler();
        let streams =
            || Box::new(RandomStreams::new(self.seed, plan.chaos.iter().map(|chaos| &*chaos.stream_name))) as _;
        let mut world = World::new(
            plan,
            self.chooser.unwrap_or_else(streams),
            Schedulers { core: self.scheduler.unwrap_or(&own_scheduler), hosted: self.hosted },
            self.observer.is_some().then_some(self.focus),
        );
        if self.skip_nothing {
            world.play_every_heartbeat();
        }
        let events = plan.script.iter().chain(plan.chaos.iter().map(|chaos| &chaos.event));
        let drill_begins = already_so::drill_begins(plan).filter(|_| !plan.expect.already_so.is_empty());
        let first_event =
            if self.moves_from_start { Some(Time::ZERO) } else { drill_begins.or(events.map(|event| event.at).min()) };
        let first_event = first_event.filter(|_| !self.summary_only);
        let checks = Checks::new(plan.deadlines, timers(plan));
        world.is_scheduler_outside = self.scheduler.is_some() || self.hosted.is_some();
        let mut monitor = RunMonitor {
            checks,
            digest: Digest::default(),
            observer: self.observer,
            asserts: &plan.asserts,
            failures: Vec::new(),
            misses: Vec::new(),
            facts: Vec::new(),
            already_short: Some((drill_begins.unwrap_or_default(), already_so::short_demands(plan))),
            snapshot_due: first_event.filter(|at| *at > Time::ZERO),
            snapshot: (first_event == Some(Time::ZERO)).then(|| PlacementSnapshot::as_placed(plan)),
        };
        let cut_short = play(plan, &mut world, &mut monitor, self.max_bindings, self.on_progress)?;
        world.finish();
        monitor.watch(&mut world);
        let (truth, stats) = (world.truth(), world.stats());
        let end = if cut_short { truth.now } else { world.end() };
        monitor.wait(end, truth);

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

/// Returns whether the run was cut short.
fn play(
    plan: &Plan,
    world: &mut World<'_>,
    monitor: &mut RunMonitor<'_>,
    max_bindings: usize,
    on_progress: Option<&dyn Fn(Time) -> ControlFlow<()>>,
) -> Result<bool, TooManyBindings> {
    let mut limit = EventLimit::new(plan);
    monitor.watch(world);
    while let Some(next) = world.next_time().filter(|next| *next <= world.end()) {
        let truth = world.truth();
        if truth.hub.binding_count() > max_bindings {
            return Err(TooManyBindings::Later { at: truth.now, limit: max_bindings });
        }
        if next > truth.now {
            monitor.wait(next - Duration::millis(1), truth);
        }
        let stopped = || {
            world.stats().events % PROGRESS_EVENTS == PROGRESS_EVENTS - 1
                && on_progress.is_some_and(|on_progress| on_progress(next).is_break())
        };
        if limit.is_reached(next, world.stats()) || stopped() {
            return Ok(true);
        }
        world.step();
        monitor.watch(world);
    }
    Ok(false)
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

fn warnings(plan: &Plan, world: &World<'_>, mut misses: Vec<String>, checked: &CheckResults) -> Vec<String> {
    let mut warnings: Vec<String> = plan.warnings.iter().map(|warning| warning.message().to_owned()).collect();
    if misses.len() > LISTED_WARNINGS {
        let more = misses.split_off(LISTED_WARNINGS).len();
        misses.push(format!("{more} more events found nothing to act on"));
    }
    warnings.extend(misses);
    let stalls = || checked.findings.iter().filter(|it| it.kind == FindingKind::StalledEvent);
    let is_reported =
        |verb: Verb| stalls().any(|it| it.detail.want.is_some() && it.detail.about.as_deref() == Some(verb.into()));
    let draining = world.unfinished_upgrades().filter(|name| stalls().all(|it| it.subject != **name));
    warnings.extend(
        draining
            .take(LISTED_WARNINGS)
            .map(|name| format!("the run ended at {} before {name} was drained for its upgrade", world.end())),
    );
    warnings.extend(world.unfinished_waves().filter(|(verb, ..)| !is_reported(*verb)).map(|(verb, started, all)| {
        format!("the run ended at {} with only {started} of the {all} waves of `{verb}` begun", world.end())
    }));
    let undecided =
        [(&checked.undecided, "replicas are missing"), (&checked.undecided_breaches, "replicas break its policy")];
    for (demands, what) in undecided {
        let Some((first, others)) = demands.split_first() else { continue };
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let name = &plan.catalog.demands[*first].name;
        warnings.push(format!(
            "the run is too short to judge {name}{others}: {what} at {}, but their deadline is later; raise `duration`",
            world.end()
        ));
    }
    warnings
}
