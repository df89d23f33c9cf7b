//! `stalled_event`: at the end of the run, a wave or an upgrade waits for something that is no longer under way.

use super::drain;
use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::reading::fit::Fits;
use crate::checks::reading::{reports, wants};
use crate::fleet::{
    BindingState, Cause, Change, Demand, DemandId, Detail, Duration, Finding, FindingKind, IdMap, Subject, Time,
};
use crate::trace::{Awaited, EventWait, Fact};
use crate::world::MemberCopy;

#[derive(Clone)]
pub struct StalledEvents {
    /// How long an unscheduled binding may rightly wait for its deletion.
    deletion_delay: Duration,
    /// When each demand's replicas or bindings last changed.
    changed_at: IdMap<DemandId, Time>,
    waits: Vec<EventWait>,
}

impl StalledEvents {
    pub fn new(deletion_delay: Duration) -> Self {
        Self { deletion_delay, changed_at: IdMap::default(), waits: Vec::new() }
    }

    fn is_moving(&self, id: DemandId, end: Time, context: &DetectorContext<'_>) -> bool {
        let (hub, members) = (context.truth.hub, context.truth.members);
        let is_being_made = |target| !members.get(target).exists() && members.machines().contains(&target);
        let has_timer = |state: BindingState| matches!(state, BindingState::Unscheduled { since, .. } if since + self.deletion_delay >= end);
        self.changed_at[id] + context.deadlines.orphan_grace > end
            || members.copies(id).iter().any(MemberCopy::is_starting)
            || hub.bindings(id).iter().any(|binding| has_timer(binding.state) || is_being_made(binding.target))
    }

    fn finding(&self, wait: &EventWait, end: Time, context: &DetectorContext<'_>) -> Option<Finding> {
        let (truth, hub, grace) = (context.truth, context.truth.hub, context.deadlines.orphan_grace);
        let (cause, subject, is_moving, could_go_on) = match wait.awaited {
            Awaited::Drain(target) => {
                let is_moving = hub.demands_on(target).any(|id| self.is_moving(id, end, context));
                (Cause::Drain, Subject::Target(target), is_moving, drain::could_go_on(target, context))
            }
            Awaited::Replicas(id) => {
                // `stuck_rollout` says whose fault it is if a release does not go on.
                let is_hindered = |demand: &Demand| {
                    hub.placement(demand).any(|it| {
                        wants::copy_on(truth, demand, it.target).is_some_and(|copy| !copy.has_only(demand.revision))
                            || reports::hides_a_fault(truth, demand, it.target)
                    })
                };
                let fits = hub
                    .active_demand(id)
                    .is_some_and(|it| !is_hindered(it) && Fits::new(truth, it).anywhere().is_some());
                (Cause::Replicas, Subject::Demand(id), self.is_moving(id, end, context), fits)
            }
            Awaited::Return(target) => (Cause::Recovery, Subject::Target(target), false, false),
        };
        let (have, want) = wait.waves.map(|(begun, all)| (begun as i64, all as i64)).unzip();
        (!is_moving && wait.since + grace <= end).then(|| Finding {
            target: subject.target().map(|id| hub.target_name(id).clone()),
            avoidable: could_go_on && truth.fault_free_since.is_some_and(|since| since + grace <= end),
            detail: Detail { have, want, about: Some(wait.verb.to_string().into()), ..Detail::default() },
            ..Finding::new(FindingKind::StalledEvent, cause, hub.name(subject), wait.since)
        })
    }
}

impl Detector for StalledEvents {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        for fact in facts {
            match fact {
                Fact::Replicas { demand, target, .. } if context.truth.members.get(*target).exists() => {
                    self.changed_at[*demand] = context.truth.now
                }
                Fact::Write { change: Change::Binding { old, new, .. }, .. }
                    if old.is_none_or(|old| old.generation != new.generation) =>
                {
                    self.changed_at[new.demand] = context.truth.now
                }
                Fact::EventWaits(wait) => self.waits.push(*wait),
                _ => {}
            }
        }
    }

    fn finish(&mut self, end: Time, context: &DetectorContext<'_>) -> Vec<Finding> {
        self.waits.iter().filter_map(|wait| self.finding(wait, end, context)).collect()
    }
}
