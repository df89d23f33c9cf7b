//! The virtual clock and its queue of events.

mod wheel;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use self::wheel::{SLOTS, Wheel, slot_of};
use crate::fleet::{Duration, Time};

#[derive(Clone, Debug)]
struct Ranked<E> {
    at: Time,
    rank: u32,
    event: E,
}

impl<E> Ord for Ranked<E> {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.at, other.rank).cmp(&(self.at, self.rank))
    }
}

impl<E> PartialOrd for Ranked<E> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> PartialEq for Ranked<E> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<E> Eq for Ranked<E> {}

/// Where an event waits. At one instant they come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Store {
    Ranked,
    /// These were scheduled before the wheel reached that far.
    Far,
    Near,
}

/// Hands out events in time order. Events of one instant come in the order in which they were scheduled.
#[derive(Clone, Debug)]
pub struct Engine<E> {
    now: Time,
    ranked: BinaryHeap<Ranked<E>>,
    /// By instant, since a failover or a resync sets thousands of timers for the same one.
    far: BTreeMap<Time, VecDeque<E>>,
    /// The first key of `far`.
    first_far: Option<Time>,
    near: Wheel<E>,
}

impl<E> Default for Engine<E> {
    fn default() -> Self {
        Self {
            now: Time::ZERO,
            ranked: BinaryHeap::new(),
            far: BTreeMap::new(),
            first_far: None,
            near: Wheel::default(),
        }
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
        self.far.entry(at).or_default().push_back(event);
        self.first_far = Some(self.first_far.map_or(at, |first| first.min(at)));
    }

    /// Schedules ahead of the instant's other events, in an order that does not depend on when this is called.
    pub fn schedule_ranked(&mut self, at: Time, rank: u32, event: E) {
        self.ranked.push(Ranked { at: at.max(self.now), rank, event });
    }

    fn next(&self) -> Option<(Time, Store)> {
        let near = self.near.distance(slot_of(self.now)).map(|distance| self.now + Duration::millis(distance as i64));
        let unless_later = |next: Option<(Time, Store)>, at: Option<Time>, store: Store| {
            at.filter(|at| next.is_none_or(|(next, _)| *at <= next)).map(|at| (at, store)).or(next)
        };
        let next = unless_later(near.map(|at| (at, Store::Near)), self.first_far, Store::Far);
        unless_later(next, self.ranked.peek().map(|it| it.at), Store::Ranked)
    }

    pub fn next_time(&self) -> Option<Time> {
        self.next().map(|(at, _)| at)
    }

    /// Removes the next event, if it was scheduled seconds ahead without a rank and `accept` has an answer for it.
    /// The clock stays where it is.
    pub fn take_next_far_if<T>(&mut self, accept: impl FnOnce(Time, &E) -> Option<T>) -> Option<(T, E)> {
        let (at, _) = self.next().filter(|(_, store)| *store == Store::Far)?;
        accept(at, self.far.get(&at)?.front()?).and_then(|answer| Some((answer, self.pop_far()?)))
    }

    fn pop_far(&mut self) -> Option<E> {
        let mut instant = self.far.first_entry()?;
        let event = instant.get_mut().pop_front();
        if instant.get().is_empty() {
            instant.remove();
            self.first_far = self.far.keys().next().copied();
        }
        event
    }

    /// Moves the clock to the next event.
    pub fn pop(&mut self) -> Option<E> {
        let (at, store) = self.next()?;
        self.now = at;
        match store {
            Store::Ranked => self.ranked.pop().map(|it| it.event),
            Store::Far => self.pop_far(),
            Store::Near => Some(self.near.pop(slot_of(at))),
        }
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
