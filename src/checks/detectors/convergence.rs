//! `no_convergence`: controllers go on changing records long after anything gave them cause to.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::fleet::{
    Actor, Cause, Change, ControllerName, DemandId, Duration, Finding, FindingKind, Health, Origin, Subject, TargetId,
    Time, Verb,
};
use crate::trace::Fact;

/// The longest that the timers which an event starts can run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timers {
    /// After any event: delivery, start-up, the next report, and whatever is polled.
    pub always: Duration,
    /// After a target is marked unready.
    pub failover: Duration,
    /// After a cluster is made on demand.
    pub provision: Duration,
    /// After a cluster begins to terminate.
    pub leave: Duration,
    /// After a binding is unscheduled.
    pub deletion: Duration,
    /// The controllers that act on a timer which the workload sets.
    pub late_controllers: &'static [ControllerName],
}

pub struct Convergence {
    timers: Timers,
    /// When the last event, fault or timer ended.
    writes_expected_until: Time,
    // A write that a loop could repeat for ever extends that time only once after each event.
    already_counted: FxHashSet<(DemandId, Option<TargetId>)>,
    provisioned: bool,
    last_writes: FxHashMap<Subject, Time>,
    episodes: Episodes<Subject>,
    quiet: Duration,
}

impl Convergence {
    pub fn new(timers: Timers) -> Self {
        Self {
            timers,
            writes_expected_until: Time::ZERO,
            already_counted: FxHashSet::default(),
            provisioned: false,
            last_writes: FxHashMap::default(),
            episodes: Episodes::default(),
            quiet: Duration::ZERO,
        }
    }

    /// How long a timer the fact starts, if it is a reason for controllers to act.
    fn timer_started(&mut self, fact: &Fact, context: &DetectorContext<'_>) -> Option<Duration> {
        match fact {
            Fact::Action { .. } | Fact::Write { by: Actor::Driver, .. } => {
                self.already_counted.clear();
                self.provisioned = false;
                let leaves = matches!(fact, Fact::Action { verb: Verb::Terminate, ended: false, .. });
                Some(if leaves { self.timers.leave } else { Duration::ZERO })
            }
            Fact::Write { change: Change::Target { old: Some(old), new, .. }, .. } if old.health != new.health => {
                let unready = matches!(new.health, Health::Unready { .. });
                (old.health != Health::Unknown || unready).then(|| {
                    self.provisioned = false;
                    if unready { self.timers.failover } else { Duration::ZERO }
                })
            }
            Fact::Write { change: Change::Target { old: None, new, .. }, .. } if new.origin == Origin::OnDemand => {
                (!std::mem::replace(&mut self.provisioned, true)).then_some(self.timers.provision)
            }
            // A drain under a budget rightly takes as many rounds as it has bindings.
            Fact::Write { change: Change::Binding { new, .. }, .. } if new.is_evicted() => {
                let draining = context.truth.hub.target(new.target).is_some_and(|target| target.spec.draining);
                (draining && self.already_counted.insert((new.demand, Some(new.target)))).then_some(Duration::ZERO)
            }
            // The workload's own settings decide when this and a late controller's write happen, so either may come late.
            Fact::Write { change: Change::Binding { old: Some(old), new, .. }, .. }
                if old.is_live() && new.is_unscheduled() =>
            {
                self.already_counted.insert((new.demand, Some(new.target))).then_some(self.timers.deletion)
            }
            Fact::Write { change, by: Actor::Controller(name) } if self.timers.late_controllers.contains(name) => {
                let (demand, stuck) = match change {
                    Change::Demand { new, .. } => (new.id, new.reported_problem().is_some()),
                    Change::Binding { new, .. } => (new.demand, true),
                    Change::Target { .. } => return None,
                };
                (stuck && self.already_counted.insert((demand, None))).then_some(Duration::ZERO)
            }
            _ => None,
        }
    }
}

impl Detector for Convergence {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let now = context.truth.now;
        self.quiet = context.deadlines.recovery;
        for fact in facts {
            if let Some(timer) = self.timer_started(fact, context) {
                self.writes_expected_until = self.writes_expected_until.max(now + timer + self.timers.always);
            }
            let Fact::Write { by: Actor::Controller(_), change } = fact else { continue };
            let subject = change.subject();
            let late = context.truth.fault_free_since.is_some() && now > self.writes_expected_until + self.quiet;
            if let Some(last) = self.last_writes.get_mut(&subject) {
                if now - *last <= self.quiet {
                    *last = now;
                    continue;
                }
                self.episodes.end(subject, *last);
                self.last_writes.remove(&subject);
            }
            if late {
                self.last_writes.insert(subject, now);
                let finding =
                    Finding::new(FindingKind::NoConvergence, Cause::StillWriting, context.truth.hub.name(subject), now);
                let fault_free = context
                    .truth
                    .fault_free_since
                    .is_some_and(|fault_free| fault_free + context.deadlines.orphan_grace <= now);
                self.episodes.raise(subject, Finding { avoidable: fault_free, ..finding });
            }
        }
    }

    fn finish(&mut self, end: Time) -> Vec<Finding> {
        for subject in self.episodes.open() {
            if let Some(last) = self.last_writes.get(&subject).filter(|last| end - **last > self.quiet) {
                self.episodes.end(subject, *last);
            }
        }
        self.episodes.take()
    }
}
