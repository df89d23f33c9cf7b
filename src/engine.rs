//! The virtual clock and its queue of events.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::fleet::Time;

/// Ranks lie below every sequence number, so ranked events go first at their instant.
const FIRST_SEQUENCE: u64 = 1 << 32;

#[derive(Debug)]
struct Entry<E> {
    at: Time,
    order: u64,
    event: E,
}

impl<E> Ord for Entry<E> {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.at, other.order).cmp(&(self.at, self.order))
    }
}

impl<E> PartialOrd for Entry<E> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> PartialEq for Entry<E> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<E> Eq for Entry<E> {}

/// Hands out events in time order. Events of one instant come in the order in which they were scheduled.
#[derive(Debug)]
pub struct Engine<E> {
    now: Time,
    sequence: u64,
    queue: BinaryHeap<Entry<E>>,
}

impl<E> Default for Engine<E> {
    fn default() -> Self {
        Self { now: Time::ZERO, sequence: FIRST_SEQUENCE, queue: BinaryHeap::new() }
    }
}

impl<E> Engine<E> {
    pub fn now(&self) -> Time {
        self.now
    }

    /// A time in the past means now.
    pub fn schedule(&mut self, at: Time, event: E) {
        self.sequence += 1;
        self.queue.push(Entry { at: at.max(self.now), order: self.sequence, event });
    }

    /// Schedules ahead of the instant's other events, in an order that does not depend on when this is called.
    pub fn schedule_ranked(&mut self, at: Time, rank: u32, event: E) {
        self.queue.push(Entry { at: at.max(self.now), order: u64::from(rank), event });
    }

    pub fn next_time(&self) -> Option<Time> {
        self.queue.peek().map(|entry| entry.at)
    }

    /// Moves the clock to the next event.
    pub fn pop(&mut self) -> Option<E> {
        let entry = self.queue.pop()?;
        self.now = entry.at;
        Some(entry.event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::Duration;

    fn at(ms: i64) -> Time {
        Time::ZERO + Duration::millis(ms)
    }

    #[test]
    fn events_come_by_time_then_rank_then_scheduling_order() {
        let mut engine = Engine::default();
        engine.schedule(at(5), "third");
        engine.schedule(at(9), "last");
        engine.schedule(at(5), "fourth");
        engine.schedule_ranked(at(5), 2, "second");
        engine.schedule_ranked(at(5), 1, "first");
        let order: Vec<_> = std::iter::from_fn(|| engine.pop()).collect();
        assert_eq!(order, ["first", "second", "third", "fourth", "last"]);
    }

    #[test]
    fn the_clock_never_runs_backwards() {
        let mut engine = Engine::default();
        engine.schedule(at(5), ());
        engine.pop();
        engine.schedule(at(1), ());
        engine.pop();
        assert_eq!(engine.now(), at(5));
    }
}
