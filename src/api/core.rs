//! The scheduler core, with no simulation around it.

use std::sync::Arc;

use super::{Assignment, Error, Scenario};
use crate::fleet::{
    Binding, BindingId, BindingState, BindingStatus, Change, Demand, Health, Heartbeat, Notes, Records, Target, Time,
};
use crate::protocol::external::Answer;
use crate::random::{Stream, SubjectKey};
use crate::scenario::Plan;
use crate::scheduler::Cycle;

/// A profile's scheduler alone, with no clock, no controllers and no faults.
pub struct Core {
    plan: Plan,
    view: Records,
}

impl Core {
    /// Its view is the scenario's fleet and what is `placed` on it, all healthy. Events play no part.
    pub fn new(scenario: &Scenario) -> Result<Self, Error> {
        let plan = scenario.plan()?;
        let mut view = Records::new(Arc::clone(&plan.catalog));
        let mut ids = (1..).map(BindingId);
        for planned in &plan.demands {
            let Demand { id: demand, policy, .. } = &planned.record;
            for ((target, count), id) in planned.placed.iter().zip(&mut ids) {
                let status = BindingStatus { applied: count, running: count, ran: count, ..BindingStatus::default() };
                let mut new = Binding {
                    id,
                    demand: *demand,
                    target,
                    state: BindingState::Bound,
                    replicas: Some(count),
                    status,
                    ..Binding::default()
                };
                new.memo = plan.profile.initial_binding(new, policy, planned.placed_under).memo;
                view.apply(&Change::Binding { old: None, new, gone: false });
            }
        }
        for planned in plan.targets.iter().filter(|target| target.joins == Some(Time::ZERO)) {
            let mut target = Target {
                health: Health::Ready,
                heartbeat: Heartbeat::Beating { since: Time::LONG_AGO },
                ..planned.record.clone()
            };
            target.report.used = view.assigned(target.id).clone();
            view.apply(&Change::Target { old: None, new: Arc::new(target), gone: false });
        }
        Ok(Self { plan, view })
    }

    /// One decision about the demand of that name. It is not stored, so it does not change the next.
    pub fn decide(&self, demand: &str) -> Result<Assignment, Error> {
        let mut records = self.plan.demands.iter().map(|planned| &planned.record);
        let record = records.find(|record| **self.view.demand_name(record.id) == *demand);
        let record = record.ok_or_else(|| Error(format!("no workload, workspace or request is named `{demand}`")))?;
        let random = &mut Stream::new(self.plan.seed, "core").open(SubjectKey::of(demand), 0);
        let cycle =
            &mut Cycle { view: &self.view, demand: record, now: Time::ZERO, random, notes: &mut Notes::default() };
        Ok(Assignment(Answer::of(self.plan.profile.scheduler().decide(cycle), &self.view, record)))
    }
}
