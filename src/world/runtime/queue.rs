//! A work queue as client-go's: first in, first out within a priority, with no key queued twice or worked on twice at once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use super::bucket::Bucket;
use crate::fleet::{DemandId, IdMap, Subject, TargetId, Time};
use crate::scheduler::rules::QueueRules;

#[derive(Clone, Copy, Debug, Default)]
struct KeyState {
    /// It is in line, or will be as soon as the work on it ends.
    wanted: bool,
    active: bool,
    priority: i32,
    failures: u32,
    due: Option<Time>,
}

pub struct WorkQueue {
    pub rules: QueueRules,
    lines: BTreeMap<Reverse<i32>, VecDeque<Subject>>,
    queued: usize,
    retries: Bucket,
    pub writes: Bucket,
    busy: u32,
    targets: IdMap<TargetId, KeyState>,
    demands: IdMap<DemandId, KeyState>,
}

impl WorkQueue {
    pub fn new(rules: QueueRules) -> Self {
        Self {
            rules,
            lines: BTreeMap::new(),
            queued: 0,
            retries: Bucket::new(rules.retry_rate),
            writes: Bucket::new(rules.write_rate),
            busy: 0,
            targets: IdMap::default(),
            demands: IdMap::default(),
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.rules);
    }

    fn state(&mut self, key: Subject) -> &mut KeyState {
        match key {
            Subject::Target(id) => &mut self.targets[id],
            Subject::Demand(id) => &mut self.demands[id],
        }
    }

    fn line_up(&mut self, key: Subject) {
        let priority = self.state(key).priority;
        self.lines.entry(Reverse(priority)).or_default().push_back(key);
        self.queued += 1;
    }

    /// Counts from the next time that the key lines up.
    pub fn prioritize(&mut self, key: Subject, priority: i32) {
        if self.rules.by_priority {
            self.state(key).priority = priority;
        }
    }

    pub fn add(&mut self, key: Subject) {
        let state = self.state(key);
        if !std::mem::replace(&mut state.wanted, true) && !state.active {
            self.line_up(key);
        }
    }

    /// Of several delayed adds the earliest wins. Returns whether this one does, and so needs a timer.
    pub fn delay(&mut self, key: Subject, until: Time) -> bool {
        let state = self.state(key);
        let wins = state.due.is_none_or(|due| until < due);
        if wins {
            state.due = Some(until);
        }
        wins
    }

    pub fn timer_fired(&mut self, key: Subject, now: Time) {
        if self.state(key).due.take_if(|due| *due <= now).is_some() {
            self.add(key);
        }
    }

    /// Counts a failure, and returns when to try again.
    pub fn back_off(&mut self, key: Subject, now: Time) -> Time {
        let state = self.state(key);
        state.failures = state.failures.saturating_add(1);
        let earlier = state.failures - 1;
        (now + self.rules.backoff.after(earlier)).max(self.retries.take(now))
    }

    pub fn forgive(&mut self, key: Subject) {
        self.state(key).failures = 0;
    }

    /// Forgives it, and calls off its delayed add.
    pub fn start_over(&mut self, key: Subject) {
        let state = self.state(key);
        (state.failures, state.due) = (0, None);
    }

    /// The next key, if a worker is free for it.
    pub fn take(&mut self) -> Option<Subject> {
        if self.queued == 0 || self.busy >= self.rules.workers {
            return None;
        }
        let key = self.lines.values_mut().find_map(VecDeque::pop_front)?;
        self.queued -= 1;
        self.busy += 1;
        let state = self.state(key);
        (state.wanted, state.active) = (false, true);
        Some(key)
    }

    pub fn done(&mut self, key: Subject) {
        self.busy = self.busy.saturating_sub(1);
        let state = self.state(key);
        state.active = false;
        if state.wanted {
            self.line_up(key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: Subject = Subject::Demand(DemandId(0));
    const B: Subject = Subject::Demand(DemandId(1));

    #[test]
    fn a_key_added_while_it_is_worked_on_goes_to_the_tail_once() {
        let mut queue = WorkQueue::new(QueueRules::default());
        queue.add(A);
        assert_eq!(queue.take(), Some(A));
        [A, A, B].into_iter().for_each(|key| queue.add(key));
        queue.done(A);
        assert_eq!([queue.take(), queue.take(), queue.take()], [Some(B), Some(A), None]);
    }

    #[test]
    fn a_higher_priority_goes_first_only_where_the_rules_say_so() {
        for (by_priority, order) in [(true, [B, A]), (false, [A, B])] {
            let mut queue = WorkQueue::new(QueueRules { by_priority, ..QueueRules::default() });
            queue.prioritize(B, 1);
            [A, B].into_iter().for_each(|key| queue.add(key));
            assert_eq!([queue.take(), queue.take()], order.map(Some));
        }
    }

    #[test]
    fn a_busy_worker_takes_nothing_more() {
        let mut queue = WorkQueue::new(QueueRules::serial());
        [A, B].into_iter().for_each(|key| queue.add(key));
        assert_eq!([queue.take(), queue.take()], [Some(A), None]);
    }

    #[test]
    fn back_off_doubles_up_to_thirty_seconds_and_starts_over_when_forgiven() {
        let mut queue = WorkQueue::new(QueueRules::default());
        let waits: Vec<_> = (0..100).map(|_| queue.back_off(A, Time::ZERO).as_millis()).collect();
        assert_eq!((&waits[..3], waits[99]), (&[50, 100, 200][..], 30_000));
        queue.forgive(A);
        assert_eq!(queue.back_off(A, Time::ZERO).as_millis(), 50);
    }
}
