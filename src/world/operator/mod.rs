//! Plays the scenario: joins, arrivals, events and their undoing.

mod demands;
mod targets;

use self::demands::Manifests;
use super::World;
use super::env::{AGENDA_RANK, Event, HoldId};
use crate::fleet::{Subject, TargetId, Time, Verb};
use crate::scenario::{Action, Disturbance, Plan, Scripted};
use crate::trace::Fact;

/// Indexes into the plan. At one instant, they happen in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Join(u32),
    Arrive(u32),
    Event(u32),
}

struct Hold {
    verb: Verb,
    /// Empty for trouble in the control plane.
    targets: Vec<TargetId>,
}

pub struct Operator {
    /// Latest first.
    agenda: Vec<(Time, Item)>,
    holds: Vec<Hold>,
    manifests: Manifests,
}

impl Operator {
    pub fn new(plan: &Plan) -> Self {
        let joins = plan.targets.iter().zip(0..).map(|(target, index)| (target.joins, Item::Join(index)));
        let arrivals = plan.demands.iter().zip(0..).map(|(demand, index)| (demand.arrives, Item::Arrive(index)));
        let events = plan.script.iter().zip(0..).map(|(event, index)| (event.at, Item::Event(index)));
        let mut agenda: Vec<(Time, Item)> = joins.chain(arrivals).chain(events).collect();
        agenda.sort_unstable_by(|one, other| other.cmp(one));
        Self { agenda, holds: Vec::new(), manifests: Manifests::new(plan) }
    }
}

impl World<'_> {
    /// Plays time 0 before any controller runs, because the state at that time has always been so.
    pub(super) fn play_the_past(&mut self) {
        let plan = self.plan;
        plan.targets.iter().for_each(|target| self.holds.declare(&target.record));
        for last in [Item::Arrive(u32::MAX), Item::Event(u32::MAX)] {
            while let Some((_, item)) = self.operator.agenda.pop_if(|next| *next <= (Time::ZERO, last)) {
                self.play(item);
            }
            plan.targets.iter().for_each(|target| self.report_as_ever(target.record.id));
        }
        self.members.restless.clear();
        self.schedule_agenda();
    }

    pub(super) fn play_agenda(&mut self) {
        if let Some((_, item)) = self.operator.agenda.pop() {
            self.play(item);
        }
        self.schedule_agenda();
    }

    fn schedule_agenda(&mut self) {
        if let Some((at, _)) = self.operator.agenda.last() {
            self.env.engine.schedule_ranked(*at, AGENDA_RANK, Event::Agenda);
        }
    }

    fn play(&mut self, item: Item) {
        let plan = self.plan;
        match item {
            Item::Join(index) => self.join(&plan.targets[index as usize].record),
            Item::Arrive(index) => self.arrive(&plan.demands[index as usize]),
            Item::Event(index) => self.act(&plan.script[index as usize], index),
        }
    }

    fn act(&mut self, event: &Scripted, index: u32) {
        let verb = event.verb;
        let mut hit = false;
        match &event.action {
            Action::OnTargets(targets, act) => {
                let targets = self.resolve(targets);
                let hold = self.hold(event, targets.clone());
                targets.into_iter().for_each(|target| hit |= self.act_on_target(verb, target, act, hold));
            }
            Action::OnDemands(demands, act) => {
                demands.iter().for_each(|id| hit |= self.act_on_demand(verb, *id, act, index))
            }
            Action::Disturb(disturbance) => {
                hit = true;
                self.note(verb, None);
                let hold = self.hold(event, Vec::new());
                self.turbulence.begin(hold, *disturbance);
                if let Disturbance::Restart { .. } = disturbance {
                    self.stop_controllers();
                }
            }
        }
        if !hit {
            self.env.facts.push(Fact::Missed { verb });
        }
    }

    fn note(&mut self, verb: Verb, subject: Option<Subject>) {
        self.env.facts.push(Fact::Action { verb, subject, ended: false });
    }

    /// Schedules the event's undoing, if it has one.
    fn hold(&mut self, event: &Scripted, targets: Vec<TargetId>) -> Option<HoldId> {
        let hold = HoldId(self.operator.holds.len() as u32);
        self.schedule_undo(hold, self.env.now() + event.lasts?);
        self.operator.holds.push(Hold { verb: event.verb, targets });
        Some(hold)
    }

    fn schedule_undo(&mut self, hold: HoldId, at: Time) {
        self.env.engine.schedule_ranked(at, (AGENDA_RANK + 1).saturating_add(hold.0), Event::Undo(hold));
    }

    pub(super) fn undo(&mut self, hold: HoldId) {
        let Some(Hold { verb, targets }) = self.operator.holds.get_mut(hold.0 as usize) else { return };
        let (verb, targets) = (*verb, std::mem::take(targets));
        for target in targets {
            if self.holds.release(target, hold) {
                self.env.facts.push(Fact::Action { verb, subject: Some(Subject::Target(target)), ended: true });
                self.enforce_holds(target);
            }
        }
        if matches!(verb, Verb::Restart | Verb::Lag | Verb::ApiErrors) {
            match self.turbulence.end(hold, self.env.now()) {
                Some(backlog) => self.schedule_undo(hold, self.env.now() + backlog),
                None => self.env.facts.push(Fact::Action { verb, subject: None, ended: true }),
            }
            self.start_controllers();
        }
    }
}
