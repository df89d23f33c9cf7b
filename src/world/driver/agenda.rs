//! What the scenario does, and when.

use super::chaos::{self, Generators};
use super::faults::Faults;
use super::waves::WaveEvents;
use super::{actions, demands, targets, upgrades};
use crate::fleet::{Duration, Time, Verb};
use crate::scenario::{Plan, PlannedEvent};
use crate::trace::EventWait;
use crate::world::env::{AGENDA_RANK, DriverEvent, Event};
use crate::world::reports;
use crate::world::state::State;

/// Indexes into the plan. At one instant, they happen in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Join(u32),
    Arrive(u32),
    Event(u32),
    /// A generator, and which of its events it is.
    Chaos(u32, u32),
}

#[derive(Clone)]
pub struct Driver {
    /// Latest first.
    agenda: Vec<(Time, Item)>,
    faults: Faults,
    generators: Generators,
    waves: WaveEvents,
}

impl Driver {
    /// Plays time 0 before any controller runs, because the state at that time has always been so.
    pub fn start(state: &mut State<'_>) -> Self {
        let plan = state.plan;
        let joins = plan.targets.iter().zip(0..).filter_map(|(target, index)| Some((target.joins?, Item::Join(index))));
        let arrivals = plan.demands.iter().zip(0..).map(|(demand, index)| (demand.arrives, Item::Arrive(index)));
        let events = plan.script.iter().zip(0..).map(|(event, index)| (event.at, Item::Event(index)));
        let mut agenda: Vec<(Time, Item)> = joins.chain(arrivals).chain(events).collect();
        for (generator, index) in plan.chaos.iter().zip(0..) {
            let times = chaos::times(generator, index, &mut state.env.choices);
            agenda.extend(times.zip(0..).map(|(at, occurrence)| (at, Item::Chaos(index, occurrence))));
        }
        agenda.sort_unstable_by(|one, other| other.cmp(one));
        let mut driver =
            Self { agenda, faults: Faults::default(), generators: Generators::new(plan), waves: WaveEvents::default() };

        plan.targets.iter().for_each(|target| state.target_faults.declare(&target.record));
        for last in [Item::Arrive(u32::MAX), Item::Event(u32::MAX)] {
            while let Some((_, item)) = driver.agenda.pop_if(|next| *next <= (Time::ZERO, last)) {
                driver.play(item, state);
            }
            plan.targets.iter().for_each(|target| reports::report_initial_state(target.record.id, state));
        }
        state.members.changed.clear();
        driver.schedule_next(state);
        driver
    }

    /// Those of the script from that position on. All earlier ones have been played.
    pub fn add_events(&mut self, first: usize, state: &mut State<'_>) {
        let events = state.plan.script.iter().enumerate().skip(first).rev();
        self.agenda.extend(events.map(|(index, event)| (event.at, Item::Event(index as u32))));
        self.schedule_next(state);
    }

    pub fn handle(&mut self, event: DriverEvent, state: &mut State<'_>) {
        match event {
            DriverEvent::Agenda => {
                if let Some((_, item)) = self.agenda.pop() {
                    self.play(item, state);
                }
                self.schedule_next(state);
            }
            DriverEvent::Undo(fault) => self.faults.undo(fault, state),
            DriverEvent::Wave(index) => self.waves.try_next(index, &mut self.faults, state),
            DriverEvent::Upgrade(fault) => upgrades::check(fault, &mut self.faults, state),
        }
    }

    /// Waves and upgrades can put it off.
    pub fn end(&self, plan: &Plan) -> Time {
        let extended =
            self.faults.busy_until().zip(plan.end_after_waves).map(|(busy, end_after_waves)| busy + end_after_waves);
        plan.end.max(extended.unwrap_or_default().min(Time::ZERO + Duration::MAX))
    }

    pub fn unfinished_waves(&self, plan: &Plan) -> impl Iterator<Item = (Verb, usize, usize)> {
        self.waves.unfinished(plan)
    }

    pub fn upgrade_waits(&self) -> impl Iterator<Item = EventWait> {
        self.faults.between(&(0..self.faults.count())).iter().filter_map(upgrades::wait)
    }

    /// Each wave and upgrade that cannot go on yet. A wave that waits for an upgrade stands for that too.
    pub fn waits(&self, state: &State<'_>) -> Vec<EventWait> {
        let mut waits = self.waves.waits(&self.faults, state);
        for wait in self.upgrade_waits() {
            if waits.iter().all(|other| other.awaited != wait.awaited) {
                waits.push(wait);
            }
        }
        waits
    }

    fn schedule_next(&self, state: &mut State<'_>) {
        if let Some((at, _)) = self.agenda.last() {
            state.env.engine.schedule_ranked(*at, AGENDA_RANK, Event::Driver(DriverEvent::Agenda));
        }
    }

    fn play(&mut self, item: Item, state: &mut State<'_>) {
        let plan = state.plan;
        match item {
            Item::Join(index) => targets::join(&plan.targets[index as usize].record, state),
            Item::Arrive(index) => demands::arrive(&plan.demands[index as usize], state),
            Item::Event(index) => match &plan.script[index as usize] {
                event @ PlannedEvent { waves: None, .. } => {
                    actions::play_written(index, &actions::subjects(&event.action, state), &mut self.faults, state)
                }
                _ => self.waves.begin(index, &mut self.faults, state),
            },
            Item::Chaos(index, occurrence) => self.generators.play(index, occurrence, &mut self.faults, state),
        }
    }
}
