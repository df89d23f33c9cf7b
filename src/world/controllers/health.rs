//! Marks targets ready or unready by their heartbeats, and taints them if the rules say so.

use std::sync::Arc;

use super::{Job, Next, Pass, Reconciler, Wakes};
use crate::fleet::{Change, Duration, Health, Heartbeat, Records, Subject, Taint, Target, Time};
use crate::scheduler::Rules;
use crate::world::hub::Op;

pub struct HealthMonitor {
    pub unready_after: Duration,
    pub rules: Arc<Rules>,
}

impl HealthMonitor {
    /// The health that the target is heading for, and from when it holds.
    fn outlook(&self, target: &Target, now: Time) -> Option<(Health, Time)> {
        let ready_after = if target.is_member_cluster() { self.rules.health.ready_after } else { Duration::ZERO };
        match (target.heartbeat, target.health) {
            (Heartbeat::Never, _) | (Heartbeat::Beating { .. }, Health::Ready) => None,
            (Heartbeat::Silent { .. }, Health::Unready { .. }) => None,
            (Heartbeat::Beating { .. }, Health::Unknown) => Some((Health::Ready, now)),
            (Heartbeat::Beating { since }, Health::Unready { .. }) => Some((Health::Ready, since + ready_after)),
            (Heartbeat::Silent { last }, _) => Some((Health::Unready { since: now }, last + self.unready_after)),
        }
    }
}

impl Reconciler for HealthMonitor {
    fn watches(&self, _hub: &Records, change: &Change) -> bool {
        matches!(change, Change::Target { old, new, .. } if old.as_ref().is_none_or(|old| old.heartbeat != new.heartbeat))
    }

    fn notice(&mut self, _view: &Records, change: &Change, _now: Time, wakes: &mut Wakes) {
        wakes.push((change.subject(), Next::Now));
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let Subject::Target(id) = key else { return Job::default() };
        let (Some(target), now) = (pass.view.target(id), pass.now) else { return Job::default() };
        let outlook = self.outlook(target, now);
        let health = outlook.filter(|(_, from)| *from <= now).map_or(target.health, |(health, _)| health);
        let (health_taints, later): (Vec<Taint>, Vec<Taint>) = match health {
            Health::Unready { since } if target.is_member_cluster() => {
                self.rules.health.taints_for(since).partition(|taint| taint.since <= now)
            }
            _ => Default::default(),
        };
        let times = later.iter().map(|taint| taint.since).chain(outlook.map(|(_, from)| from));
        let next = times.filter(|at| *at > now).min().map_or(Next::Done, Next::At);
        let changed = (health, &health_taints) != (target.health, &target.health_taints);
        let record = || Op::PutTarget(Box::new(Target { health, health_taints, ..Target::clone(target) }));
        Job::one_by_one(changed.then(record), next)
    }
}
