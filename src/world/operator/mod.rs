//! Plays the scenario: joins, arrivals, events and their undoing.

mod chaos;
mod demands;
mod targets;
mod upgrades;
mod waves;

use self::chaos::Generator;
use self::demands::{EditId, Manifests};
use self::waves::Campaign;
use super::World;
use super::env::{AGENDA_RANK, Event, HoldId};
use crate::fleet::{Duration, Subject, TargetId, Time, Verb};
use crate::scenario::{Action, ControlPlaneFault, Plan, PlannedEvent, TargetAction};
use crate::trace::Fact;

/// Indexes into the plan. At one instant, they happen in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Join(u32),
    Arrive(u32),
    Event(u32),
    /// A generator, and which of its events it is.
    ChaosEvent(u32, u32),
}

struct Hold {
    verb: Verb,
    /// Empty for trouble in the control plane.
    targets: Vec<TargetId>,
    lasts: Duration,
    over: bool,
}

pub struct Operator {
    /// Latest first.
    agenda: Vec<(Time, Item)>,
    holds: Vec<Hold>,
    manifests: Manifests,
    generators: Vec<Generator>,
    campaigns: Vec<Campaign>,
    /// The last thing that waves and upgrades have done or are due to do.
    busy_until: Option<Time>,
}

impl Operator {
    pub fn new(plan: &Plan, seed: u64) -> Self {
        let generators: Vec<Generator> = plan.chaos.iter().map(|chaos| Generator::new(chaos, seed)).collect();
        let joins = plan.targets.iter().zip(0..).filter_map(|(target, index)| Some((target.joins?, Item::Join(index))));
        let arrivals = plan.demands.iter().zip(0..).map(|(demand, index)| (demand.arrives, Item::Arrive(index)));
        let events = plan.script.iter().zip(0..).map(|(event, index)| (event.at, Item::Event(index)));
        let mut agenda: Vec<(Time, Item)> = joins.chain(arrivals).chain(events).collect();
        for ((generator, chaos), index) in generators.iter().zip(&plan.chaos).zip(0..) {
            agenda.extend(
                generator.times(chaos).zip(0..).map(|(at, occurrence)| (at, Item::ChaosEvent(index, occurrence))),
            );
        }
        agenda.sort_unstable_by(|one, other| other.cmp(one));
        Self {
            agenda,
            holds: Vec::new(),
            manifests: Manifests::new(plan),
            generators,
            campaigns: Vec::new(),
            busy_until: None,
        }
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
            Item::Event(index) => match &plan.script[index as usize] {
                event @ PlannedEvent { waves: None, .. } => self.act_as_written(event, index),
                event => self.begin_waves(event, index),
            },
            Item::ChaosEvent(index, occurrence) => self.strike(index, occurrence),
        }
    }

    fn act_as_written(&mut self, event: &PlannedEvent, index: u32) {
        if !self.act(event, &self.subjects(&event.action), EditId::Written(index)) {
            self.env.facts.push(Fact::ActionMissed { verb: event.verb });
        }
    }

    /// Whom the action names now. Targets are in name order.
    fn subjects(&self, action: &Action) -> Vec<Subject> {
        match action {
            Action::OnTargets(targets, _) => self.resolve(targets).into_iter().map(Subject::Target).collect(),
            Action::OnDemands(demands, _) => demands.iter().copied().map(Subject::Demand).collect(),
            Action::OnControlPlane(_) => Vec::new(),
        }
    }

    /// Plays the event on these subjects, whomever it names itself. Returns whether any was there to act on.
    fn act(&mut self, event: &PlannedEvent, subjects: &[Subject], edit: EditId) -> bool {
        let (verb, mut hit) = (event.verb, false);
        let targets = || subjects.iter().filter_map(|subject| subject.target());
        match &event.action {
            Action::OnTargets(_, TargetAction::Upgrade) => {
                targets().for_each(|id| hit |= self.begin_upgrade(id, event.lasts))
            }
            Action::OnTargets(_, act) => {
                let hold = self.hold(event, targets().collect());
                targets().for_each(|target| hit |= self.act_on_target(verb, target, act, hold));
            }
            Action::OnDemands(_, act) => {
                subjects
                    .iter()
                    .filter_map(|it| it.demand())
                    .for_each(|id| hit |= self.act_on_demand(verb, id, act, edit));
            }
            Action::OnControlPlane(disturbance) => {
                hit = true;
                self.note(verb, None);
                let hold = self.hold(event, Vec::new());
                self.turbulence.begin(hold, *disturbance);
                if let ControlPlaneFault::Restart { .. } = disturbance {
                    self.stop_controllers();
                }
            }
        }
        hit
    }

    /// When the run ends, as far as can be told now.
    pub fn end(&self) -> Time {
        let extended = self.operator.busy_until.zip(self.plan.overtime).map(|(busy, overtime)| busy + overtime);
        self.plan.end.max(extended.unwrap_or_default().min(Time::ZERO + Duration::MAX))
    }

    fn keep_running_past(&mut self, at: Time) {
        self.operator.busy_until = self.operator.busy_until.max(Some(at));
    }

    fn note(&mut self, verb: Verb, subject: Option<Subject>) {
        self.env.facts.push(Fact::Action { verb, subject, ended: false });
    }

    /// Schedules the event's undoing, if it has one.
    fn hold(&mut self, event: &PlannedEvent, targets: Vec<TargetId>) -> Option<HoldId> {
        let lasts = event.lasts?;
        let hold = self.new_hold(event.verb, targets, lasts);
        self.schedule_undo(hold, self.env.now() + lasts);
        Some(hold)
    }

    fn new_hold(&mut self, verb: Verb, targets: Vec<TargetId>, lasts: Duration) -> HoldId {
        self.operator.holds.push(Hold { verb, targets, lasts, over: false });
        HoldId(self.operator.holds.len() as u32 - 1)
    }

    fn schedule_undo(&mut self, hold: HoldId, at: Time) {
        self.env.engine.schedule_ranked(at, (AGENDA_RANK + 1).saturating_add(hold.0), Event::Undo(hold));
    }

    pub(super) fn undo(&mut self, hold: HoldId) {
        let Some(Hold { verb, targets, over, .. }) = self.operator.holds.get_mut(hold.0 as usize) else { return };
        *over = true;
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
