//! Follows until when writes are to be expected: of the whole fleet, and of each demand.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::fleet_change::FleetChange;
use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;

use crate::fleet::{
    Actor, Binding, Cause, Change, ControllerName, DemandId, Duration, Finding, FindingKind, Health, IdMap, Origin,
    Subject, TargetId, Time, Verb,
};
use crate::trace::Fact;

/// A change elsewhere may make a demand move, and even move back. This many times over, it is going round in circles.
const MAX_REPEATS: u32 = 2;

/// The longest that the timers which an event starts can run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timers {
    /// After any event: delivery, start-up, the next report, and whatever is polled.
    pub always: Duration,
    /// After a target is marked unready, or loses an API.
    pub failover: Duration,
    /// After a cluster is made on demand.
    pub provision: Duration,
    /// After a cluster begins to terminate.
    pub leave: Duration,
    /// After a binding is unscheduled.
    pub deletion: Duration,
    /// After a target is marked ready again.
    pub retry: Duration,
    /// The controllers that act on a timer which the workload sets.
    pub late_controllers: &'static [ControllerName],
}

/// One demand since the last change that concerned it: one to itself, to a target that it is on, or to the control plane.
#[derive(Clone, Default)]
struct Churn {
    writes_expected_until: Time,
    /// Where its own writes have started a timer. A loop would start one each time round, so only the first counts.
    /// Sorted.
    timers_on: SmallVec<[Option<TargetId>; 2]>,
    /// Where it has been given fewer replicas. Sorted.
    lowered_on: SmallVec<[TargetId; 2]>,
    /// How often it has gone back to a target that it had left, or had its own record written again.
    repeats: u32,
    /// Until when further writes are part of its last repeat.
    repeat_ends: Option<Time>,
    /// How many of the fleet's changes there had been at its last repeat.
    fleet_changes_seen: usize,
}

impl Churn {
    fn start_timer(&mut self, target: Option<TargetId>, until: Time) {
        if let Err(position) = self.timers_on.binary_search(&target) {
            self.timers_on.insert(position, target);
            self.writes_expected_until = self.writes_expected_until.max(until);
        }
    }
}

#[derive(Clone)]
pub struct Convergence {
    timers: Timers,
    /// When the last event, fault or timer ended, whomever it concerned.
    writes_expected_until: Time,
    control_plane_changed: Time,
    demands: IdMap<DemandId, Churn>,
    fleet_changes: Vec<FleetChange>,
    // A write that a loop could repeat for ever extends the time only once after each event.
    already_counted: FxHashSet<(DemandId, Option<TargetId>)>,
    provisioned: bool,
    last_writes: FxHashMap<Subject, Time>,
    episodes: Episodes<Subject>,
}

impl Convergence {
    pub fn new(timers: Timers) -> Self {
        let (writes_expected_until, control_plane_changed, demands, fleet_changes) = Default::default();
        let (already_counted, provisioned, last_writes, episodes) = Default::default();
        Self {
            timers,
            writes_expected_until,
            control_plane_changed,
            demands,
            fleet_changes,
            already_counted,
            provisioned,
            last_writes,
            episodes,
        }
    }

    /// If the fact is a change from outside the control plane: what it is about, and how long a timer it starts.
    fn outside_change(&self, fact: &Fact) -> Option<(Option<Subject>, Duration)> {
        match fact {
            Fact::Action { verb: Verb::Terminate | Verb::Leave, subject, ended: false } => {
                Some((*subject, self.timers.leave))
            }
            Fact::Action {
                verb: Verb::SetApis | Verb::Edit | Verb::Degrade | Verb::LoseZone | Verb::Misreport,
                subject,
                ..
            } => Some((*subject, self.timers.failover)),
            Fact::Action { verb: Verb::RefuseDeletes, subject, .. } => Some((*subject, self.timers.retry)),
            Fact::Action { subject, .. } => Some((*subject, Duration::ZERO)),
            Fact::Write { by: Actor::Driver, change } => Some((Some(change.subject()), Duration::ZERO)),
            Fact::Write { change: Change::Target { old: Some(old), new, .. }, .. } if old.health != new.health => {
                let is_unready = matches!(new.health, Health::Unready { .. });
                let timer = if is_unready { self.timers.failover } else { self.timers.retry };
                (old.health != Health::Unknown || is_unready).then_some((Some(Subject::Target(new.id)), timer))
            }
            _ => None,
        }
    }

    /// If the fact is a controller's write that rightly leads to more: how long a timer it starts.
    fn timer_started(&mut self, fact: &Fact, context: &DetectorContext<'_>) -> Option<Duration> {
        match fact {
            Fact::Write { change: Change::Target { old: None, new, .. }, .. } if new.origin == Origin::OnDemand => {
                (!std::mem::replace(&mut self.provisioned, true)).then_some(self.timers.provision)
            }
            // A release rightly takes as many rounds as it has bindings, and none can come twice.
            Fact::Write { change: Change::Binding { old: Some(old), new, .. }, .. }
                if old.revision.number < new.revision.number =>
            {
                Some(Duration::ZERO)
            }
            Fact::Write { change: Change::Target { old: Some(old), new, .. }, .. }
                if old.report.stalled != new.report.stalled =>
            {
                let first_times =
                    new.report.stalled.iter().filter(|(id, _)| self.already_counted.insert((*id, Some(new.id))));
                (first_times.count() > 0).then_some(self.timers.failover)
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

    fn expect_writes(&mut self, fact: &Fact, context: &DetectorContext<'_>) {
        let (hub, soon) = (context.truth.hub, context.truth.now + self.timers.always);
        let Some((subject, timer)) = self.outside_change(fact) else {
            let until = self.timer_started(fact, context).map(|timer| soon + timer);
            if let (Some(until), Fact::Write { change, .. }) = (until, fact) {
                self.writes_expected_until = self.writes_expected_until.max(until);
                change
                    .subject()
                    .demand()
                    .into_iter()
                    .for_each(|id| self.demands[id].start_timer(change.target(), until));
            }
            return;
        };
        self.already_counted.clear();
        self.provisioned = false;
        self.writes_expected_until = self.writes_expected_until.max(soon + timer);
        let fleet_changes_seen = self.fleet_changes.len();
        let mut concern = |id: DemandId| {
            let writes_expected_until = self.demands[id].writes_expected_until.max(soon + timer);
            self.demands[id] = Churn { writes_expected_until, fleet_changes_seen, ..Churn::default() };
        };
        match subject {
            None => self.control_plane_changed = soon,
            Some(Subject::Demand(id)) => concern(id),
            Some(Subject::Target(id)) => {
                let Some(change) = FleetChange::told_by(fact, id) else { return };
                let is_concerned = |id: &DemandId| hub.demand(*id).is_none_or(|it| change.concerns_tenant(&it.policy));
                hub.demands_on(id).filter(is_concerned).for_each(concern);
                self.fleet_changes.push(change);
            }
        }
    }

    /// Whether the write takes its demand round in a circle once too often.
    fn is_circling(&mut self, change: &Change, context: &DetectorContext<'_>) -> bool {
        let (hub, now) = (context.truth.hub, context.truth.now);
        let Some(demand) = change.subject().demand().and_then(|id| hub.active_demand(id)) else { return false };
        let churn = &mut self.demands[demand.id];
        let is_move = if let Change::Binding { old, new, gone } = change {
            let count = |it: &Binding| if it.is_live() { it.replicas.unwrap_or(1) } else { 0 };
            let rise = if *gone { 0 } else { count(new) } - old.as_ref().map_or(0, count);
            let lowered = churn.lowered_on.binary_search(&new.target);
            if let (..0, Err(position)) = (rise, lowered) {
                churn.lowered_on.insert(position, new.target);
            }
            // A cluster that is made on demand is new each time.
            let is_replaced = !churn.lowered_on.is_empty() && hub.origin(new.target) == Origin::OnDemand;
            if rise <= 0 || !(lowered.is_ok() || is_replaced) {
                return false;
            }
            true
        } else {
            false
        };
        if churn.repeat_ends.is_some_and(|end| now < end) {
            return false;
        }
        churn.repeat_ends = Some(now + self.timers.always);
        // The first repeat after a change of the fleet is a reaction to that, if the change could matter to the demand.
        let matters = |change: &FleetChange| !is_move || change.concerns(&demand.policy, hub);
        let seen = std::mem::replace(&mut churn.fleet_changes_seen, self.fleet_changes.len());
        if self.fleet_changes[seen..].iter().rev().any(matters) {
            return false;
        }
        churn.repeats += 1;
        let expected_until = churn.writes_expected_until.max(self.control_plane_changed);
        churn.repeats > MAX_REPEATS && now > expected_until + context.deadlines.recovery
    }
}

impl Detector for Convergence {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let (truth, now, quiet) = (context.truth, context.truth.now, context.deadlines.recovery);
        for fact in facts {
            self.expect_writes(fact, context);
            let Fact::Write { by: Actor::Controller(_), change } = fact else { continue };
            let subject = change.subject();
            let is_late = self.is_circling(change, context) || now > self.writes_expected_until + quiet;
            if let Some(last) = self.last_writes.get_mut(&subject) {
                if now - *last <= quiet {
                    *last = now;
                    continue;
                }
                self.episodes.end(subject, *last);
                self.last_writes.remove(&subject);
            }
            if let Some(since) = truth.fault_free_since.filter(|_| is_late) {
                self.last_writes.insert(subject, now);
                let finding =
                    Finding::new(FindingKind::NoConvergence, Cause::StillWriting, truth.hub.name(subject), now);
                self.episodes
                    .raise(subject, Finding { avoidable: since + context.deadlines.orphan_grace <= now, ..finding });
            }
        }
    }

    fn finish(&mut self, end: Time, context: &DetectorContext<'_>) -> Vec<Finding> {
        for subject in self.episodes.open() {
            if let Some(last) = self.last_writes.get(&subject).filter(|last| end - **last > context.deadlines.recovery)
            {
                self.episodes.end(subject, *last);
            }
        }
        self.episodes.take()
    }
}
