//! How the hub's changes reach controllers: late, but in order within one kind.

use super::Station;
use crate::fleet::{Actor, Change, Controller, DemandId, RecordKind, Records};
use crate::trace::Fact;
use crate::world::World;
use crate::world::env::{Env, Task};
use crate::world::luck::{Address, Luck, Purpose};

fn address(change: &Change, luck: &Luck) -> Address {
    match change {
        Change::Target { new, .. } => luck.of(change.subject(), new.version.0),
        Change::Demand { new, .. } => luck.of(change.subject(), new.version.0),
        Change::Binding { new, .. } => luck.of_pair(new.demand, new.target, new.version.0),
    }
}

/// Whether a scheduler's not reacting to it is worth telling of.
fn is_news(change: &Change) -> bool {
    match change {
        Change::Target { old, new, gone } => {
            *gone
                || old
                    .as_ref()
                    .is_none_or(|old| old.filters_differently(new) || old.report.capacity != new.report.capacity)
        }
        Change::Demand { old, new, .. } => old.as_ref().is_none_or(|old| old.generation != new.generation),
        Change::Binding { old, new, .. } => old.is_some_and(|old| old.is_live()) && new.is_evicted(),
    }
}

impl Station {
    fn receive(&mut self, change: &Change, hub: &Records, env: &mut Env) {
        self.note_priority(change, hub.catalog());
        let Some(process) = &mut self.process else { return };
        if let Some(cache) = process.cache.as_mut().filter(|_| !self.live_reads.contains(&change.kind())) {
            cache.apply(change);
        }
        let earlier = self.wakes.len();
        process.logic.notice(process.cache.as_ref().unwrap_or(hub), change, env.now(), &mut self.wakes);
        if self.controller == Controller::Scheduler && env.focus.is_some() {
            let woke: Vec<DemandId> = self.wakes[earlier..].iter().filter_map(|(key, _)| key.demand()).collect();
            if !woke.is_empty() || is_news(change) {
                env.facts.push(Fact::WatchEvent { change: change.clone(), woke });
            }
        }
    }
}

impl World<'_> {
    pub(in crate::world) fn notify_controllers(&mut self, by: Actor, change: &Change) {
        let (hub, env, kind) = (self.hub.records(), &mut self.env, change.kind());
        if let Change::Target { old: None, new, .. } = change {
            env.luck.learn(new.id, &new.name);
        }
        for station in &mut self.stations {
            let Some(process) = station.process.as_mut().filter(|it| it.logic.watches(hub, change)) else { continue };
            if let Some(cache) = process.cache.as_mut().filter(|_| station.live_reads.contains(&kind)) {
                cache.apply(change);
            }
            if by == Actor::Controller(station.controller) {
                // The hub's answer to a write tells the writer the result.
                station.receive(change, hub, env);
                station.queue_wakes(&self.plan.catalog, env);
                continue;
            }
            let address = address(change, &env.luck).by(station.controller);
            let lag =
                self.turbulence.lag(station.controller, kind).map(|lag| env.luck.delay(Purpose::Lag, address, lag));
            let arrival =
                env.now() + env.luck.delay(Purpose::Watch, address, env.timing.watch) + lag.unwrap_or_default();
            let watch = &mut process.watches[kind as usize];
            let ahead = watch.back().map(|(at, _)| *at);
            watch.push_back((arrival.max(ahead.unwrap_or(arrival)), change.clone()));
            if ahead.is_none_or(|ahead| arrival > ahead) {
                station.schedule(arrival, Task::Watch(kind), env);
            }
        }
    }

    pub(super) fn deliver(&mut self, index: usize, kind: RecordKind) {
        let (station, now) = (&mut self.stations[index], self.env.now());
        while let Some(watch) = station.process.as_mut().map(|process| &mut process.watches[kind as usize])
            && watch.front().is_some_and(|(at, _)| *at <= now)
            && let Some((_, change)) = watch.pop_front()
        {
            station.receive(&change, self.hub.records(), &mut self.env);
        }
        station.queue_wakes(&self.plan.catalog, &mut self.env);
    }
}
