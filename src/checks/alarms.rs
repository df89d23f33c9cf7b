//! A detector's deadlines. They are kept apart from the world's events, so that they cannot change a run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::fleet::Time;

#[derive(Clone)]
pub struct Alarms<K>(BinaryHeap<Reverse<(Time, K)>>);

impl<K: Ord> Default for Alarms<K> {
    fn default() -> Self {
        Self(BinaryHeap::new())
    }
}

impl<K: Ord> Alarms<K> {
    pub fn set(&mut self, at: Time, key: K) {
        self.0.push(Reverse((at, key)));
    }

    pub fn next(&self) -> Option<Time> {
        self.0.peek().map(|Reverse((at, _))| *at)
    }

    pub fn pop_due(&mut self, until: Time) -> Option<(Time, K)> {
        self.next().filter(|at| *at <= until)?;
        self.0.pop().map(|Reverse(alarm)| alarm)
    }
}
