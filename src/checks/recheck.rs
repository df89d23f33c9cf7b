//! Demands whose verdict depends on the whole fleet. Judging them at every change would cost too much.

use std::collections::BTreeSet;

use crate::fleet::{Change, DemandId, Duration, Time};
use crate::trace::Fact;

/// How long after a change they are judged again.
const DELAY: Duration = Duration::seconds(10);

/// Fires a while after the first change of the fleet since it last fired.
#[derive(Clone, Default)]
pub struct Timer(Option<Time>);

impl Timer {
    pub fn observe(&mut self, fact: &Fact, now: Time) {
        let changes_the_fleet = || match fact {
            Fact::Replicas { before, after, .. } => before.admitted() != after.admitted(),
            Fact::Member { .. } | Fact::Write { change: Change::Target { .. }, .. } => true,
            _ => false,
        };
        self.0 = self.0.or_else(|| changes_the_fleet().then(|| now + DELAY));
    }

    pub fn due(&self) -> Option<Time> {
        self.0
    }

    pub fn fires(&mut self, now: Time) -> bool {
        self.0.take_if(|due| *due <= now).is_some()
    }
}

#[derive(Clone, Default)]
pub struct Recheck {
    demands: BTreeSet<DemandId>,
    timer: Timer,
}

impl Recheck {
    pub fn set(&mut self, demand: DemandId, is_included: bool) {
        if is_included {
            self.demands.insert(demand)
        } else {
            self.demands.remove(&demand)
        };
    }

    pub fn observe(&mut self, fact: &Fact, now: Time) {
        if !self.demands.is_empty() {
            self.timer.observe(fact, now);
        }
    }

    pub fn due(&self) -> Option<Time> {
        self.timer.due()
    }

    /// The demands, if they are due at that time.
    pub fn take_at(&mut self, now: Time) -> Vec<DemandId> {
        if self.timer.fires(now) { self.demands.iter().copied().collect() } else { Vec::new() }
    }
}
