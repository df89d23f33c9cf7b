//! Demands whose verdict depends on the whole fleet. Judging them at every change would cost too much.

use std::collections::BTreeSet;

use crate::fleet::{Change, DemandId, Duration, Time};
use crate::trace::Fact;

/// How long after a change they are judged again.
const DELAY: Duration = Duration::seconds(10);

#[derive(Clone, Default)]
pub struct Recheck {
    demands: BTreeSet<DemandId>,
    due: Option<Time>,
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
        if self.due.is_some() || self.demands.is_empty() {
            return;
        }
        let changes_the_fleet = match fact {
            Fact::Replicas { before, after, .. } => before.admitted() != after.admitted(),
            Fact::Member { .. } | Fact::Write { change: Change::Target { .. }, .. } => true,
            _ => false,
        };
        self.due = changes_the_fleet.then(|| now + DELAY);
    }

    pub fn due(&self) -> Option<Time> {
        self.due
    }

    /// The demands, if they are due at that time.
    pub fn take_at(&mut self, now: Time) -> Vec<DemandId> {
        self.due.take_if(|due| *due <= now).map_or_else(Vec::new, |_| self.demands.iter().copied().collect())
    }
}
