//! The controller around the scheduler core: it asks for decisions, stores them, and tends the finalizers.

use std::sync::Arc;

use super::{Job, Next, Pass, Reconciler, Wakes};
use crate::fleet::{
    Binding, Change, Demand, DemandId, Finalizer, Finalizers, Origin, Records, Subject, Target, TargetId, Time,
};
use crate::scheduler::{BindingSafeguards, Cycle, Edit, Notice, Place, Scheduler};
use crate::trace::Fact;
use crate::world::hub::{Op, Write};

pub struct Scheduling {
    scheduler: Box<dyn Scheduler>,
    safeguards: BindingSafeguards,
    woken: Vec<DemandId>,
}

impl Scheduling {
    pub fn new(scheduler: Box<dyn Scheduler>, safeguards: BindingSafeguards) -> Self {
        Self { scheduler, safeguards, woken: Vec::new() }
    }

    fn ask_whom_to_wake(&mut self, view: &Records, notice: Notice<'_>, wakes: &mut Wakes) {
        self.scheduler.wake(view, notice, &mut self.woken);
        self.woken.sort_unstable();
        wakes.extend(self.woken.drain(..).map(|id| (Subject::Demand(id), Next::Now)));
    }

    fn cycle(&mut self, demand: &Demand, pass: &mut Pass<'_>) -> Job {
        let (view, now) = (pass.view, pass.now);
        let decision = self.scheduler.decide(&mut Cycle { view, demand, now, random: pass.random });
        pass.facts.push(Fact::Decided { demand: demand.id, outcome: decision.outcome, edits: decision.edits.len() });
        let reservations = decision.edits.iter().filter_map(|edit| match edit {
            Edit::Bind { place: Place::Known(target), replicas } => Some((*target, (*replicas)?)),
            Edit::Resize { binding, replicas } => Some((binding.target, (*replicas)? - binding.room_held())),
            _ => None,
        });
        let reservations = reservations.filter(|(_, replicas)| *replicas > 0).collect();

        let held =
            view.bindings(demand.id).iter().filter(|it| it.is_deleting() && it.finalizers.has(Finalizer::Scheduler));
        let mut ops: Vec<Op> = held.map(|binding| Op::PutBinding(binding.released_by(Finalizer::Scheduler))).collect();
        ops.extend(decision.edits.into_iter().filter_map(|edit| self.op(view, demand, edit, now)));
        ops.extend(decision.memo.map(|memo| Op::PutDemand(Box::new(Demand { memo, ..demand.clone() }))));
        let write = Write { ops, guard: Some((demand.id, view.stamp(demand.id))) };
        Job { reservations, ..Job::writing(write, decision.look_again.map_or(Next::Done, Next::At)) }
    }

    fn clean_up(&mut self, demand: &Demand, pass: &Pass<'_>) -> Job {
        let (view, now) = (pass.view, pass.now);
        let delete = |binding: &Binding| match binding.deleted(now, false) {
            deleted if self.safeguards.cleanup => deleted.released_by(Finalizer::Scheduler),
            deleted => deleted,
        };
        let mut ops: Vec<Op> = view.bindings(demand.id).iter().map(delete).map(Op::PutBinding).collect();
        ops.extend(
            self.scheduler.release(view, demand).into_iter().filter_map(|edit| self.op(view, demand, edit, now)),
        );
        let finalizers = demand.finalizers.without(Finalizer::Scheduler);
        ops.push(Op::PutDemand(Box::new(Demand { finalizers, ..demand.clone() })));
        Job::writing(Write { ops, guard: Some((demand.id, view.stamp(demand.id))) }, Next::Done)
    }

    fn op(&self, view: &Records, demand: &Demand, edit: Edit, now: Time) -> Option<Op> {
        let cluster = |id: TargetId| view.target(id).map(|target| Target::clone(target));
        Some(match edit {
            Edit::Bind { place, replicas } => {
                let finalizers = if self.safeguards.finalizer {
                    Finalizers::NONE.with(Finalizer::Scheduler)
                } else {
                    Finalizers::NONE
                };
                let binding = Binding {
                    demand: demand.id,
                    owner: demand.incarnation,
                    replicas,
                    finalizers,
                    ..Binding::default()
                };
                match place {
                    Place::Known(target) => Op::CreateBinding(Binding { target, ..binding }, None),
                    Place::New(name) => Op::CreateBinding(binding, Some(name)),
                }
            }
            Edit::Resize { binding, replicas } => Op::PutBinding(Binding { replicas, ..binding }),
            // The finalizer is there to make the scheduler notice, and its own deletions are no news to it.
            Edit::Unbind { binding } => Op::PutBinding(binding.deleted(now, false).released_by(Finalizer::Scheduler)),
            Edit::MakeCluster { name, spec, claims } => {
                let (origin, spec) = (Origin::OnDemand, Arc::new(spec));
                Op::CreateTarget(Box::new(Target { name, origin, spec, claims, ..Target::default() }))
            }
            Edit::SetClaims { target, claims } => Op::PutTarget(Box::new(Target { claims, ..cluster(target)? })),
            Edit::DeleteCluster { target } => {
                let cluster = cluster(target)?;
                let deleted_at = cluster.deleted_at.or(Some(now));
                Op::PutTarget(Box::new(Target { claims: Vec::new(), deleted_at, ..cluster }))
            }
        })
    }
}

impl Reconciler for Scheduling {
    fn notice(&mut self, view: &Records, change: &Change, wakes: &mut Wakes) {
        match change {
            Change::Demand { new, gone: false, .. } if new.is_deleting() => wakes.push((change.subject(), Next::Now)),
            Change::Binding { old: Some(old), new, .. }
                if self.safeguards.watcher
                    && (new.is_deleting() && !old.is_deleting())
                    && new.finalizers.has(Finalizer::Scheduler) =>
            {
                wakes.push((change.subject(), Next::Now));
            }
            _ => {}
        }
        self.ask_whom_to_wake(view, Notice::Change(change), wakes);
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let Subject::Demand(id) = key else { return Job::default() };
        match pass.view.demand(id) {
            None => Job::default(),
            Some(demand) if demand.is_deleting() => self.clean_up(demand, pass),
            Some(demand) => self.cycle(demand, pass),
        }
    }

    fn room_returned(&mut self, view: &Records, target: TargetId, wakes: &mut Wakes) {
        self.ask_whom_to_wake(view, Notice::RoomReturned(target), wakes);
    }
}
