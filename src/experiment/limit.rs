//! Stops a run that would otherwise never end.

use crate::fleet::{Demand, Time};
use crate::scenario::{Action, Plan};

pub struct EventLimit {
    in_all: u64,
    at_one_instant: u64,
    instant: Time,
    events_before_instant: u64,
}

impl EventLimit {
    /// Far above what a converging run of this size needs.
    pub fn new(plan: &Plan) -> Self {
        let fleet = plan.targets.len() as u64;
        let width = |demand: &Demand| match demand.clusters {
            Some(clusters) => fleet.min(clusters.into()),
            None if demand.goes_everywhere() => fleet,
            None => fleet.min(demand.replicas.unsigned_abs()),
        };
        let bindings: u64 = plan.demands.iter().map(|demand| width(&demand.record).max(1)).sum();
        let acts = plan.script.iter().map(|event| match &event.action {
            Action::OnDemands(demands, _) => demands.len() as u64 * fleet.min(10),
            Action::OnTargets(targets, _) => 1 + targets.declared.len() as u64 * (1 + bindings / fleet.max(1)),
            Action::Disturb(_) => 1 + bindings,
        });
        let size = fleet + bindings + acts.sum::<u64>();
        Self {
            in_all: size.saturating_mul(1000).saturating_add(10_000_000),
            at_one_instant: size.saturating_mul(100).saturating_add(100_000),
            instant: Time::ZERO,
            events_before_instant: 0,
        }
    }

    pub fn is_reached(&mut self, now: Time, events: u64) -> bool {
        if now > self.instant {
            (self.instant, self.events_before_instant) = (now, events);
        }
        events > self.in_all || events - self.events_before_instant > self.at_one_instant
    }
}
