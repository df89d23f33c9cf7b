//! `stuck_drain`: a drain still in force has not emptied its target in time.

use std::collections::BTreeMap;

use super::budget::Spare;
use crate::checks::alarms::Alarms;
use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::checks::reading::fit::{self, Fits};
use crate::checks::reading::{eligibility, wants};
use crate::fleet::{
    Binding, Cause, Change, Demand, DemandId, DemandKind, Duration, Finding, FindingKind, Mode, Records, Replicas,
    TargetId, Time,
};
use crate::trace::Fact;
use crate::world::Truth;

/// Whether a drain could go on depends on the whole fleet, so it is sampled instead of followed.
const SAMPLE_PERIOD: Duration = Duration::seconds(10);

#[derive(Clone)]
struct Drain {
    since: Time,
    next_sample: Time,
    /// Since when a binding there has had both room elsewhere and budget, with no control-plane fault.
    could_go_since: Option<Time>,
    /// One that was still there at the last look. Evictions go in name order, so the last is looked at first.
    last_left: Option<DemandId>,
}

impl Drain {
    fn is_emptied(&mut self, hub: &Records, target: TargetId) -> bool {
        let is_left = |id: &DemandId| hub.bindings_on(*id, target).iter().any(|binding| !binding.is_deleting());
        self.last_left = self.last_left.filter(is_left).or_else(|| remaining(hub, target).last().map(|it| it.demand));
        self.last_left.is_none()
    }
}

#[derive(Clone, Default)]
pub struct StuckDrains {
    unfinished: BTreeMap<TargetId, Drain>,
    alarms: Alarms<TargetId>,
    episodes: Episodes<TargetId>,
    spare: Spare,
}

fn remaining(hub: &Records, target: TargetId) -> impl Iterator<Item = &Binding> {
    hub.demands_on(target).flat_map(move |id| hub.bindings_on(id, target)).filter(|binding| !binding.is_deleting())
}

fn has_room_elsewhere(truth: Truth<'_>, demand: &Demand, binding: &Binding) -> bool {
    let others = truth.hub.targets().filter(|it| it.id != binding.target && fit::is_open(truth, demand, it));
    let mut rooms = others
        .map(|it| (fit::capacity(truth, demand, it.id) - wants::replicas_on(truth, demand, it.id).admitted()).max(0));
    match demand.policy.mode {
        _ if demand.kind() == DemandKind::Request || wants::is_everywhere(demand) => true,
        Mode::Divide => rooms.sum::<Replicas>() >= binding.share(demand),
        Mode::Duplicate => rooms.any(|room| room >= demand.replicas),
    }
}

/// What keeps this binding there. `GaveUp` means that nothing does.
fn obstacle(context: &DetectorContext<'_>, demand: &Demand, binding: &Binding, spare: &mut Spare) -> Cause {
    let (truth, hub) = (context.truth, context.truth.hub);
    let is_alternative = |id: &TargetId| match demand.policy.mode {
        Mode::Divide => *id != binding.target,
        Mode::Duplicate => hub.bindings_on(demand.id, *id).is_empty(),
    };

    let matches_another =
        hub.targets().any(|target| target.id != binding.target && eligibility::may_stay(&demand.policy, target));
    if demand.policy.only.as_ref().is_some_and(|only| !only.iter().any(is_alternative))
        || !(matches_another || demand.kind() == DemandKind::Request)
    {
        Cause::Pinned
    } else if !spare.allows(truth, demand, binding) {
        // If what was evicted earlier fits nowhere, the budget never recovers, so the cause is lack of room.
        if context.statuses.status(demand.id).missing() > 0 && Fits::new(truth, demand).anywhere().is_none() {
            Cause::NoCapacity
        } else {
            Cause::Budget
        }
    } else if !has_room_elsewhere(truth, demand, binding) {
        Cause::NoCapacity
    } else {
        Cause::GaveUp
    }
}

/// Whether nothing keeps one of the bindings that are left there.
pub fn could_go_on(target: TargetId, context: &DetectorContext<'_>) -> bool {
    let (hub, spare) = (context.truth.hub, &mut Spare::default());
    remaining(hub, target).any(|it| {
        hub.active_demand(it.demand).is_none_or(|demand| obstacle(context, demand, it, spare) == Cause::GaveUp)
    })
}

impl StuckDrains {
    fn begin(&mut self, target: TargetId, context: &DetectorContext<'_>) {
        let now = context.truth.now;
        let next_sample = now.max(now + context.deadlines.drain - context.deadlines.orphan_grace);
        self.unfinished.insert(target, Drain { since: now, next_sample, could_go_since: None, last_left: None });
        self.alarms.set(next_sample, target);
    }

    /// Nothing changes up to and including `until`.
    fn sample(&mut self, target: TargetId, now: Time, until: Time, context: &DetectorContext<'_>) {
        let Some(drain) = self.unfinished.get_mut(&target).filter(|drain| drain.next_sample == now) else { return };
        let (hub, due) = (context.truth.hub, drain.since + context.deadlines.drain);
        let obstacles = remaining(hub, target).map(|binding| {
            (
                hub.active_demand(binding.demand)
                    .map_or(Cause::GaveUp, |demand| obstacle(context, demand, binding, &mut self.spare)),
                binding.demand,
            )
        });
        let obstacles: Vec<_> = obstacles.collect();
        let free = obstacles.iter().find(|(cause, _)| *cause == Cause::GaveUp);
        let fault_free_since = context.truth.fault_free_since.filter(|_| free.is_some());
        drain.could_go_since = fault_free_since.map(|fault_free| drain.could_go_since.unwrap_or(now).max(fault_free));
        let avoidable = drain.could_go_since.is_some_and(|since| since + context.deadlines.orphan_grace <= now);
        if let Some((cause, demand)) = free.filter(|_| avoidable).or(obstacles.first()).filter(|_| now >= due) {
            let name = hub.target_name(target);
            let mut finding =
                Finding { avoidable, ..Finding::new(FindingKind::StuckDrain, *cause, name, drain.since).on(name) };
            (finding.detail.have, finding.detail.about) =
                (Some(obstacles.len() as i64), Some(hub.demand_name(*demand).clone()));
            self.episodes.raise(target, finding);
            if avoidable {
                return;
            }
        }
        let alike =
            if drain.could_go_since.is_none() { (until - now).as_millis() / SAMPLE_PERIOD.as_millis() } else { 0 };
        drain.next_sample = if now < due { due.min(now + SAMPLE_PERIOD) } else { now + SAMPLE_PERIOD.times(alike + 1) };
        self.alarms.set(drain.next_sample, target);
    }
}

impl Detector for StuckDrains {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let (hub, now) = (context.truth.hub, context.truth.now);
        for fact in facts {
            let target = match fact {
                Fact::Write { change: Change::Target { old, new, .. }, .. } => {
                    if new.spec.draining && !old.as_ref().is_some_and(|old| old.spec.draining) {
                        self.begin(new.id, context);
                    }
                    new.id
                }
                // An emptied target that is given a binding again has a new deadline.
                Fact::Write { change: Change::Binding { old: None, new, .. }, .. } => {
                    if hub.target(new.target).is_some_and(|it| it.spec.draining)
                        && !self.unfinished.contains_key(&new.target)
                    {
                        self.begin(new.target, context);
                    }
                    continue;
                }
                Fact::Write { change: Change::Binding { new, gone, .. }, .. } if *gone || new.is_deleting() => {
                    new.target
                }
                _ => continue,
            };
            let is_over = |drain: &mut Drain| {
                !hub.target(target).is_some_and(|it| it.spec.draining) || drain.is_emptied(hub, target)
            };
            if self.unfinished.get_mut(&target).is_some_and(is_over) {
                self.unfinished.remove(&target);
                self.episodes.end(target, now);
            }
        }
    }

    fn next_alarm(&self) -> Option<Time> {
        self.alarms.next()
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        while let Some((now, target)) = self.alarms.pop_due(until) {
            self.sample(target, now, until, context);
        }
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        self.episodes.take()
    }
}
