//! Karmada's descheduler: a periodic pass that takes stuck replicas off their binding, for the scheduler to place again.

use super::options::{Options, Strategy};
use crate::controllers::migration::{MigrationRules, Pending};
use crate::fleet::{Binding, Demand, DemandKind, Duration, Policy, Records, Time};
use crate::runtime::{Job, Op, Requeue, Write};

const PERIOD: Duration = Duration::minutes(2);
const UNSCHEDULABLE_THRESHOLD: Duration = Duration::minutes(5);

#[derive(Clone)]
pub struct Descheduler;

impl MigrationRules for Descheduler {
    fn stuck_after(&self, policy: &Policy) -> Option<Duration> {
        let is_dynamic = Options::strategy(policy).is_some_and(|strategy| strategy != Strategy::StaticWeight);
        (policy.kind == DemandKind::Workload && is_dynamic).then_some(UNSCHEDULABLE_THRESHOLD)
    }

    fn migrate(&self, view: &Records, demand: &Demand, pending: &Pending<'_>, now: Time) -> Job {
        let lowered = |binding: &Binding| {
            let (assigned, stuck) = (binding.replicas?, pending.stuck(binding, now));
            let replicas = (assigned - stuck).max(binding.status.running);
            (stuck <= assigned && replicas < assigned)
                .then_some(Op::PutBinding(Binding { replicas: Some(replicas), ..*binding }))
        };
        let is_tick = (now - Duration::millis(1)).next_multiple(PERIOD) == now;
        let ops = view.placement(demand).filter(|_| is_tick).filter_map(lowered).collect();
        let due = view.placement(demand).flat_map(|binding| pending.deadlines(binding)).min();
        Job::writing(
            Write { ops, precondition: None },
            due.map_or(Requeue::Never, |due| Requeue::At(due.max(now).next_multiple(PERIOD))),
        )
    }
}
