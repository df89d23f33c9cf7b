//! Carrying out a reconcile: its writes to the hub, one after another, and its calls to members.

use crate::fleet::{Actor, Subject, TargetId};
use crate::trace::{ChangedBy, Fact, Failure};
use crate::world::controllers::{Call, Job, Line, Next, Order, Pass};
use crate::world::env::Task;
use crate::world::luck::Purpose;
use crate::world::{World, staleness};

pub struct RunningJob {
    job: Job,
    failure: Option<Failure>,
}

impl World<'_> {
    /// Gives every free worker a key.
    pub(in crate::world) fn run_queues(&mut self) {
        for index in 0..self.stations.len() {
            while let Some(key) = self.stations[index].queues.iter_mut().find_map(|queue| queue.take()) {
                self.begin(index, key);
            }
        }
    }

    fn begin(&mut self, index: usize, key: Subject) {
        let (station, env) = (&mut self.stations[index], &mut self.env);
        let address = env.luck.of(key, station.next_draw(key)).by(station.controller);
        let Some(process) = &mut station.process else { return };
        let told = env.facts.len();
        let mut job = process.logic.reconcile(
            key,
            &mut Pass {
                view: process.cache.as_ref().unwrap_or(self.hub.records()),
                now: env.now(),
                random: &mut env.luck.open(Purpose::Decision, address),
                inventory: self.members.inventory(),
                with_notes: env.is_watched(key),
                facts: &mut env.facts,
            },
        );
        for fact in &mut env.facts[told..] {
            let Fact::Decided { demand, notes, .. } = fact else { continue };
            env.stats.decisions += 1;
            if let Some(cache) = process.cache.as_ref().filter(|_| notes.are_wanted()) {
                staleness::annotate(notes, *demand, cache, self.hub.records(), &self.members);
            }
        }
        if let (Some(cache), Subject::Demand(demand)) = (&mut process.cache, key) {
            job.reservations.iter().for_each(|(target, replicas)| cache.reserve(demand, *target, *replicas));
        }
        std::mem::take(&mut job.calls).into_iter().for_each(|call| self.dispatch(index, call));
        for order in std::mem::take(&mut job.orders) {
            match order {
                Order::Provision(target) => self.members.provision(target, &mut self.env),
                Order::Destroy(target) => self.destroy_member(target),
            }
        }
        self.proceed(index, key, RunningJob { job, failure: None });
    }

    /// Schedules the next write, or ends the job.
    fn proceed(&mut self, index: usize, key: Subject, running: RunningJob) {
        let (station, env, catalog) = (&mut self.stations[index], &mut self.env, &self.plan.catalog);
        let queue = station.queue(key, catalog);
        if running.job.writes.is_empty() || (running.failure.is_some() && !running.job.persevere) {
            let next = match (running.failure, queue.rules.after_conflict) {
                (None, _) => running.job.next,
                (Some(Failure::Conflict), Some(wait)) => Next::After(wait),
                (Some(_), _) => Next::AfterBackoff,
            };
            queue.done(key);
            if !matches!(next, Next::AfterBackoff | Next::Waiting) {
                queue.forgive(key);
            }
            return station.requeue(key, next, catalog, env);
        }
        let sent = queue.writes.take(env.now());
        let address = env.luck.of(key, station.next_draw(key)).by(station.controller);
        station.schedule(
            sent + env.luck.delay(Purpose::Reconcile, address, env.timing.reconcile),
            Task::Write(key),
            env,
        );
        if let Some(process) = &mut station.process {
            process.jobs.insert(key, running);
        }
    }

    pub(super) fn write(&mut self, index: usize, key: Subject) {
        let station = &mut self.stations[index];
        let by = station.controller;
        let address = self.env.luck.of(key, station.next_draw(key)).by(by);
        let Some(mut running) = station.process.as_mut().and_then(|process| process.jobs.remove(&key)) else { return };
        let Some(write) = running.job.writes.pop_front() else { return };
        let rate = self.turbulence.errors_per_million(by);
        let result = if rate > 0 && self.env.luck.open(Purpose::ApiError, address).below(1_000_000) < rate {
            Err(Failure::ApiError)
        } else {
            self.hub.commit(write).map_err(|_| Failure::Conflict)
        };
        self.release_room(index, key, &std::mem::take(&mut running.job.reservations), result.is_ok());
        match result {
            Ok(changed) => self.env.stats.writes += u64::from(changed),
            Err(why) => {
                running.failure = Some(why);
                self.env.facts.push(Fact::Failed { by, subject: key, target: None, why });
            }
        }
        self.publish(Actor::Controller(by));
        self.proceed(index, key, running);
    }

    /// If the write was `stored`, its bindings hold the room from here on.
    fn release_room(&mut self, index: usize, key: Subject, reservations: &[(TargetId, i64)], stored: bool) {
        let station = &mut self.stations[index];
        let (Some(process), Subject::Demand(demand)) = (&mut station.process, key) else { return };
        let Some(cache) = &mut process.cache else { return };
        for (target, replicas) in reservations {
            cache.reserve(demand, *target, -replicas);
            if !stored {
                process.logic.room_returned(cache, *target, self.env.now(), &mut station.wakes);
            }
        }
        station.queue_wakes(&self.plan.catalog, &mut self.env);
    }

    fn dispatch(&mut self, index: usize, call: Call) {
        let (station, env) = (&mut self.stations[index], &mut self.env);
        let address = match (call.line(), &call) {
            ((Some(demand), target), Call::Apply { binding, .. }) => {
                env.luck.of_pair(demand, target, binding.generation.0)
            }
            ((Some(demand), target), _) => env.luck.of_pair(demand, target, 0),
            ((None, target), _) => env.luck.of(Subject::Target(target), 0),
        };
        let wait = env.luck.delay(Purpose::Apply, address, env.timing.apply);
        station.schedule(env.now() + wait, Task::Land(call.line()), env);
        if let Some(process) = &mut station.process {
            process.calls.insert(call.line(), call);
        }
    }

    pub(super) fn land(&mut self, index: usize, line: Line) {
        let (station, env, (demand, target)) = (&mut self.stations[index], &mut self.env, line);
        let Some(process) = &mut station.process else { return };
        let Some(call) = process.calls.remove(&line) else { return };
        let member = self.members.get(target);
        let result = match &call {
            // The record holds the address and the credentials.
            _ if !member.is_reachable() || self.hub.records().target(target).is_none() => Err(Failure::Unreachable),
            Call::Apply { binding, replicas, policy }
                if *replicas > self.members.counts(binding.demand, target).total()
                    && !member.condition.apis.serve(&policy.apis) =>
            {
                Err(Failure::MissingApi)
            }
            _ => Ok(()),
        };
        match (&call, result) {
            (Call::Apply { binding, replicas, .. }, Ok(())) => self.members.apply(binding, *replicas, env),
            (Call::Remove { demand, binding, .. }, Ok(())) => self.members.remove(*demand, target, *binding, env),
            (Call::Empty(_), Ok(())) => self.members.empty(target, ChangedBy::Sync, env),
            (Call::Dismiss(_), Ok(())) => {}
            (_, Err(why)) => {
                if let (Call::Apply { binding, .. }, Failure::MissingApi) = (&call, why) {
                    self.members.refuse(binding);
                }
                let subject = demand.map_or(Subject::Target(target), Subject::Demand);
                env.facts.push(Fact::Failed { by: station.controller, subject, target: Some(target), why });
            }
        }
        process.logic.answered(&call, result, &mut station.wakes);
        station.queue_wakes(&self.plan.catalog, env);
    }
}
