//! Stops a run that would otherwise never end.

use crate::fleet::{Demand, Stats, Time};
use crate::scenario::{Action, Plan, PlannedEvent};

#[derive(Clone)]
pub struct EventLimit {
    converging: u64,
    /// Work that cannot succeed is retried until the run ends, at well under one event a second for each record.
    retries_a_second: u64,
    planned_end: Time,
    writes: u64,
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
        let cost = |event: &PlannedEvent| match &event.action {
            Action::Demands(demands, _) => demands.len() as u64 * fleet.min(10),
            Action::Targets(targets, _) => 1 + targets.declared.len() as u64 * (1 + bindings / fleet.max(1)),
            Action::ControlPlane(_) | Action::Deviate(_) => 1 + bindings,
        };
        let chaos = plan.chaos.iter().map(|chaos| {
            let each = match chaos.event.action {
                Action::Demands(..) => fleet.min(10),
                Action::Targets(..) => 1 + bindings / fleet.max(1),
                Action::ControlPlane(_) | Action::Deviate(_) => 1 + bindings,
            };
            each.saturating_mul(
                1 + ((chaos.until - chaos.event.at).as_millis() / chaos.every.as_millis()).unsigned_abs(),
            )
        });
        let size = plan.script.iter().map(cost).chain(chaos).fold(fleet + bindings, u64::saturating_add);
        let converging = size.saturating_mul(1000).saturating_add(10_000_000);
        Self {
            converging,
            retries_a_second: fleet + bindings,
            planned_end: plan.end,
            writes: converging / 4,
            at_one_instant: size.saturating_mul(100).saturating_add(100_000),
            instant: Time::ZERO,
            events_before_instant: 0,
        }
    }

    pub fn is_reached(&mut self, now: Time, Stats { events, writes, .. }: Stats) -> bool {
        if now > self.instant {
            (self.instant, self.events_before_instant) = (now, events);
        }
        let seconds = now.max(self.planned_end).as_millis().unsigned_abs() / 1000;
        let in_all = self.converging.saturating_add(self.retries_a_second.saturating_mul(seconds));
        events > in_all || writes > self.writes || events - self.events_before_instant > self.at_one_instant
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    #[test]
    fn a_year_of_retries_is_allowed_but_not_a_year_of_writes() {
        let story = "duration = '365d'\ncluster = [{ name = 'c', count = 3 }]\nworkload = [{ name = 'web' }]";
        let plan = Scenario::parse(story, "story.toml".as_ref(), crate::profiles::registry())
            .unwrap()
            .plan(None, &[])
            .unwrap();
        let (mut limit, events) = (EventLimit::new(&plan), 3 * 365 * 86_400 / 5);
        assert!(!limit.is_reached(plan.end, Stats { events, ..Stats::default() }));
        assert!(limit.is_reached(plan.end, Stats { events, writes: events / 2, ..Stats::default() }));
    }
}
