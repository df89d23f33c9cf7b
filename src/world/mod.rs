//! The simulated world, in three layers: [`members`] are the truth, the [`hub`] stores records, and
//! [`controllers`] act on their own views of those. The [`operator`] plays the scenario against them.

mod controllers;
mod copy;
mod env;
mod holds;
mod hub;
mod luck;
mod members;
mod operator;
mod reports;
mod runtime;
mod staleness;
mod truth;
mod turbulence;

pub use env::Focus;
pub use members::Members;
pub use truth::Truth;
#[cfg(feature = "internals")]
pub use {
    controllers::{Next, Pass, Reconciler, make as make_controller, slack},
    hub::Hub,
};

use std::sync::Arc;

use self::env::{Env, Event};
use self::holds::Holds;
use self::operator::Operator;
use self::reports::Reports;
use self::runtime::Station;
use self::turbulence::Turbulence;
use crate::fleet::{Actor, Change, Origin, Stats, TargetId, Time};
use crate::scenario::Plan;
use crate::scheduler::{Rules, Scheduler};
use crate::trace::Fact;

/// Makes the scheduler, at the start of a run and after each restart.
pub type SchedulerFactory<'a> = &'a dyn Fn() -> Box<dyn Scheduler>;

pub struct World<'a> {
    plan: &'a Plan,
    rules: Arc<Rules>,
    make_scheduler: SchedulerFactory<'a>,
    env: Env,
    hub: hub::Hub,
    members: Members,
    reports: Reports,
    holds: Holds,
    turbulence: Turbulence,
    operator: Operator,
    stations: Vec<Station>,
}

impl<'a> World<'a> {
    /// The world at time 0, with that instant's events played. Its facts so far await [`World::take_facts`].
    ///
    /// With a `focus`, its facts come with their reasons. That changes nothing else.
    pub fn new(plan: &'a Plan, seed: u64, make_scheduler: SchedulerFactory<'a>, focus: Option<Focus>) -> Self {
        let rules = Arc::new(plan.profile.rules());
        let env = Env { focus, ..Env::new(plan, seed) };
        let mut world = Self {
            plan,
            make_scheduler,
            env,
            hub: hub::Hub::new(&plan.catalog),
            members: Members::new(&plan.catalog),
            reports: Reports::default(),
            holds: Holds::default(),
            turbulence: Turbulence::default(),
            operator: Operator::new(plan, seed),
            stations: Station::all(&rules),
            rules,
        };
        world.play_the_past();
        world.start_controllers();
        world.schedule_resync();
        world
    }

    pub fn next_time(&self) -> Option<Time> {
        self.env.engine.next_time()
    }

    /// Plays the next event and the reconciles that it lets begin.
    pub fn step(&mut self) {
        let Some(event) = self.env.engine.pop() else { return };
        self.env.stats.events += 1;
        match event {
            Event::Agenda => self.play_agenda(),
            Event::Undo(hold) => self.undo(hold),
            Event::Wave(index) => self.next_wave(index),
            Event::Upgrade(hold) => self.continue_upgrade(hold),
            Event::Heartbeat(target) => self.heartbeat(target),
            Event::CopyReport(target) => self.copy_report(target),
            Event::Started { demand, target } => self.members.finish_starting(demand, target, &mut self.env),
            Event::Provisioned(target) => self.members.finish_provisioning(target, &mut self.env),
            Event::Resync => self.resync(),
            Event::Control { station, epoch, task } => self.run_task(station, epoch, task),
        }
        self.run_queues();
        self.schedule_reports();
    }

    pub fn truth(&self) -> Truth<'_> {
        Truth {
            now: self.env.now(),
            hub: self.hub.records(),
            members: &self.members,
            calm_since: self.turbulence.calm_since(),
            injected_lag: self.turbulence.longest_lag(),
        }
    }

    /// Swaps the facts since the last call into `facts`, dropping what it held.
    pub fn take_facts(&mut self, facts: &mut Vec<Fact>) {
        facts.clear();
        std::mem::swap(facts, &mut self.env.facts);
    }

    pub fn stats(&self) -> Stats {
        self.env.stats
    }

    /// Tells the trace, the controllers and the members of the hub's latest writes.
    fn publish(&mut self, by: Actor) {
        let mut changes = self.hub.take_changes();
        for change in &changes {
            self.env.facts.push(Fact::Write { by, change: change.clone() });
            self.notify_controllers(by, change);
        }
        for change in changes.drain(..) {
            self.follow(by, &change);
        }
        self.hub.recycle(changes);
    }

    /// What a record's coming or going means outside the hub.
    fn follow(&mut self, by: Actor, change: &Change) {
        match change {
            Change::Target { old: None, new, .. } if new.origin == Origin::OnDemand => {
                self.holds.record_made(new);
                self.members.report_everything(new.id, self.hub.records().demands_on(new.id));
            }
            Change::Target { new, gone: true, .. } if new.is_terminating() || new.origin == Origin::Declared => {
                self.destroy_member(new.id);
            }
            Change::Target { old: Some(old), new, .. }
                if matches!(by, Actor::Controller(_)) && old.spec != new.spec =>
            {
                self.holds.record_rewritten(old, new);
            }
            Change::Demand { new, gone: true, .. } => self.create_if_awaited(new.id),
            Change::Binding { new, gone: true, .. } => self.members.report_copy(new.demand, new.target),
            _ => {}
        }
    }

    fn destroy_member(&mut self, target: TargetId) {
        self.members.destroy(target, &mut self.env);
        self.holds.forget(target);
    }
}
