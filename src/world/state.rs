//! The three layers together, and what follows in them from a write to the hub.

use std::collections::{BTreeMap, BTreeSet};

use super::chooser::Chooser;
use super::control_plane_faults::ControlPlaneFaults;
use super::env::{Env, Focus};
use super::hub::Hub;
use super::manifests::Manifests;
use super::members::Members;
use super::polls::Polls;
use super::process::{Process, Written};
use super::target_faults::TargetFaults;
use crate::fleet::{Actor, Change, Demand, DemandId, Origin, TargetId};
use crate::runtime::CallKey;
use crate::scenario::Plan;
use crate::scheduler::{HostedFactory, SchedulerFactory};
use crate::trace::Fact;

/// What makes the scheduler, at the start of a run and after each restart.
#[derive(Clone, Copy)]
pub struct Schedulers<'a> {
    /// Absent: the profile's own.
    pub core: Option<SchedulerFactory<'a>>,
    /// It takes over the kinds of demand that it handles.
    pub hosted: Option<HostedFactory<'a>>,
}

#[derive(Clone)]
pub struct State<'a> {
    pub plan: &'a Plan,
    pub schedulers: Schedulers<'a>,
    pub env: Env,
    pub members: Members,
    pub hub: Hub,
    pub processes: Vec<Process>,
    pub polls: Polls,
    pub manifests: Manifests,
    pub target_faults: TargetFaults,
    pub control_plane_faults: ControlPlaneFaults,
    /// By member, each with the position of its controller.
    pub hanging_calls: BTreeMap<TargetId, BTreeSet<(usize, CallKey)>>,
}

impl<'a> State<'a> {
    /// With no member, no record and no controller running.
    pub fn new(plan: &'a Plan, chooser: Box<dyn Chooser>, schedulers: Schedulers<'a>, focus: Option<Focus>) -> Self {
        Self {
            plan,
            schedulers,
            env: Env::new(plan, chooser, focus),
            members: Members::new(&plan.catalog),
            hub: Hub::new(&plan.catalog),
            processes: plan
                .control_plane
                .controllers()
                .zip(0..)
                .map(|(name, index)| Process::new(name, index))
                .collect(),
            polls: Polls::default(),
            manifests: Manifests::new(plan),
            target_faults: TargetFaults::default(),
            control_plane_faults: ControlPlaneFaults::default(),
            hanging_calls: BTreeMap::new(),
        }
    }

    /// Tells the trace, the controllers and the members of the hub's latest writes.
    pub fn publish(&mut self, by: Actor) {
        self.publish_write(by, true);
    }

    /// `is_answered` is whether the author has been told that its write is stored.
    pub fn publish_write(&mut self, by: Actor, is_answered: bool) {
        let mut changes = self.hub.take_changes();
        for change in &changes {
            self.env.facts.push(Fact::Write { by, change: Change::clone(change) });
            if let Change::Target { old: None, new, .. } = &**change {
                self.env.choices.add_target(new.id, &new.name);
            }
            for process in &mut self.processes {
                process.notify(
                    Written { by, change, first: &changes[0], is_answered },
                    self.hub.records(),
                    &mut self.control_plane_faults,
                    &mut self.env,
                );
            }
        }
        for change in changes.drain(..) {
            self.follow(by, &change);
        }
        self.hub.recycle(changes);
    }

    /// Does what the creation or removal of a record means outside the hub.
    fn follow(&mut self, by: Actor, change: &Change) {
        match change {
            Change::Target { old: None, new, .. } if new.origin == Origin::OnDemand => {
                self.target_faults.record_made(new);
                self.members.report_everything(new.id, self.hub.records().demands_on(new.id));
            }
            Change::Target { new, gone: true, .. } if new.spec.leaving => {
                self.members.leave(new.id, &mut self.env);
            }
            Change::Target { new, gone: true, .. } if new.is_terminating() || new.origin == Origin::Declared => {
                self.destroy_member(new.id);
            }
            Change::Target { old: Some(old), new, .. }
                if matches!(by, Actor::Controller(_)) && old.spec != new.spec =>
            {
                self.target_faults.record_rewritten(old, new);
            }
            Change::Demand { new, gone: true, .. } if self.manifests.is_waiting(new.id) => {
                self.create_demand(new.id);
            }
            Change::Binding { new, gone: true, .. } => self.members.report_copy(new.demand, new.target),
            _ => {}
        }
    }

    pub fn destroy_member(&mut self, target: TargetId) {
        self.members.destroy(target, &mut self.env);
        self.target_faults.forget(target);
    }

    /// Creates it from its manifest, now or once its old record is gone. Returns false if it is there and stays.
    pub fn create_demand(&mut self, id: DemandId) -> bool {
        if let Some(record) = self.hub.records().demand(id) {
            self.manifests.set_waiting(id, record.is_deleting());
            return record.is_deleting();
        }
        let Some(planned) = self.plan.demands.get(usize::from(id)) else { return false };
        let record = self.manifests.create(&planned.record);
        let annotation = self.plan.profile.first_annotation(&record, self.env.since());
        self.hub.put_demand(Demand { annotation, ..record });
        self.publish(Actor::Driver);
        true
    }

    pub fn is_yet_to_join(&self, id: TargetId) -> bool {
        self.plan.targets.get(usize::from(id)).is_some_and(|target| target.joins > Some(self.env.now()))
    }
}
