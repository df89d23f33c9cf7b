//! The world as a whole, one event at a time.

use super::chooser::Chooser;
use super::driver::Driver;
use super::env::{Event, Focus};
use super::invariants::{Checked, Invariants};
use super::reports::Reports;
use super::state::{Schedulers, State};
use super::truth::Truth;
use super::{calls, control_loop};
use crate::fleet::{Name, Stats, Time, Verb, visits};
use crate::scenario::{Pin, Plan};

use crate::trace::{Awaited, Fact};

#[derive(Clone)]
pub struct World<'a> {
    state: State<'a>,
    driver: Driver,
    reports: Reports,
    invariants: Invariants,
}

impl<'a> World<'a> {
    /// The world at time 0, with that instant's events played. Its facts so far await [`World::take_facts`].
    ///
    /// With a `focus`, its facts come with their reasons. That changes nothing else. `pins` follow the plan's own.
    pub fn new(
        plan: &'a Plan,
        chooser: Box<dyn Chooser>,
        schedulers: Schedulers<'a>,
        focus: Option<Focus>,
        pins: &[Pin],
    ) -> Self {
        let lists_steps = matches!(focus, Some(Focus::Steps));
        let mut state = State::new(plan, chooser, schedulers, focus.filter(|_| !lists_steps));
        state.env.pins.lists_steps = lists_steps;
        pins.iter().for_each(|pin| state.env.pins.add(pin.clone(), 0));
        let driver = Driver::start(&mut state);
        let reports = Reports::start(&mut state);
        control_loop::start(&mut state);
        control_loop::schedule_resync(&mut state.env);
        state.env.facts.append(&mut state.env.pins.facts);
        let mut world = Self { state, driver, reports, invariants: Invariants::default() };
        world.check_event(0);
        world
    }

    pub fn next_time(&self) -> Option<Time> {
        self.state.env.engine.next_time()
    }

    /// Plays the next event and the reconciles that it lets begin.
    pub fn step(&mut self) {
        let state = &mut self.state;
        let Some(event) = state.env.engine.pop() else { return };
        state.env.stats.events += 1;
        let earlier_facts = state.env.facts.len();
        match event {
            Event::Driver(event) => self.driver.handle(event, state),
            Event::Report(event) => self.reports.handle(event, state),
            Event::Started { demand, target } => state.members.finish_starting(demand, target, &mut state.env),
            Event::Provisioned(target) => state.members.finish_provisioning(target, &mut state.env),
            Event::Resync => control_loop::resync(state),
            Event::HoldOver(verb) => {
                state.control_plane_faults.end_deviation(state.env.now());
                state.env.facts.push(Fact::Action { verb, subject: None, ended: true });
            }
            Event::Controller { index, epoch, task } => control_loop::run_task(state, index.into(), epoch, task),
        }
        calls::resume(state);
        control_loop::run_queues(state);
        control_loop::restart_pinned(state);
        self.reports.schedule(state);
        if state.schedulers.hosted.is_some() {
            control_loop::run_hosted_scheduler(state, self.driver.end(state.plan));
            // Its program may act at any time, so no round is skipped.
            state.polls.latest.clear();
        } else if !state.polls.is_empty() {
            let end = self.driver.end(state.plan);
            state.polls.skip_idle(event, end, &mut state.env, &mut state.processes, state.hub.records());
        }
        state.env.facts.append(&mut state.env.pins.facts);
        self.check_event(earlier_facts);
    }

    /// Nothing outside the world will change it before that time, so polls that would find nothing may be skipped.
    pub fn leave_alone_until(&mut self, horizon: Time) {
        self.state.polls.horizon = horizon;
    }

    /// Adds a pin, of whose steps `seen` are past.
    pub fn pin(&mut self, pin: Pin, seen: u32) {
        self.state.env.pins.add(pin, seen);
    }

    /// Goes on with a plan that differs only by more events, which come after all others and after now.
    pub fn continue_as(&mut self, plan: &'a Plan) {
        let known = std::mem::replace(&mut self.state.plan, plan).script.len();
        self.driver.add_events(known, &mut self.state);
    }

    /// The action and time of each pin that no step has matched.
    pub fn unused_pins(&self) -> impl Iterator<Item = (Verb, Time)> {
        self.state.env.pins.unused()
    }

    pub(super) fn check_event(&mut self, first_fact: usize) {
        self.check(|invariants, state| invariants.after_event(&state.env.facts[first_fact..], state));
    }

    /// Call it once the last event has been played. It adds a fact for each event that still waits.
    pub fn finish(&mut self) {
        self.state.env.facts.extend(self.driver.waits(&self.state).into_iter().map(Fact::EventWaits));
        self.check(Invariants::audit);
    }

    #[cfg(test)]
    pub(super) fn state_mut(&mut self) -> &mut State<'a> {
        &mut self.state
    }

    fn check(&mut self, check: impl FnOnce(&mut Invariants, &State<'_>) -> Checked) {
        if Invariants::ARE_ON
            && let Err(violation) = visits::uncounted(|| check(&mut self.invariants, &self.state))
        {
            panic!("an invariant of the simulator broke at {}: {violation}", self.state.env.now());
        }
    }

    pub fn truth(&self) -> Truth<'_> {
        let State { env, hub, members, control_plane_faults: faults, .. } = &self.state;
        Truth {
            now: env.now(),
            hub: hub.records(),
            members,
            fault_free_since: faults.fault_free_since(),
            injected_lag: faults.longest_lag(),
            is_scheduler_outside: self.state.schedulers.core.is_some() || self.state.schedulers.hosted.is_some(),
        }
    }

    /// Swaps the facts since the last call into `facts`, dropping what it held.
    pub fn take_facts(&mut self, facts: &mut Vec<Fact>) {
        facts.clear();
        std::mem::swap(facts, &mut self.state.env.facts);
    }

    pub fn stats(&self) -> Stats {
        self.state.env.stats
    }

    /// When the run ends, as far as can be told now.
    pub fn end(&self) -> Time {
        self.driver.end(self.state.plan)
    }

    /// Each event whose last wave has not begun: its action, how many waves have, and how many there are.
    pub fn unfinished_waves(&self) -> impl Iterator<Item = (Verb, usize, usize)> {
        self.driver.unfinished_waves(self.state.plan)
    }

    /// The targets that an upgrade is still draining.
    pub fn unfinished_upgrades(&self) -> impl Iterator<Item = &Name> {
        self.driver.upgrade_waits().filter_map(|wait| match wait.awaited {
            Awaited::Drain(target) => Some(self.state.hub.records().target_name(target)),
            _ => None,
        })
    }

    /// From here on every member reports all its copies at every beat, which must change nothing but the time taken.
    pub fn play_every_heartbeat(&mut self) {
        self.reports.play_every_heartbeat(&mut self.state);
    }
}
