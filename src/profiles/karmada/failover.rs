//! Unschedules workloads from clusters whose `NoExecute` taints they do not tolerate, or no longer do.

use super::options::drain_taint;
use crate::fleet::{
    Binding, Change, ControllerName, DemandKind, Duration, Effect, Policy, Records, Subject, Taint, Target, Time,
};
use crate::runtime::{Controller, EventContext, Job, Op, Pace, QueueConfig, ReconcileContext, Requeue};

pub const FAILOVER: ControllerName = ControllerName::new(8, "failover");

/// Three workers, each of which rests for the inverse of `--resource-eviction-rate`, 0.5.
pub fn queue() -> QueueConfig {
    QueueConfig { pace: Pace::Rest(Duration::seconds(2)), ..QueueConfig::client_go(3) }
}

#[derive(Clone)]
pub struct Failover {
    drain_taint: Taint,
}

impl Default for Failover {
    fn default() -> Self {
        Self { drain_taint: drain_taint() }
    }
}

impl Failover {
    fn no_execute_taints<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = &'a Taint> {
        let drain = target.spec.draining.then_some(&self.drain_taint);
        target.taints().chain(drain).filter(|taint| taint.effect == Effect::NoExecute)
    }

    fn is_tainted(&self, target: &Target) -> bool {
        self.no_execute_taints(target).next().is_some()
    }

    /// When the policy's workloads have to leave. Each taint goes by the first toleration that matches it.
    fn due(&self, policy: &Policy, target: &Target) -> Option<Time> {
        let due = |taint: &Taint| match policy.tolerations.iter().find(|toleration| toleration.matches(taint)) {
            None => Some(taint.since),
            Some(toleration) => toleration.lasts.map(|lasts| taint.since + lasts),
        };
        self.no_execute_taints(target).filter_map(due).min()
    }
}

impl Controller for Failover {
    fn watches(&self, _view: &Records, change: &Change) -> bool {
        match change {
            Change::Target { old, new, .. } => {
                self.is_tainted(new) && old.as_ref().is_none_or(|old| old.filters_differently(new))
            }
            Change::Demand { old, new, .. } => old.as_ref().is_none_or(|old| old.policy.id != new.policy.id),
            Change::Binding { old, .. } => old.is_none(),
        }
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        let view = context.view;
        let is_due =
            |it: &Binding| it.is_live() && view.target(it.target).is_some_and(|target| self.is_tainted(target));
        match change {
            Change::Target { new, .. } => {
                context.enqueue_all(view.live_bindings_on(new.id).map(|it| Subject::Demand(it.demand)))
            }
            Change::Demand { new, .. } if view.bindings(new.id).iter().any(is_due) => {
                context.enqueue(change.subject(), Requeue::Now)
            }
            Change::Binding { new, .. } if is_due(new) => context.enqueue(change.subject(), Requeue::Now),
            _ => {}
        }
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let (Subject::Demand(id), view, now) = (key, context.view, context.now) else { return Job::default() };
        let Some(demand) = view.active_demand(id).filter(|it| it.kind() == DemandKind::Workload) else {
            return Job::default();
        };
        let deadlines = view.placement(demand).filter_map(|binding| {
            let target = view.target(binding.target)?;
            Some((self.due(&demand.policy, target)?, binding.unscheduled(now, target.spec.draining)))
        });
        let has_more = deadlines.clone().nth(1).is_some();
        match deadlines.min_by_key(|(due, binding)| (*due, view.rank(binding.target))) {
            None => Job::default(),
            Some((due, _)) if due > now => Job::requeue(Requeue::At(due)),
            Some((_, unscheduled)) => {
                Job::one_by_one([Op::PutBinding(unscheduled)], if has_more { Requeue::Now } else { Requeue::Never })
            }
        }
    }
}
