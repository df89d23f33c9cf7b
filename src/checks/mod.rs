//! Detectors and metrics. They read the facts and the truth, and never ask a controller what it thinks.
//!
//! Each detector keeps its own books, and works from what changed and from deadlines instead of scanning the world.

mod alarms;
mod budget;
mod convergence;
mod dips;
mod disruption;
mod drain;
mod eligibility;
mod episodes;
mod fit;
mod leak;
mod metrics;
mod misplacement;
mod orphan;
mod overcommit;
mod recent_views;
mod shortfall;
mod supply;

pub use convergence::Timers;
pub use dips::Dip;

use self::dips::Dips;
use self::metrics::Meters;
use self::recent_views::RecentViews;
use self::shortfall::Shortfalls;
use self::supply::{Shift, Supply};
use crate::fleet::{Deadlines, DemandId, Duration, Finding, IdMap, Metrics, Time};
use crate::trace::Fact;
use crate::world::Truth;

/// What a detector may look at.
struct Scene<'a> {
    truth: Truth<'a>,
    deadlines: &'a Deadlines,
    recent_views: &'a RecentViews,
    supply: &'a Supply,
}

impl Scene<'_> {
    /// How long ago an act may have been right and still be excused.
    fn excusable(&self) -> Duration {
        self.deadlines.view_tolerance + self.truth.injected_lag
    }

    /// What holds at time 0 has always held.
    fn since(&self) -> Time {
        if self.truth.now == Time::ZERO { Time::LONG_AGO } else { self.truth.now }
    }
}

trait Detector {
    /// Takes in the facts of one event. The scene is the one after it.
    fn observe(&mut self, facts: &[Fact], scene: &Scene<'_>);

    /// The instant is over.
    fn settle(&mut self, _scene: &Scene<'_>) {}

    /// Its next deadline. It may be one that no longer matters.
    fn next_alarm(&self) -> Option<Time> {
        None
    }

    /// Nothing changes up to and including `until`.
    fn advance(&mut self, _until: Time, _scene: &Scene<'_>) {}

    fn finish(&mut self, end: Time) -> Vec<Finding>;
}

pub struct Verdicts {
    /// In order of time, then kind, subject and target.
    pub findings: Vec<Finding>,
    pub metrics: Metrics,
    pub dips: IdMap<DemandId, Option<Dip>>,
    /// The demands that are short, but not yet for long enough to say.
    pub undecided: Vec<DemandId>,
}

pub struct Checks {
    deadlines: Deadlines,
    recent_views: RecentViews,
    supply: Supply,
    meters: Meters,
    dips: Dips,
    shortfalls: Shortfalls,
    others: Vec<Box<dyn Detector>>,
    unsettled: bool,
    next_alarm: Option<Time>,
}

impl Checks {
    pub fn new(deadlines: Deadlines, timers: Timers) -> Self {
        Self {
            deadlines,
            recent_views: RecentViews::default(),
            supply: Supply::default(),
            meters: Meters::default(),
            dips: Dips::default(),
            shortfalls: Shortfalls::default(),
            others: vec![
                Box::<orphan::Orphans>::default(),
                Box::<misplacement::Misplacements>::default(),
                Box::<leak::Leaks>::default(),
                Box::<overcommit::Overcommits>::default(),
                Box::<budget::BudgetViolations>::default(),
                Box::<drain::StuckDrains>::default(),
                Box::<disruption::Disruptions>::default(),
                Box::new(convergence::Convergence::new(timers)),
            ],
            unsettled: false,
            next_alarm: None,
        }
    }

    /// Also holds each new binding to its demand's `only`, selector, affinity, tolerations and purpose.
    pub fn judge_eligibility(&mut self) {
        self.others.push(Box::<eligibility::Eligibility>::default());
    }

    fn with_detectors(&mut self, truth: Truth<'_>, mut act: impl FnMut(&mut dyn Detector, &Scene<'_>)) {
        let scene = Scene { truth, deadlines: &self.deadlines, recent_views: &self.recent_views, supply: &self.supply };
        act(&mut self.shortfalls, &scene);
        self.others.iter_mut().for_each(|detector| act(detector.as_mut(), &scene));
    }

    /// Takes in the facts of one event, with the truth after it.
    pub fn observe(&mut self, facts: &[Fact], truth: Truth<'_>) {
        if facts.is_empty() {
            return;
        }
        self.unsettled = true;
        self.recent_views.observe(facts, truth.now, self.deadlines.view_tolerance + truth.injected_lag);
        self.supply.observe(facts, truth);
        self.meters.observe(facts, truth);
        self.with_detectors(truth, |detector, scene| detector.observe(facts, scene));
    }

    /// The present instant is over, and nothing changes up to and including `until`.
    /// Returns how demands shifted in that instant.
    pub fn advance(&mut self, until: Time, truth: Truth<'_>) -> &[Shift] {
        let unsettled = std::mem::take(&mut self.unsettled);
        if unsettled {
            self.supply.settle(truth);
            self.meters.settle(self.supply.shifts(), truth.now);
            self.dips.settle(self.supply.shifts(), truth.now);
            self.run_detectors(truth, |detector, scene| detector.settle(scene));
        }
        if self.next_alarm.is_some_and(|alarm| alarm <= until) {
            self.run_detectors(truth, |detector, scene| detector.advance(until, scene));
        }
        if unsettled { self.supply.shifts() } else { &[] }
    }

    fn run_detectors(&mut self, truth: Truth<'_>, act: impl Fn(&mut dyn Detector, &Scene<'_>)) {
        let mut next_alarm: Option<Time> = None;
        self.with_detectors(truth, |detector, scene| {
            act(detector, scene);
            next_alarm = next_alarm.into_iter().chain(detector.next_alarm()).min();
        });
        self.next_alarm = next_alarm;
    }

    pub fn finish(mut self, end: Time) -> Verdicts {
        let mut findings = self.shortfalls.finish(end);
        self.others.iter_mut().for_each(|detector| findings.extend(detector.finish(end)));
        findings
            .sort_by(|a, b| (a.since, a.kind, &a.subject, &a.target).cmp(&(b.since, b.kind, &b.subject, &b.target)));
        let undecided = self.shortfalls.undecided(end);
        Verdicts {
            findings,
            metrics: self.meters.finish(end, self.shortfalls.scale_up_times),
            dips: self.dips.lowest,
            undecided,
        }
    }
}
