//! The virtual clock and its queue of events.

mod wheel;

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use self::wheel::{SLOTS, Wheel, slot_of};
use crate::fleet::{Duration, Time};

/// Ranks lie below every sequence number, so ranked events go first at their instant.
const FIRST_SEQUENCE: u64 = 1 << 32;

#[derive(Clone, Debug)]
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
#[derive(Clone, Debug)]
pub struct Engine<E> {
    now: Time,
    sequence: u64,
    near: Wheel<E>,
    /// At one instant these come first: each is ranked, or was scheduled before the wheel reached that far.
    far: BinaryHeap<Entry<E>>,
}

impl<E> Default for Engine<E> {
    fn default() -> Self {
        Self { now: Time::ZERO, sequence: FIRST_SEQUENCE, near: Wheel::default(), far: BinaryHeap::new() }
    }
}

impl<E: Copy> Engine<E> {
    pub fn now(&self) -> Time {
        self.now
    }

    /// A time in the past means now.
    pub fn schedule(&mut self, at: Time, event: E) {
        let at = at.max(self.now);
        if at - self.now < Duration::millis(SLOTS as i64) {
            return self.near.push(slot_of(at), event);
        }
        self.sequence += 1;
        self.far.push(Entry { at, order: self.sequence, event });
    }

    /// Schedules ahead of the instant's other events, in an order that does not depend on when this is called.
    pub fn schedule_ranked(&mut self, at: Time, rank: u32, event: E) {
        self.far.push(Entry { at: at.max(self.now), order: u64::from(rank), event });
    }

    fn next_near(&self) -> Option<Time> {
        self.near.distance(slot_of(self.now)).map(|distance| self.now + Duration::millis(distance as i64))
    }

    pub fn next_time(&self) -> Option<Time> {
        self.next_near().into_iter().chain(self.far.peek().map(|entry| entry.at)).min()
    }

    /// Moves the clock to the next event.
    pub fn pop(&mut self) -> Option<E> {
        if let Some(near) = self.next_near().filter(|near| self.far.peek().is_none_or(|far| *near < far.at)) {
            self.now = near;
            return Some(self.near.pop(slot_of(near)));
        }
        let entry = self.far.pop()?;
        self.now = entry.at;
        Some(entry.event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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

    #[test]
    fn near_far_and_ranked_events_come_out_as_from_one_sorted_list() {
        let (mut engine, mut expected) = (Engine::default(), std::collections::BTreeSet::new());
        let mut word: u64 = 1;
        for number in 0..200_000 {
            word = word.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let at = engine.now() + Duration::millis((word >> 33) as i64 % [3, 70, 4100, 9000][number as usize % 4]);
            match (word >> 60, expected.len()) {
                (0, _) => {
                    engine.schedule_ranked(at, number, number);
                    expected.insert((at, false, number));
                }
                (1..8, _) | (_, 0) => {
                    engine.schedule(at, number);
                    expected.insert((at, true, number));
                }
                _ => {
                    let (at, _, number) = expected.pop_first().unwrap();
                    assert_eq!((engine.next_time(), engine.pop(), engine.now()), (Some(at), Some(number), at));
                }
            }
        }
    }
}
