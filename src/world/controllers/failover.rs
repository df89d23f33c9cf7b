//! Unschedules workloads from clusters whose `NoExecute` taints they do not tolerate, or no longer do.

use std::sync::Arc;

use super::{Job, Next, Pass, Reconciler, Wakes};
use crate::fleet::{Change, DemandKind, Effect, Policy, Records, Subject, Taint, Target, Time};
use crate::scheduler::Rules;
use crate::world::hub::Op;

pub struct Failover {
    pub rules: Arc<Rules>,
}

impl Failover {
    fn expelling<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = &'a Taint> {
        let drain = self.rules.failover.as_ref().filter(|_| target.spec.draining).map(|rules| &rules.drain_taint);
        target.taints().chain(drain).filter(|taint| taint.effect == Effect::NoExecute)
    }

    /// When the policy's workloads have to leave. Each taint goes by the first toleration that matches it.
    fn due(&self, policy: &Policy, target: &Target) -> Option<Time> {
        let due = |taint: &Taint| match policy.tolerations.iter().find(|toleration| toleration.matches(taint)) {
            None => Some(taint.since),
            Some(toleration) => toleration.lasts.map(|lasts| taint.since + lasts),
        };
        self.expelling(target).filter_map(due).min()
    }
}

impl Reconciler for Failover {
    fn watches(&self, hub: &Records, change: &Change) -> bool {
        let is_tainted = |target: &Target| self.expelling(target).next().is_some();
        match change {
            Change::Target { old, new, .. } => {
                is_tainted(new) && old.as_ref().is_none_or(|old| old.filters_differently(new))
            }
            Change::Demand { old, new, .. } => old.as_ref().is_some_and(|old| old.policy.id != new.policy.id),
            Change::Binding { old, new, .. } => {
                old.is_none() && hub.target(new.target).is_some_and(|it| is_tainted(it))
            }
        }
    }

    fn notice(&mut self, view: &Records, change: &Change, _now: Time, wakes: &mut Wakes) {
        match change.subject() {
            Subject::Target(id) => wakes.extend(view.demands_on(id).map(|id| (Subject::Demand(id), Next::Now))),
            demand => wakes.push((demand, Next::Now)),
        }
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let (Subject::Demand(id), view, now) = (key, pass.view, pass.now) else { return Job::default() };
        let Some(demand) = view.active_demand(id).filter(|it| it.kind() == DemandKind::Workload) else {
            return Job::default();
        };
        let dues = view.placement(demand).filter_map(|binding| {
            let target = view.target(binding.target)?;
            Some((self.due(&demand.policy, target)?, binding.unscheduled(now, target.spec.draining)))
        });
        match dues.min_by_key(|(due, binding)| (*due, view.rank(binding.target))) {
            None => Job::default(),
            Some((due, _)) if due > now => Job::then(Next::At(due)),
            Some((_, unscheduled)) => Job::one_by_one([Op::PutBinding(unscheduled)], Next::Now),
        }
    }
}
