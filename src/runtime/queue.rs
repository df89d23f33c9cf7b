//! A work queue as client-go's: first in, first out within a priority, with no key queued twice or worked on twice at once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use super::rate_limit::{Backoff, Rate, TokenBucket};
use crate::fleet::{DemandId, Duration, IdMap, Subject, TargetId, Time};

/// What limits how much a controller does in a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Unlimited,
    /// Its writes and calls together.
    Requests(Rate),
    /// Each worker rests for this long after every key, whether or not it had anything to do.
    Rest(Duration),
}

/// When a key is retried after a write conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterConflict {
    Backoff,
    /// As `Backoff`, but the wait is at most a second, or twice as long as the key has been failing. It is for a
    /// workload's key where the upstream has one for each copy: conflicts on different copies must not add up.
    CappedBackoff,
    Wait(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueConfig {
    pub workers: u32,
    pub backoff: Backoff,
    /// Whether adding a key resets its back-off and cancels its delayed add.
    pub add_resets_backoff: bool,
    pub after_conflict: AfterConflict,
    /// Limits the retries of all keys together.
    pub retry_rate: Option<Rate>,
    pub pace: Pace,
    /// Whether a call to a member that hangs holds a worker until it ends.
    pub waits_for_calls: bool,
}

impl Default for QueueConfig {
    fn default() -> Self {
        Self {
            workers: 32,
            backoff: Backoff { base: Duration::millis(50), max: Duration::seconds(30) },
            add_resets_backoff: false,
            after_conflict: AfterConflict::Backoff,
            retry_rate: None,
            pace: Pace::Unlimited,
            waits_for_calls: false,
        }
    }
}

impl QueueConfig {
    pub fn serial() -> Self {
        Self { workers: 1, ..Self::default() }
    }

    /// client-go's default rate limiter.
    pub fn client_go(workers: u32) -> Self {
        let backoff = Backoff { base: Duration::millis(5), max: Duration::seconds(1000) };
        Self { workers, backoff, retry_rate: Some(Rate::new(10.0, 100)), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct KeyState {
    /// It is queued, or will be as soon as its worker is done.
    dirty: bool,
    processing: bool,
    priority: i32,
    failures: u32,
    due: Option<Time>,
}

#[derive(Clone)]
pub struct WorkQueue {
    pub config: QueueConfig,
    by_priority: BTreeMap<Reverse<i32>, VecDeque<Subject>>,
    queued: usize,
    retries: TokenBucket,
    pub requests: TokenBucket,
    busy_workers: u32,
    /// Those that wait for a member that hangs.
    pub held_workers: u32,
    targets: IdMap<TargetId, KeyState>,
    demands: IdMap<DemandId, KeyState>,
    /// When each key's latest failures began. Kept only for [`AfterConflict::CappedBackoff`].
    failing_since: FxHashMap<Subject, Time>,
}

impl WorkQueue {
    pub fn new(config: QueueConfig) -> Self {
        Self {
            config,
            by_priority: BTreeMap::new(),
            queued: 0,
            retries: TokenBucket::new(config.retry_rate),
            requests: TokenBucket::new(if let Pace::Requests(rate) = config.pace { Some(rate) } else { None }),
            busy_workers: 0,
            held_workers: 0,
            targets: IdMap::default(),
            demands: IdMap::default(),
            failing_since: FxHashMap::default(),
        }
    }

    fn state(&mut self, key: Subject) -> &mut KeyState {
        match key {
            Subject::Target(id) => &mut self.targets[id],
            Subject::Demand(id) => &mut self.demands[id],
        }
    }

    fn peek(&self, key: Subject) -> KeyState {
        match key {
            Subject::Target(id) => self.targets[id],
            Subject::Demand(id) => self.demands[id],
        }
    }

    pub fn is_processing(&self, key: Subject) -> bool {
        self.peek(key).processing
    }

    pub fn has(&self, key: Subject) -> bool {
        let state = self.peek(key);
        state.processing || state.dirty || state.due.is_some()
    }

    pub fn busy_workers(&self) -> u32 {
        self.busy_workers
    }

    fn push(&mut self, key: Subject) {
        let priority = self.state(key).priority;
        self.by_priority.entry(Reverse(priority)).or_default().push_back(key);
        self.queued += 1;
    }

    /// Counts from the next time that the key is queued.
    pub fn prioritize(&mut self, key: Subject, priority: i32) {
        self.state(key).priority = priority;
    }

    pub fn add(&mut self, key: Subject) {
        let state = self.state(key);
        if !std::mem::replace(&mut state.dirty, true) && !state.processing {
            self.push(key);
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

    pub fn postpone(&mut self, key: Subject, until: Time) {
        self.state(key).due = Some(until);
    }

    pub fn timer_fired(&mut self, key: Subject, now: Time) {
        if self.state(key).due.take_if(|due| *due <= now).is_some() {
            self.add(key);
        }
    }

    /// Counts a failure, and returns when to try again.
    pub fn back_off(&mut self, key: Subject, now: Time) -> Time {
        (now + self.count_failure(key, now)).max(self.retries.take(now))
    }

    /// Returns the key's back-off.
    fn count_failure(&mut self, key: Subject, now: Time) -> Duration {
        let state = self.state(key);
        state.failures = state.failures.saturating_add(1);
        let earlier = state.failures - 1;
        if earlier == 0 && self.config.after_conflict == AfterConflict::CappedBackoff {
            self.failing_since.insert(key, now);
        }
        self.config.backoff.after(earlier)
    }

    /// As [`Self::back_off`], for a conflict.
    pub fn retry_conflict(&mut self, key: Subject, now: Time) -> Time {
        let wait = self.count_failure(key, now);
        let least = self.config.backoff.base.max(Duration::seconds(1));
        let wait = self.failing_since.get(&key).map_or(wait, |since| wait.min((now - *since).times(2).max(least)));
        (now + wait).max(self.retries.take(now))
    }

    /// The wait after the key's next failure, if it would be the same after each further one.
    pub fn steady_backoff(&self, key: Subject) -> Option<Duration> {
        let QueueConfig { backoff, retry_rate, .. } = self.config;
        (retry_rate.is_none() && backoff.after(self.peek(key).failures) == backoff.max).then_some(backoff.max)
    }

    pub fn forget(&mut self, key: Subject) {
        self.state(key).failures = 0;
    }

    /// Forgets its failures, and cancels its delayed add.
    pub fn reset(&mut self, key: Subject) {
        let state = self.state(key);
        (state.failures, state.due) = (0, None);
    }

    /// The next key, if a worker is free for it.
    pub fn take(&mut self) -> Option<Subject> {
        if self.queued == 0 || self.busy_workers + self.held_workers >= self.config.workers {
            return None;
        }
        let key = self.by_priority.values_mut().find_map(VecDeque::pop_front)?;
        self.queued -= 1;
        self.busy_workers += 1;
        let state = self.state(key);
        (state.dirty, state.processing) = (false, true);
        Some(key)
    }

    pub fn done(&mut self, key: Subject) {
        self.busy_workers = self.busy_workers.saturating_sub(1);
        let state = self.state(key);
        state.processing = false;
        if state.dirty {
            self.push(key);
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
        let mut queue = WorkQueue::new(QueueConfig::default());
        queue.add(A);
        assert_eq!(queue.take(), Some(A));
        [A, A, B].into_iter().for_each(|key| queue.add(key));
        queue.done(A);
        assert_eq!([queue.take(), queue.take(), queue.take()], [Some(B), Some(A), None]);
    }

    #[test]
    fn a_higher_priority_goes_first() {
        for (priority, order) in [(1, [B, A]), (0, [A, B])] {
            let mut queue = WorkQueue::new(QueueConfig::default());
            queue.prioritize(B, priority);
            [A, B].into_iter().for_each(|key| queue.add(key));
            assert_eq!([queue.take(), queue.take()], order.map(Some));
        }
    }

    #[test]
    fn a_busy_worker_takes_nothing_more() {
        let mut queue = WorkQueue::new(QueueConfig::serial());
        [A, B].into_iter().for_each(|key| queue.add(key));
        assert_eq!([queue.take(), queue.take()], [Some(A), None]);
    }

    #[test]
    fn back_off_doubles_up_to_thirty_seconds_and_starts_over_after_a_success() {
        let mut queue = WorkQueue::new(QueueConfig::default());
        let waits: Vec<_> = (0..100).map(|_| queue.back_off(A, Time::ZERO).as_millis()).collect();
        assert_eq!((&waits[..3], waits[99]), (&[50, 100, 200][..], 30_000));
        queue.forget(A);
        assert_eq!(queue.back_off(A, Time::ZERO).as_millis(), 50);
    }
}
