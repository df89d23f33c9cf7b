//! Runs all detectors and metrics over one run.

use std::collections::BTreeSet;

use super::detector::{Detector, DetectorContext, Undecided};
use super::detectors::{self, Pacing, Shortfalls, Timers};
use super::dips::{Dip, Dips};
use super::metrics::MetricsCollector;
use super::recent_views::RecentViews;
use super::replica_status::{StatusChange, StatusTracker};
use crate::fleet::{DemandId, Duration, Finding, IdMap, Metrics, Time};
use crate::trace::Fact;
use crate::world::{Deadlines, Truth};

pub struct CheckResults {
    /// In order of time, then kind, subject and target.
    pub findings: Vec<Finding>,
    pub notes: Vec<Finding>,
    pub metrics: Metrics,
    pub dips: IdMap<DemandId, Option<Dip>>,
    /// Sorted.
    pub undecided: Vec<(Undecided, DemandId)>,
}

#[derive(Clone)]
pub struct Checks {
    deadlines: Deadlines,
    recent_views: RecentViews,
    statuses: StatusTracker,
    metrics: MetricsCollector,
    dips: Dips,
    shortfalls: Shortfalls,
    others: Box<dyn Detector>,
    has_new_facts: bool,
    next_alarm: Option<Time>,
    /// The lag at the last fact, and the longest that has ended so lately that a decision may still rest on it.
    lag: Duration,
    ended_lag: (Duration, Time),
}

impl Checks {
    /// `pacing` is absent if the scenario has no release.
    pub fn new(deadlines: Deadlines, timers: Timers, pacing: Option<Pacing>) -> Self {
        Self {
            deadlines,
            recent_views: RecentViews::default(),
            statuses: StatusTracker::default(),
            metrics: MetricsCollector::default(),
            dips: Dips::default(),
            shortfalls: Shortfalls::default(),
            others: detectors::standard(timers, pacing),
            has_new_facts: false,
            next_alarm: None,
            lag: Duration::ZERO,
            ended_lag: Default::default(),
        }
    }

    fn with_ended_lag<'a>(&self, truth: Truth<'a>) -> Truth<'a> {
        let (lag, until) = self.ended_lag;
        if truth.now <= until { Truth { injected_lag: truth.injected_lag.max(lag), ..truth } } else { truth }
    }

    fn with_detectors(&mut self, truth: Truth<'_>, mut act: impl FnMut(&mut dyn Detector, &DetectorContext<'_>)) {
        let context = DetectorContext {
            truth,
            deadlines: &self.deadlines,
            recent_views: &self.recent_views,
            statuses: &self.statuses,
        };
        act(&mut self.shortfalls, &context);
        act(self.others.as_mut(), &context);
    }

    /// Takes in the facts of one event, with the truth after it.
    pub fn observe(&mut self, facts: &[Fact], truth: Truth<'_>) {
        if facts.is_empty() {
            return;
        }
        self.has_new_facts = true;
        let earlier = std::mem::replace(&mut self.lag, truth.injected_lag);
        if earlier > self.lag {
            self.ended_lag =
                (self.with_ended_lag(truth).injected_lag.max(earlier), truth.now + self.deadlines.view_tolerance);
        }
        let truth = self.with_ended_lag(truth);
        self.recent_views.observe(facts, truth.now, self.deadlines.view_tolerance + truth.injected_lag);
        self.statuses.observe(facts, truth);
        self.metrics.observe(facts, truth);
        self.with_detectors(truth, |detector, context| detector.observe(facts, context));
    }

    /// All events at the present time have been played, and nothing changes up to and including `until`.
    /// Returns how those events changed each demand's status.
    pub fn advance(&mut self, until: Time, truth: Truth<'_>) -> &[StatusChange] {
        let has_new_facts = std::mem::take(&mut self.has_new_facts);
        if has_new_facts {
            self.statuses.end_instant(truth);
            self.metrics.end_instant(self.statuses.changes(), truth.now);
            self.dips.end_instant(self.statuses.changes(), truth.now);
            self.run_detectors(truth, |detector, context| detector.end_instant(context));
        }
        if self.next_alarm.is_some_and(|alarm| alarm <= until) {
            self.run_detectors(truth, |detector, context| detector.advance(until, context));
        }
        if has_new_facts { self.statuses.changes() } else { &[] }
    }

    fn run_detectors(&mut self, truth: Truth<'_>, act: impl Fn(&mut dyn Detector, &DetectorContext<'_>)) {
        let mut next_alarm: Option<Time> = None;
        self.with_detectors(truth, |detector, context| {
            act(detector, context);
            next_alarm = next_alarm.into_iter().chain(detector.next_alarm()).min();
        });
        self.next_alarm = next_alarm;
    }

    /// From here on, each of them dips if it runs less than it does now.
    pub fn count_dips_from_now(&mut self, demands: &BTreeSet<DemandId>, now: Time) {
        demands.iter().for_each(|id| self.dips.start_over(*id, self.statuses.status(*id), now));
    }

    pub fn finish(mut self, end: Time, truth: Truth<'_>) -> CheckResults {
        let short = self.shortfalls.not_due(end).into_iter().map(|id| (Undecided::Shortfall, id));
        let mut undecided: Vec<_> = short.chain(self.others.undecided()).collect();
        undecided.sort_unstable();
        let mut findings: Vec<Finding> = Vec::new();
        self.with_detectors(truth, |detector, context| findings.extend(detector.finish(end, context)));
        findings
            .sort_by(|a, b| (a.since, a.kind, &a.subject, &a.target).cmp(&(b.since, b.kind, &b.subject, &b.target)));
        let (notes, findings) = findings.into_iter().partition(|it| it.detail.excuse.is_some());
        CheckResults {
            findings,
            notes,
            metrics: self.metrics.finish(end, self.shortfalls.scale_up_times),
            dips: self.dips.lowest,
            undecided,
        }
    }
}
