//! Marks targets ready or unready by their heartbeats, and taints unready clusters if the profile does.

use crate::fleet::{Change, Duration, Health, Heartbeat, Records, Subject, Taint, Target, Time};
use crate::runtime::{Controller, Job, Op, ReconcileContext, Requeue};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HealthConfig {
    /// How long a target is silent before it is marked unready.
    pub unready_after: Duration,
    /// The part of that which passes before its first beat is missed.
    pub period: Duration,
    /// How long an unready member cluster has to be heard again before it is ready.
    pub ready_after: Duration,
    /// Each is put on a member cluster once it has been unready for that long.
    pub taints: Vec<(Duration, Taint)>,
}

impl HealthConfig {
    /// Every taint that a cluster gets if it stays unready, each with the time when it does.
    pub fn taints_for(&self, unready_since: Time) -> impl Iterator<Item = Taint> {
        self.taints.iter().map(move |(wait, taint)| Taint { since: unready_since + *wait, ..taint.clone() })
    }
}

#[derive(Clone)]
pub struct HealthController(pub HealthConfig);

impl HealthController {
    /// The health that the target is heading for, and from when it holds.
    fn next_health(&self, target: &Target, now: Time) -> Option<(Health, Time)> {
        let ready_after = if target.is_member_cluster() { self.0.ready_after } else { Duration::ZERO };
        match (target.heartbeat, target.health) {
            (Heartbeat::Never, _) | (Heartbeat::Beating { .. }, Health::Ready) => None,
            (Heartbeat::Silent { .. } | Heartbeat::Hanging { .. }, Health::Unready { .. }) => None,
            // Only the end of a probe can change the condition.
            (Heartbeat::Hanging { first, latest }, _) => (latest - first + self.0.period >= self.0.unready_after)
                .then_some((Health::Unready { since: now }, now)),
            (Heartbeat::Beating { .. }, Health::Unknown) => Some((Health::Ready, now)),
            (Heartbeat::Beating { since }, Health::Unready { .. }) => Some((Health::Ready, since + ready_after)),
            (Heartbeat::Silent { last }, _) => Some((Health::Unready { since: now }, last + self.0.unready_after)),
        }
    }
}

impl Controller for HealthController {
    fn watches(&self, _view: &Records, change: &Change) -> bool {
        matches!(change, Change::Target { old, new, .. } if old.as_ref().is_none_or(|old| old.heartbeat != new.heartbeat))
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let Subject::Target(id) = key else { return Job::default() };
        let (Some(target), now) = (context.view.target(id), context.now) else { return Job::default() };
        let next_health = self.next_health(target, now);
        let health = next_health.filter(|(_, from)| *from <= now).map_or(target.health, |(health, _)| health);
        let (health_taints, later): (Vec<Taint>, Vec<Taint>) = match health {
            Health::Unready { since } if target.is_member_cluster() => {
                self.0.taints_for(since).partition(|taint| taint.since <= now)
            }
            _ => Default::default(),
        };
        let times = later.iter().map(|taint| taint.since).chain(next_health.map(|(_, from)| from));
        let next = times.filter(|at| *at > now).min().map_or(Requeue::Never, Requeue::At);
        let changed = (health, &health_taints) != (target.health, &target.health_taints);
        let record = || Op::PutTarget(Box::new(Target { health, health_taints, ..Target::clone(target) }));
        Job::one_by_one(changed.then(record), next)
    }
}
