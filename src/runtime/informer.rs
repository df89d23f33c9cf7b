//! A controller's cache, and the watch events that are on their way to it: late, but in order within one kind.

use std::collections::VecDeque;
use std::sync::Arc;

use strum::{EnumCount, VariantArray};

use super::controller::Read;
use crate::fleet::{Change, RecordKind, Records, Time};

pub struct Informer {
    reads: [Read; RecordKind::COUNT],
    /// Absent if every kind is read live. Otherwise the live kinds are written into it without delay.
    pub cache: Option<Records>,
    /// By kind, each with its time of arrival.
    watches: [VecDeque<(Time, Change)>; RecordKind::COUNT],
}

/// Every record, as if it had just been created.
pub fn list(records: &Records) -> impl Iterator<Item = Change> {
    let targets = records.targets().map(|new| Change::Target { old: None, new: Arc::clone(new), gone: false });
    let demands = records.demands().map(|new| Change::Demand { old: None, new: Arc::clone(new), gone: false });
    let bindings = records.catalog().demands.iter().flat_map(|(id, _)| records.bindings(id));
    targets.chain(demands).chain(bindings.map(|new| Change::Binding { old: None, new: *new, gone: false }))
}

impl Informer {
    pub fn new(hub: &Records, reads: impl Fn(RecordKind) -> Read) -> Self {
        let reads: [Read; RecordKind::COUNT] = std::array::from_fn(|index| reads(RecordKind::VARIANTS[index]));
        Self { reads, cache: reads.contains(&Read::Cached).then(|| hub.clone()), watches: Default::default() }
    }

    pub fn view<'a>(&'a self, hub: &'a Records) -> &'a Records {
        self.cache.as_ref().unwrap_or(hub)
    }

    /// Updates the cache, if the change is of a kind that is read in that way.
    pub fn apply_if(&mut self, read: Read, change: &Change) {
        if let Some(cache) = &mut self.cache
            && self.reads[change.kind() as usize] == read
        {
            cache.apply(change);
        }
    }

    /// An event cannot overtake an earlier one. Returns whether it arrives after them all, and so needs a timer.
    pub fn send(&mut self, change: &Change, arrival: Time) -> bool {
        let watch = &mut self.watches[change.kind() as usize];
        let ahead = watch.back().map(|(at, _)| *at);
        watch.push_back((arrival.max(ahead.unwrap_or(arrival)), change.clone()));
        ahead.is_none_or(|ahead| arrival > ahead)
    }

    pub fn is_behind(&self, kind: RecordKind) -> bool {
        self.reads[kind as usize] == Read::Cached && !self.watches[kind as usize].is_empty()
    }

    pub fn next_arrived(&mut self, kind: RecordKind, now: Time) -> Option<Change> {
        let watch = &mut self.watches[kind as usize];
        watch.front().filter(|(at, _)| *at <= now)?;
        watch.pop_front().map(|(_, change)| change)
    }
}
