//! Marks targets ready or unready, by their heartbeats.

use super::{Job, Next, Pass, Reconciler, Wakes};
use crate::fleet::{Change, Duration, Health, Heartbeat, Records, Subject, Target};
use crate::world::hub::{Op, Write};

pub struct HealthMonitor {
    pub unready_after: Duration,
}

impl Reconciler for HealthMonitor {
    fn watches(&self, _hub: &Records, change: &Change) -> bool {
        matches!(change, Change::Target { old, new, .. } if old.as_ref().is_none_or(|old| old.heartbeat != new.heartbeat))
    }

    fn notice(&mut self, _view: &Records, change: &Change, wakes: &mut Wakes) {
        wakes.push((change.subject(), Next::Now));
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let Subject::Target(id) = key else { return Job::default() };
        let Some(target) = pass.view.target(id) else { return Job::default() };
        let health = match (target.heartbeat, target.health) {
            (Heartbeat::Never, _) | (Heartbeat::Beating { .. }, Health::Ready) => return Job::default(),
            (Heartbeat::Silent { .. }, Health::Unready { .. }) => return Job::default(),
            (Heartbeat::Beating { .. }, _) => Health::Ready,
            (Heartbeat::Silent { last }, _) if pass.now >= last + self.unready_after => {
                Health::Unready { since: pass.now }
            }
            (Heartbeat::Silent { last }, _) => return Job::then(Next::At(last + self.unready_after)),
        };
        Job::writing(Write::single(Op::PutTarget(Box::new(Target { health, ..Target::clone(target) }))), Next::Done)
    }
}
