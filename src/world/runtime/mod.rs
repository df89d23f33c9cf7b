//! What every controller runs on: a cache, watches, work queues, and restarts.

mod bucket;
mod jobs;
mod queue;
mod watches;

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use strum::{EnumCount, VariantArray};

use self::jobs::RunningJob;
use self::queue::WorkQueue;
use super::World;
use super::controllers::{self, Call, Line, Next, Reconciler, Wakes};
use super::env::{Env, Event, Task};
use crate::fleet::{
    Catalog, Change, Controller, DemandId, DemandKind, IdMap, RecordKind, Records, Subject, TargetId, Time,
};
use crate::scheduler::Rules;
use crate::scheduler::rules::QueueRules;

/// Everything that a restart loses.
struct Process {
    logic: Box<dyn Reconciler>,
    /// Absent if it reads everything live.
    cache: Option<Records>,
    /// The changes on their way, by kind, each with its time of arrival.
    watches: [VecDeque<(Time, Change)>; RecordKind::COUNT],
    jobs: FxHashMap<Subject, RunningJob>,
    calls: FxHashMap<Line, Call>,
}

/// One controller.
pub struct Station {
    controller: Controller,
    index: u8,
    epoch: u32,
    /// Absent while it is down.
    process: Option<Process>,
    /// One for each kind of demand, or else just one.
    queues: Vec<WorkQueue>,
    /// The kinds that reach its cache without delay, although their events still lag.
    live_reads: &'static [RecordKind],
    wakes: Wakes,
    /// How many draws it has made for each key.
    draws: (IdMap<TargetId, u32>, IdMap<DemandId, u32>),
}

impl Station {
    pub fn all(rules: &Rules) -> Vec<Self> {
        let queues = |controller: Controller| match (controller, &rules.failover) {
            (Controller::Scheduler, _) => DemandKind::VARIANTS.iter().map(|kind| rules.of(*kind).queue).collect(),
            // Two evictions judged at once could both spend the same slack.
            (Controller::Eviction, _) => vec![QueueRules::serial()],
            (Controller::Failover, Some(failover)) => {
                vec![QueueRules {
                    workers: failover.pace.burst,
                    write_rate: Some(failover.pace),
                    ..QueueRules::default()
                }]
            }
            _ => vec![QueueRules::default()],
        };
        let station = |(controller, index): (Controller, u8)| Self {
            controller,
            index,
            epoch: 0,
            process: None,
            queues: queues(controller).into_iter().map(WorkQueue::new).collect(),
            live_reads: if controller == Controller::Scheduler { rules.live_reads } else { &[] },
            wakes: Vec::new(),
            draws: Default::default(),
        };
        rules.controllers().zip(0..).map(station).collect()
    }

    fn note_priority(&mut self, change: &Change, catalog: &Catalog) {
        if let Change::Demand { new, .. } = change {
            self.queue(change.subject(), catalog).prioritize(change.subject(), new.policy.priority);
        }
    }

    fn queue(&mut self, key: Subject, catalog: &Catalog) -> &mut WorkQueue {
        let lane = match key {
            Subject::Demand(id) if self.queues.len() > 1 => catalog.demands[id].kind as usize,
            _ => 0,
        };
        &mut self.queues[lane]
    }

    fn next_draw(&mut self, key: Subject) -> u32 {
        let count = match key {
            Subject::Target(id) => &mut self.draws.0[id],
            Subject::Demand(id) => &mut self.draws.1[id],
        };
        *count = count.wrapping_add(1);
        *count
    }

    fn schedule(&self, at: Time, task: Task, env: &mut Env) {
        env.engine.schedule(at, Event::Control { station: self.index, epoch: self.epoch, task });
    }

    fn requeue(&mut self, key: Subject, next: Next, catalog: &Catalog, env: &mut Env) {
        let queue = self.queue(key, catalog);
        let at = match next {
            Next::Done | Next::Waiting => return,
            Next::Now => {
                if queue.rules.wake_forgives {
                    queue.start_over(key);
                }
                return queue.add(key);
            }
            Next::At(at) => at,
            Next::After(wait) => env.now() + wait,
            Next::AfterBackoff => queue.back_off(key, env.now()),
        };
        if queue.delay(key, at) {
            self.schedule(at, Task::Due(key), env);
        }
    }

    fn queue_wakes(&mut self, catalog: &Catalog, env: &mut Env) {
        let mut wakes = std::mem::take(&mut self.wakes);
        wakes.drain(..).for_each(|(key, next)| self.requeue(key, next, catalog, env));
        self.wakes = wakes;
    }
}

/// Every record, as if it had just been created.
fn listing(records: &Records) -> impl Iterator<Item = Change> {
    let targets = records.targets().map(|new| Change::Target { old: None, new: Arc::clone(new), gone: false });
    let demands = records.demands().map(|new| Change::Demand { old: None, new: Arc::clone(new), gone: false });
    let bindings = records.catalog().demands.iter().flat_map(|(id, _)| records.bindings(id));
    targets.chain(demands).chain(bindings.map(|new| Change::Binding { old: None, new: *new, gone: false }))
}

impl World<'_> {
    pub(super) fn stop_controllers(&mut self) {
        for station in self.stations.iter_mut().filter(|station| self.turbulence.is_down(station.controller)) {
            station.process = None;
            station.epoch = station.epoch.wrapping_add(1);
            station.queues.iter_mut().for_each(WorkQueue::clear);
        }
    }

    /// Starts those that are neither running nor held down.
    pub(super) fn start_controllers(&mut self) {
        let hub = self.hub.records();
        for station in
            self.stations.iter_mut().filter(|it| it.process.is_none() && !self.turbulence.is_down(it.controller))
        {
            let mut logic = controllers::make(station.controller, &self.rules, self.env.timing, self.make_scheduler);
            let cached = matches!(station.controller, Controller::Scheduler | Controller::Sync);
            logic.on_start(self.members.inventory(), &mut station.wakes);
            for change in listing(hub) {
                if logic.watches(hub, &change) {
                    station.note_priority(&change, &self.plan.catalog);
                    logic.notice(hub, &change, self.env.now(), &mut station.wakes);
                }
            }
            let cache = cached.then(|| hub.clone());
            station.process = Some(Process {
                logic,
                cache,
                watches: Default::default(),
                jobs: FxHashMap::default(),
                calls: FxHashMap::default(),
            });
            station.queue_wakes(&self.plan.catalog, &mut self.env);
            // Their work begins with an event of its own, so that whoever started them is judged apart from it.
            station.schedule(self.env.now(), Task::Watch(RecordKind::Binding), &mut self.env);
        }
    }

    pub(super) fn schedule_resync(&mut self) {
        if let Some(period) = self.env.timing.resync {
            self.env.engine.schedule(self.env.now() + period, Event::Resync);
        }
    }

    pub(super) fn resync(&mut self) {
        for station in self.stations.iter_mut().filter(|station| station.controller == Controller::Scheduler) {
            let Some(process) = &station.process else { continue };
            let view = process.cache.as_ref().unwrap_or(self.hub.records());
            station.wakes.extend(view.demands().map(|demand| (Subject::Demand(demand.id), Next::Now)));
            station.queue_wakes(&self.plan.catalog, &mut self.env);
        }
        self.schedule_resync();
    }

    pub(super) fn run_task(&mut self, index: u8, epoch: u32, task: Task) {
        let index = usize::from(index);
        let Some(station) = self.stations.get_mut(index).filter(|station| station.epoch == epoch) else { return };
        match task {
            Task::Watch(kind) => self.deliver(index, kind),
            Task::Due(key) => station.queue(key, &self.plan.catalog).timer_fired(key, self.env.now()),
            Task::Write(key) => self.write(index, key),
            Task::Land(line) => self.land(index, line),
        }
    }
}
