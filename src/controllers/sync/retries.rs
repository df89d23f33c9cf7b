//! A back-off for each copy, where the upstream has a queue key for each.

use std::collections::BTreeMap;

use super::delivery::{Delivery, delivery};
use crate::fleet::{BindingId, DemandId, TargetId, Time};
use crate::runtime::{Backoff, Call, CallKey, QueueConfig, TokenBucket};

#[derive(Clone)]
struct Retry {
    /// What the last try was for. A call for anything else is tried at once.
    tried: Option<(BindingId, Delivery)>,
    failures: u32,
    due: Time,
}

#[derive(Clone)]
pub struct CopyRetries {
    backoff: Backoff,
    bucket: TokenBucket,
    by_copy: BTreeMap<CallKey, Retry>,
}

impl CopyRetries {
    pub fn new(queue: QueueConfig) -> Self {
        Self { backoff: queue.backoff, bucket: TokenBucket::new(queue.retry_rate), by_copy: BTreeMap::new() }
    }

    pub fn is_due(&self, call: &Call, now: Time) -> bool {
        self.by_copy.get(&call.key()).is_none_or(|retry| retry.due <= now || retry.tried != delivery(call))
    }

    pub fn is_waiting(&self, key: CallKey, now: Time) -> bool {
        self.by_copy.get(&key).is_some_and(|retry| retry.due > now)
    }

    pub fn is_removing(&self, key: CallKey) -> bool {
        self.by_copy.get(&key).is_some_and(|retry| matches!(retry.tried, Some((_, Delivery::Removed))))
    }

    /// Returns when to try again. A try that is still to come for the copy keeps its time.
    pub fn fail(&mut self, call: &Call, now: Time) -> Time {
        let retry = self.by_copy.entry(call.key()).or_insert(Retry { tried: None, failures: 0, due: now });
        let next = (now + self.backoff.after(retry.failures)).max(self.bucket.take(now));
        let due = if retry.due > now { retry.due.min(next) } else { next };
        *retry = Retry { tried: delivery(call), failures: retry.failures.saturating_add(1), due };
        due
    }

    pub fn forget(&mut self, key: CallKey) {
        self.by_copy.remove(&key);
    }

    fn of(&self, demand: DemandId) -> impl Iterator<Item = (&CallKey, &Retry)> {
        let first = CallKey { demand: Some(demand), target: TargetId::default() };
        self.by_copy.range(first..).take_while(move |(key, _)| key.demand == Some(demand))
    }

    /// The copies whose time has come, each with its binding if what failed was a removal.
    pub fn due(&self, demand: DemandId, now: Time) -> Vec<(CallKey, Option<BindingId>)> {
        if self.by_copy.is_empty() {
            return Vec::new();
        }
        let removed =
            |retry: &Retry| retry.tried.filter(|(_, it)| *it == Delivery::Removed).map(|(binding, _)| binding);
        self.of(demand).filter(|(_, retry)| retry.due <= now).map(|(key, retry)| (*key, removed(retry))).collect()
    }

    pub fn next_due(&self, demand: DemandId, now: Time) -> Option<Time> {
        self.of(demand).map(|(_, retry)| retry.due).filter(|due| *due > now).min()
    }
}
