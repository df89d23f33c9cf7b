//! Hands a run's facts to the detectors, the digest and an observer, and checks its asserts.

use std::collections::BTreeSet;

use super::drill::PlacementSnapshot;
use super::expectations;
use crate::checks::Checks;
use crate::fleet::{DemandId, Duration, Records, Time};
use crate::results::Failure;
use crate::scenario::Assertion;
use crate::trace::{Digest, Fact};
use crate::world::{Truth, World};

/// Gets every fact as it happens, with the hub's records for the names.
pub type Observer<'a> = &'a mut dyn FnMut(Time, &Fact, &Records);

/// Everything that follows a run from outside its world.
#[derive(Clone)]
pub struct RunMonitor<'a> {
    pub checks: Checks,
    /// Absent for the runs of a survey, which reports none.
    pub digest: Option<Digest>,
    pub asserts: &'a [Assertion],
    pub failures: Vec<Failure>,
    pub misses: Vec<String>,
    pub facts: Vec<Fact>,
    /// When to take the snapshot with which the end is compared.
    pub snapshot_due: Option<Time>,
    pub snapshot: Option<PlacementSnapshot>,
    /// The demands that are already short, and when the drill begins from which their dips count.
    pub already_short: Option<(Time, BTreeSet<DemandId>)>,
}

impl RunMonitor<'_> {
    pub fn watch(&mut self, world: &mut World<'_>, observer: &mut Option<Observer<'_>>) {
        world.take_facts(&mut self.facts);
        if self.facts.is_empty() {
            return;
        }
        let truth = world.truth();
        for fact in &self.facts {
            self.digest.iter_mut().for_each(|digest| digest.add(truth.now, fact, truth.hub));
            observer.iter_mut().for_each(|observer| observer(truth.now, fact, truth.hub));
            match fact {
                Fact::ActionMissed { verb } => {
                    self.misses.push(format!("`{verb}` at {} found nothing to act on", truth.now))
                }
                Fact::UpgradeCalledOff(id) if truth.hub.target(*id).is_none() => self.misses.push(format!(
                    "{} was not upgraded: it had been deleted by {}",
                    truth.hub.target_name(*id),
                    truth.now
                )),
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
    pub fn wait(&mut self, until: Time, truth: Truth<'_>, observer: &mut Option<Observer<'_>>) {
        let changes = self.checks.advance(until, truth);
        if let Some(observer) = observer {
            for change in changes.iter().filter(|change| change.before.wanted != change.after.wanted) {
                observer(truth.now, &Fact::Wanted { demand: change.demand, replicas: change.after.wanted }, truth.hub);
            }
        }
        if self.snapshot_due.take_if(|due| *due <= until + Duration::millis(1)).is_some() {
            self.snapshot = Some(PlacementSnapshot::take(truth));
        }
        if let Some((due, demands)) = self.already_short.take_if(|(due, _)| *due <= until + Duration::millis(1)) {
            self.checks.count_dips_from_now(&demands, due);
        }
        while let Some((assertion, later)) = self.asserts.split_first().filter(|(first, _)| first.at <= until) {
            self.failures.extend(expectations::of_state(&assertion.bounds, truth, &format!(" at {}", assertion.at)));
            self.asserts = later;
        }
    }
}
