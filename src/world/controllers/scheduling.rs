//! The controller around the scheduler core: it asks for decisions, stores them, and tends the finalizers.

use std::sync::Arc;

use super::{Job, Next, Pass, Reconciler, Wakes};
use crate::fleet::{
    Binding, Change, Demand, DemandId, Finalizer, Finalizers, Notes, Origin, Records, Replicas, Subject, Target,
    TargetId, Time,
};
use crate::scheduler::rules::{Commit, DemandRules, Drain};
use crate::scheduler::{Again, Cycle, Edit, Place, Rules, Scheduler, WakeEvent};
use crate::trace::Fact;
use crate::world::hub::{Op, Write};

pub struct Scheduling {
    scheduler: Box<dyn Scheduler>,
    rules: Arc<Rules>,
    woken: Vec<DemandId>,
}

fn reservation(edit: &Edit) -> Option<(TargetId, Replicas)> {
    let (target, replicas) = match edit {
        Edit::Bind { place: Place::Known(target), replicas, .. } => (*target, (*replicas)?),
        Edit::Resize { binding, replicas } => (binding.target, (*replicas)? - binding.room_held()),
        _ => return None,
    };
    (replicas > 0).then_some((target, replicas))
}

impl Scheduling {
    pub fn new(scheduler: Box<dyn Scheduler>, rules: Arc<Rules>) -> Self {
        Self { scheduler, rules, woken: Vec::new() }
    }

    fn rules_of(&self, view: &Records, demand: DemandId) -> &DemandRules {
        self.rules.of(view.catalog().demands[demand].kind)
    }

    fn ask_whom_to_wake(&mut self, view: &Records, notice: WakeEvent<'_>, now: Time, wakes: &mut Wakes) {
        self.scheduler.wake(view, notice, now, &mut self.woken);
        self.woken.sort_unstable();
        wakes.extend(self.woken.drain(..).map(|id| (Subject::Demand(id), Next::Now)));
    }

    fn cycle(&mut self, demand: &Demand, pass: &mut Pass<'_>) -> Job {
        let (view, now, mut notes) = (pass.view, pass.now, Notes::new(pass.with_notes));
        let decision = self.scheduler.decide(&mut Cycle { view, demand, now, random: pass.random, notes: &mut notes });
        pass.facts.push(Fact::Decided {
            demand: demand.id,
            outcome: decision.outcome,
            edits: decision.edits.len(),
            notes,
        });
        let reservations = decision.edits.iter().filter_map(reservation).collect();
        let held =
            view.bindings(demand.id).iter().filter(|it| it.is_deleting() && it.finalizers.has(Finalizer::Scheduler));
        let mut ops: Vec<Op> = held.map(|binding| Op::PutBinding(binding.released_by(Finalizer::Scheduler))).collect();
        ops.extend(decision.edits.into_iter().filter_map(|edit| self.op(view, demand, edit, now)));
        ops.extend(decision.memo.map(|memo| Op::PutDemand(Box::new(Demand { memo, ..demand.clone() }))));
        let next = match decision.again {
            Again::Never => Next::Done,
            Again::Now => Next::Now,
            Again::At(at) => Next::At(at),
            Again::AfterBackoff => Next::AfterBackoff,
        };
        Job { reservations, ..self.store(view, demand, ops, next) }
    }

    fn store(&self, view: &Records, demand: &Demand, ops: Vec<Op>, next: Next) -> Job {
        match self.rules.of(demand.kind()).commit {
            Commit::OneWrite => {
                Job::writing(Write { ops, guard: Some((demand.id, view.placement_version(demand.id))) }, next)
            }
            Commit::WritePerEdit => Job::one_by_one(ops, next),
        }
    }

    fn clean_up(&mut self, demand: &Demand, pass: &Pass<'_>) -> Job {
        let (view, now, bindings) = (pass.view, pass.now, pass.view.bindings(demand.id));
        let delete = |binding: &Binding| match binding.deleted_with_owner(now) {
            deleted if self.rules.bindings.cleanup => deleted.released_by(Finalizer::Scheduler),
            deleted => deleted,
        };
        let mut ops: Vec<Op> = bindings.iter().map(delete).map(Op::PutBinding).collect();
        let edits = self.scheduler.release(view, demand);
        ops.extend(edits.into_iter().filter_map(|edit| self.op(view, demand, edit, now)));
        if bindings.is_empty() || !self.rules.of(demand.kind()).owner_waits {
            let finalizers = demand.finalizers.without(Finalizer::Scheduler);
            ops.push(Op::PutDemand(Box::new(Demand { finalizers, ..demand.clone() })));
        }
        self.store(view, demand, ops, Next::Done)
    }

    /// Whether dropping the binding is how the scheduler carries out somebody's eviction or drain.
    fn is_evicting(&self, view: &Records, demand: &Demand, binding: &Binding, now: Time) -> bool {
        let draining = view.target(binding.target).is_some_and(|target| target.spec.draining);
        demand.is_barred(binding.target, now) || (draining && self.rules.of(demand.kind()).drain == Drain::ByMark)
    }

    fn op(&self, view: &Records, demand: &Demand, edit: Edit, now: Time) -> Option<Op> {
        let cluster = |id: TargetId| view.target(id).map(|target| Target::clone(target));
        let evicting = |binding: &Binding| self.is_evicting(view, demand, binding, now);
        Some(match edit {
            Edit::Bind { place, replicas, basis } => {
                let finalizers = if self.rules.bindings.finalizer {
                    Finalizers::NONE.with(Finalizer::Scheduler)
                } else {
                    Finalizers::NONE
                };
                let (demand, owner) = (demand.id, demand.incarnation);
                let binding = Binding { demand, owner, replicas, basis, finalizers, ..Binding::default() };
                match place {
                    Place::Known(target) => Op::CreateBinding(Binding { target, ..binding }, None),
                    Place::New(name) => Op::CreateBinding(binding, Some(name)),
                }
            }
            Edit::Resize { binding, replicas } => Op::PutBinding(Binding { replicas, ..binding }),
            Edit::Renew { binding, basis } => Op::PutBinding(Binding { basis, ..binding.rescheduled() }),
            // The finalizer is there to make the scheduler notice, and its own deletions are no news to it.
            Edit::Unbind { binding } => {
                Op::PutBinding(binding.deleted(now, evicting(&binding)).released_by(Finalizer::Scheduler))
            }
            Edit::Unschedule { binding } => Op::PutBinding(binding.unscheduled(now, evicting(&binding))),
            Edit::Acknowledge { binding } => Op::PutBinding(binding.acknowledged()),
            Edit::MakeCluster { name, spec, claims } => {
                let (origin, spec) = (Origin::OnDemand, Arc::new(spec));
                Op::CreateTarget(Box::new(Target { name, origin, spec, claims, ..Target::default() }))
            }
            Edit::SetClaims { target, claims } => Op::PutTarget(Box::new(Target { claims, ..cluster(target)? })),
            Edit::Adopt { target, spec, claims } => {
                Op::PutTarget(Box::new(Target { spec: Arc::new(spec), claims, ..cluster(target)? }))
            }
            Edit::DeleteCluster { target } => {
                let cluster = cluster(target)?;
                let deleted_at = cluster.deleted_at.or(Some(now));
                Op::PutTarget(Box::new(Target { claims: Vec::new(), deleted_at, ..cluster }))
            }
        })
    }

    /// The demand that a deletion leaves this controller work for, whichever scheduler it runs.
    fn woken_by_deletion(&self, view: &Records, change: &Change) -> Option<DemandId> {
        match change {
            Change::Demand { new, gone: false, .. } => new.is_deleting().then_some(new.id),
            Change::Binding { new, gone: true, .. } => {
                let awaited = view.demand(new.demand).is_some_and(|demand| demand.is_deleting());
                (awaited && self.rules_of(view, new.demand).owner_waits).then_some(new.demand)
            }
            Change::Binding { old: Some(old), new, .. } => {
                let begins = new.is_deleting() && !old.is_deleting() && new.finalizers.has(Finalizer::Scheduler);
                (begins && self.rules.bindings.watcher).then_some(new.demand)
            }
            _ => None,
        }
    }
}

impl Reconciler for Scheduling {
    fn notice(&mut self, view: &Records, change: &Change, now: Time, wakes: &mut Wakes) {
        if let Some(id) = self.woken_by_deletion(view, change) {
            let paced = self.rules_of(view, id).queue.paced_deletions;
            wakes.push((Subject::Demand(id), if paced { Next::AfterBackoff } else { Next::Now }));
        }
        self.ask_whom_to_wake(view, WakeEvent::Change(change), now, wakes);
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let Subject::Demand(id) = key else { return Job::default() };
        match pass.view.demand(id) {
            None => Job::default(),
            Some(demand) if demand.is_deleting() => self.clean_up(demand, pass),
            Some(demand) => self.cycle(demand, pass),
        }
    }

    fn room_returned(&mut self, view: &Records, target: TargetId, now: Time, wakes: &mut Wakes) {
        self.ask_whom_to_wake(view, WakeEvent::RoomReturned(target), now, wakes);
    }
}
