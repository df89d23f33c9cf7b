//! A controller's cache, and the watch events that are on their way to it: late, but in order within one kind.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use strum::{EnumCount, VariantArray};

use super::config::{ControllerConfig, Read};
use crate::fleet::{Change, RecordKind, Records, Time};
use crate::trace::Backlog;

#[derive(Clone, Copy)]
pub struct Transit {
    pub sent: Time,
    pub arrival: Time,
}

#[derive(Clone)]
struct WatchEvent {
    sent: Time,
    arrival: Time,
    /// All watchers of a write share it.
    change: Rc<Change>,
    /// Whether it passed the controller's filter. If not, it only updates the cache, and needs no timer.
    is_handled: bool,
    merge: Option<Merge>,
}

/// Marks an event that becomes one with the next for its record, if that is sent before it has arrived.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    /// The host's own, which it gets back then.
    pub tag: Option<usize>,
}

#[derive(Clone, Default)]
struct Watch {
    events: VecDeque<WatchEvent>,
    /// The latest timer that has not fired.
    timer: Option<Time>,
}

#[derive(Clone)]
pub struct Informer {
    pub config: ControllerConfig,
    /// Absent if every kind is read live. Otherwise the live kinds are written into it without delay.
    pub cache: Option<Records>,
    watches: [Watch; RecordKind::COUNT],
    /// How many events that have no handler are on their way.
    unhandled: usize,
    /// Whether any event has ever been marked with a [`Merge`]. Most runs have none, and need not look.
    pub has_merges: bool,
}

/// Every record, as if it had just been created.
pub fn list(records: &Records) -> impl Iterator<Item = Change> {
    let targets = records.targets().map(|new| Change::Target { old: None, new: Arc::clone(new), gone: false });
    let demands = records.demands().map(|new| Change::Demand { old: None, new: Arc::clone(new), gone: false });
    let bindings = records.catalog().demands.iter().flat_map(|(id, _)| records.bindings(id).iter());
    targets.chain(demands).chain(bindings.map(|new| Change::Binding { old: None, new: *new, gone: false }))
}

impl Informer {
    pub fn new(hub: &Records, config: ControllerConfig) -> Self {
        let fill = || match config.reads(RecordKind::Binding) {
            Some(_) => hub.clone(),
            None => {
                let mut cache = Records::new(Arc::clone(hub.catalog()));
                list(hub).take_while(|it| config.reads(it.kind()).is_some()).for_each(|it| cache.apply(&it));
                cache
            }
        };
        Self {
            config,
            cache: config.has_cache().then(fill),
            watches: Default::default(),
            unhandled: 0,
            has_merges: false,
        }
    }

    pub fn view<'a>(&'a self, hub: &'a Records) -> &'a Records {
        self.cache.as_ref().unwrap_or(hub)
    }

    /// Updates the cache, if the change is of a kind that is read in that way.
    pub fn apply_if(&mut self, read: Read, change: &Change) {
        if let Some(cache) = &mut self.cache
            && self.config.reads(change.kind()) == Some(read)
        {
            cache.apply(change);
        }
    }

    fn mergeable(&mut self, next: &Change) -> Option<(usize, Change)> {
        let events = self.watches[next.kind() as usize].events.iter().enumerate();
        events.filter(|(_, it)| it.merge.is_some()).find_map(|(at, it)| Some((at, it.change.merged_with(next)?)))
    }

    /// Takes back the event that is to be merged with this change. Returns the two as one, and the times of the first.
    pub fn take_merged(&mut self, next: &Change) -> Option<(Change, Transit, Merge)> {
        let (position, merged) = self.mergeable(next)?;
        let first = self.watches[next.kind() as usize].events.remove(position)?;
        self.unhandled -= usize::from(!first.is_handled);
        Some((merged, Transit { sent: first.sent, arrival: first.arrival }, first.merge?))
    }

    /// The controller has seen this change by other means, so no earlier one can be merged past it.
    pub fn forbid_merge(&mut self, seen: &Change) {
        if let Some((position, _)) = self.has_merges.then(|| self.mergeable(seen)).flatten() {
            self.watches[seen.kind() as usize].events[position].merge = None;
        }
    }

    /// An event cannot overtake an earlier one. Returns the time for which it needs a timer, if it does.
    pub fn send(
        &mut self,
        change: &Rc<Change>,
        transit: Transit,
        is_handled: bool,
        merge: Option<Merge>,
    ) -> Option<Time> {
        let Transit { sent, arrival } = transit;
        self.has_merges |= merge.is_some();
        let watch = &mut self.watches[change.kind() as usize];
        let arrival = watch.events.back().map_or(arrival, |ahead| arrival.max(ahead.arrival));
        watch.events.push_back(WatchEvent { sent, arrival, change: Rc::clone(change), is_handled, merge });
        self.unhandled += usize::from(!is_handled);
        (is_handled && watch.timer.replace(arrival) != Some(arrival)).then_some(arrival)
    }

    pub fn is_behind(&self, kind: RecordKind) -> bool {
        self.config.reads(kind) == Some(Read::Cached) && !self.watches[kind as usize].events.is_empty()
    }

    /// The writes that have not reached its view yet.
    pub fn backlog(&self) -> Backlog {
        let mut backlog = Backlog::default();
        for kind in RecordKind::VARIANTS.iter().filter(|kind| self.is_behind(**kind)) {
            // Only a merge puts an older write behind a newer one.
            let events = self.watches[*kind as usize].events.iter().take(if self.has_merges { usize::MAX } else { 1 });
            backlog.set(*kind, events.map(|it| it.sent).min());
        }
        backlog
    }

    /// Takes in the events without a handler that have arrived. Call it before the cache is read.
    pub fn catch_up(&mut self, now: Time) {
        if self.unhandled > 0 {
            RecordKind::VARIANTS.iter().for_each(|kind| self.catch_up_on(*kind, now));
        }
    }

    fn catch_up_on(&mut self, kind: RecordKind, now: Time) {
        while self.watches[kind as usize].events.front().is_some_and(|it| it.arrival <= now && !it.is_handled) {
            if let Some(event) = self.watches[kind as usize].events.pop_front() {
                self.unhandled -= 1;
                self.apply_if(Read::Cached, &event.change);
            }
        }
    }

    /// The next event that has arrived and has a handler.
    pub fn next_arrived(&mut self, kind: RecordKind, now: Time) -> Option<Rc<Change>> {
        self.catch_up_on(kind, now);
        let watch = &mut self.watches[kind as usize];
        watch.timer.take_if(|at| *at <= now);
        watch.events.front().filter(|it| it.arrival <= now)?;
        watch.events.pop_front().map(|it| it.change)
    }
}
