//! One run of one plan under one seed.

use super::limit::EventLimit;
use super::{expectations, state};
use crate::checks::{Checks, Timers};
use crate::fleet::{Cause, DemandId, Duration, Finding, FindingKind, Records, Time};
use crate::results::{Failure, RunResult};
use crate::scenario::{Assertion, Plan};
use crate::trace::{Digest, Fact};
use crate::world::{SchedulerFactory, Truth, World};

/// Gets every fact as it happens, with the hub's records for the names.
pub type Observer<'a> = &'a mut dyn FnMut(Time, &Fact, &Records);

const LISTED_WARNINGS: usize = 5;

pub struct Trial<'a> {
    pub plan: &'a Plan,
    pub seed: u64,
    /// Replaces the profile's own scheduler.
    pub scheduler: Option<SchedulerFactory<'a>>,
    pub observer: Option<Observer<'a>>,
}

/// Everything that follows a run from outside its world.
struct Audience<'a> {
    checks: Checks,
    digest: Digest,
    observer: Option<Observer<'a>>,
    asserts: &'a [Assertion],
    failures: Vec<Failure>,
    misses: Vec<String>,
    facts: Vec<Fact>,
}

impl Audience<'_> {
    fn watch(&mut self, world: &mut World<'_>) {
        world.take_facts(&mut self.facts);
        let truth = world.truth();
        for fact in &self.facts {
            self.digest.add(truth.now, fact, truth.hub);
            self.observer.iter_mut().for_each(|observer| observer(truth.now, fact, truth.hub));
            if let Fact::Missed { verb } = fact {
                self.misses.push(format!("`{verb}` at {} found nothing to act on", truth.now));
            }
        }
        self.checks.observe(&self.facts, truth);
    }

    /// Nothing changes up to and including `until`.
    fn wait(&mut self, until: Time, truth: Truth<'_>) {
        self.checks.advance(until, truth);
        while let Some((assertion, later)) = self.asserts.split_first().filter(|(first, _)| first.at <= until) {
            self.failures.extend(expectations::of_state(&assertion.bounds, truth, &format!(" at {}", assertion.at)));
            self.asserts = later;
        }
    }
}

impl<'a> Trial<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, seed: plan.seed, scheduler: None, observer: None }
    }

    pub fn run(self) -> RunResult {
        let plan = self.plan;
        let own_scheduler = || plan.profile.scheduler();
        let mut world = World::new(plan, self.seed, self.scheduler.unwrap_or(&own_scheduler));
        if self.observer.is_some() {
            world.keep_notes();
        }
        let mut audience = Audience {
            checks: Checks::new(plan.deadlines, timers(plan)),
            digest: Digest::default(),
            observer: self.observer,
            asserts: &plan.asserts,
            failures: Vec::new(),
            misses: Vec::new(),
            facts: Vec::new(),
        };
        let runaway = play(plan, &mut world, &mut audience);
        let (truth, stats) = (world.truth(), world.stats());
        let end = if runaway { truth.now } else { plan.end };
        audience.wait(end, truth);

        let mut verdicts = audience.checks.finish(end);
        if runaway {
            let finding = Finding::new(FindingKind::NoConvergence, Cause::EventLimit, &plan.name, end);
            let avoidable = truth.calm_since.is_some_and(|calm| calm + plan.deadlines.orphan_grace <= end);
            verdicts.findings.push(Finding { avoidable, ..finding });
        }
        let (findings, mut failures) = expectations::of_findings(&plan.expect, verdicts.findings);
        failures.extend(audience.failures);
        failures.extend(audience.asserts.iter().map(|unreached| Failure {
            check: format!("assert at {}", unreached.at),
            expected: "the run to get there".to_owned(),
            actual: format!("that it stopped at {end}"),
        }));
        failures.extend(expectations::of_state(&plan.expect.end, truth, ""));
        failures.extend(expectations::of_floors(&plan.expect.floors, &verdicts.dips, &plan.catalog));
        failures.extend(expectations::of_measures(&plan.expect, &verdicts.metrics, &stats));
        RunResult {
            scenario: plan.name.clone(),
            variant: plan.variant.clone(),
            seed: self.seed,
            passed: failures.is_empty(),
            digest: audience.digest.finish(),
            findings,
            failures,
            warnings: warnings(plan, audience.misses, &verdicts.undecided),
            metrics: verdicts.metrics,
            stats,
            end: state::end_state(truth),
        }
    }
}

/// Returns whether the event limit cut the run short.
fn play(plan: &Plan, world: &mut World<'_>, audience: &mut Audience<'_>) -> bool {
    let mut limit = EventLimit::new(plan);
    audience.watch(world);
    while let Some(next) = world.next_time().filter(|next| *next <= plan.end) {
        let truth = world.truth();
        if next > truth.now {
            audience.wait(next - Duration::millis(1), truth);
        }
        if limit.is_reached(next, world.stats()) {
            return true;
        }
        world.step();
        audience.watch(world);
    }
    false
}

fn timers(plan: &Plan) -> Timers {
    let (timing, rules) = (&plan.profile.timing, plan.profile.rules());
    let delivery = timing.watch.longest + timing.reconcile.longest + timing.apply.longest;
    Timers {
        always: delivery + timing.startup.longest + timing.heartbeat,
        failover: timing.failover,
        provision: timing.provision.longest,
        leave: rules.leave_timer(),
        retirement: rules.retirement_timer(),
    }
}

fn warnings(plan: &Plan, mut misses: Vec<String>, undecided: &[DemandId]) -> Vec<String> {
    let mut warnings: Vec<String> = plan.warnings.iter().map(|warning| warning.message().to_owned()).collect();
    if misses.len() > LISTED_WARNINGS {
        let more = misses.split_off(LISTED_WARNINGS).len();
        misses.push(format!("{more} more events found nothing to act on"));
    }
    warnings.extend(misses);
    if let Some((first, others)) = undecided.split_first() {
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let name = &plan.catalog.demands[*first].name;
        warnings.push(format!(
            "the run is too short to judge {name}{others}: replicas are missing at {}, but their deadline is later; raise `duration`",
            plan.end
        ));
    }
    warnings
}
