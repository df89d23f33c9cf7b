//! The controller around the scheduler core: it asks for decisions, stores them, and manages the finalizers.

use std::sync::Arc;

use super::own_writes::OwnWrites;
use super::reservations::Reservations;

use crate::fleet::{
    Binding, Change, Claims, Demand, DemandId, Finalizer, Finalizers, Notes, Origin, PerKind, Records, Reserved,
    Subject, Target, TargetId, Time,
};
use crate::runtime::{Controller, EventContext, Job, Occasion, Op, ReconcileContext, Requeue, Write};
use crate::scheduler::{BindTarget, Cycle, Decision, Edit, Recheck, Scheduler, WakeEvent};
use crate::trace::{Fact, Failure};

pub trait SchedulingRules {
    /// The demand's priority, in a queue that has priorities.
    fn priority(&self, _demand: &Demand) -> Option<i32> {
        None
    }

    /// When to reconcile a demand after its deletion, or that of one of its bindings, begins.
    fn after_deletion(&self) -> Requeue {
        Requeue::Now
    }

    /// Turns a decision's ops into writes. Here they are one, which fails if the demand or any of its bindings has changed.
    fn store(&self, view: &Records, demand: &Demand, ops: Vec<Op>, requeue: Requeue) -> Job {
        Job::writing(Write { ops, precondition: Some((demand.id, view.placement_version(demand.id))) }, requeue)
    }

    /// Whether it allows for a cache that does not show its last decision yet. That decision's room then stays reserved,
    /// and the next is checked against the hub.
    fn awaits_own_writes(&self) -> bool {
        false
    }

    /// Whether a deleted demand stays on the hub until its bindings are gone.
    fn deletes_in_foreground(&self) -> bool {
        false
    }

    /// Whether a drain makes no evictions, so that dropping a binding from a draining target counts as one.
    fn carries_out_drains(&self) -> bool {
        false
    }
}

/// These apply whichever scheduler makes the decisions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingSafeguards {
    /// New bindings carry the scheduler's finalizer, which a cycle removes from deleting ones.
    pub finalizer: bool,
    /// A binding that starts deleting with that finalizer wakes its demand.
    pub watcher: bool,
    /// Deleting a demand removes that finalizer from its bindings.
    pub cleanup: bool,
}

impl BindingSafeguards {
    /// What a new binding has.
    pub fn finalizers(self) -> Finalizers {
        if self.finalizer { Finalizers::NONE.with(Finalizer::Scheduler) } else { Finalizers::NONE }
    }
}

#[derive(Clone)]
pub struct SchedulingController {
    scheduler: Box<dyn Scheduler>,
    rules: PerKind<Arc<dyn SchedulingRules>>,
    bindings: BindingSafeguards,
    reservations: Reservations,
    own_writes: OwnWrites,
    /// Kept between events to spare its allocation.
    woken: Vec<DemandId>,
}

/// Whether an observer should hear of the change even if it wakes nobody.
fn is_notable(change: &Change) -> bool {
    match change {
        Change::Target { old, new, gone } => {
            *gone
                || old
                    .as_ref()
                    .is_none_or(|old| old.filters_differently(new) || old.report.capacity != new.report.capacity)
        }
        Change::Demand { old, new, .. } => old.as_ref().is_none_or(|old| old.generation != new.generation),
        Change::Binding { old, new, .. } => old.is_some_and(|old| old.is_live()) && new.is_evicted(),
    }
}

impl SchedulingController {
    pub fn new(
        scheduler: Box<dyn Scheduler>,
        rules: PerKind<Arc<dyn SchedulingRules>>,
        bindings: BindingSafeguards,
    ) -> Self {
        let (reservations, own_writes, woken) = Default::default();
        Self { scheduler, rules, bindings, reservations, own_writes, woken }
    }

    fn ask_whom_to_wake(&mut self, event: WakeEvent<'_>, context: &mut EventContext<'_>) {
        self.scheduler.wake(context.view, event, context.now, &mut self.woken);
        self.woken.sort_unstable();
        context.enqueue_all(self.woken.drain(..).map(Subject::Demand));
    }

    fn cycle(&mut self, demand: &Demand, context: &mut ReconcileContext<'_>) -> Job {
        let (view, now, mut notes) = (context.view, context.now, Notes::new(context.with_notes));
        let decision =
            self.scheduler.decide(&mut Cycle { view, demand, now, random: context.random, notes: &mut notes });
        context.facts.push(Fact::decided(demand.id, decision.outcome, decision.edits.len(), notes));
        self.reservations.add(demand, &decision.edits);
        let needs_check =
            self.rules[demand.kind()].awaits_own_writes() && self.own_writes.decided(demand.id, &decision.edits);
        let repeats = decision.repeats;
        let mut job = self.store(view, demand, decision, now);
        if needs_check && job.writes.is_empty() {
            let precondition = Some((demand.id, view.placement_version(demand.id)));
            job.writes.push_back(Write { ops: Vec::new(), precondition });
        }
        job.is_poll = repeats && job.writes.is_empty();
        job
    }

    /// Any decision also lets go of the bindings that are being deleted.
    pub(super) fn ops(&self, view: &Records, demand: &Demand, decision: Decision, now: Time) -> Vec<Op> {
        let held = view.awaiting_scheduler(demand.id);
        let mut ops: Vec<Op> = held.map(|binding| Op::PutBinding(binding.released_by(Finalizer::Scheduler))).collect();
        ops.extend(decision.edits.into_iter().filter_map(|edit| self.op(view, demand, edit, now)));
        ops.extend(decision.memo.map(|memo| Op::PutDemand(Box::new(Demand { memo, ..demand.clone() }))));
        ops
    }

    pub(super) fn store(&self, view: &Records, demand: &Demand, decision: Decision, now: Time) -> Job {
        let requeue = match decision.again {
            Recheck::Never => Requeue::Never,
            Recheck::Now => Requeue::Now,
            Recheck::At(at) => Requeue::At(at),
            Recheck::AfterBackoff => Requeue::AfterBackoff,
        };
        self.rules[demand.kind()].store(view, demand, self.ops(view, demand, decision, now), requeue)
    }

    fn clean_up(&mut self, demand: &Demand, context: &ReconcileContext<'_>) -> Job {
        let (view, now, bindings) = (context.view, context.now, context.view.bindings(demand.id));
        let delete = |binding: &Binding| match binding.deleted_with_owner(now) {
            deleted if self.bindings.cleanup => deleted.released_by(Finalizer::Scheduler),
            deleted => deleted,
        };
        let mut ops: Vec<Op> = bindings.iter().map(delete).map(Op::PutBinding).collect();
        let edits = self.scheduler.release(view, demand);
        ops.extend(edits.into_iter().filter_map(|edit| self.op(view, demand, edit, now)));
        if bindings.is_empty() || !self.rules[demand.kind()].deletes_in_foreground() {
            let finalizers = demand.finalizers.without(Finalizer::Scheduler);
            ops.push(Op::PutDemand(Box::new(Demand { finalizers, ..demand.clone() })));
        }
        self.rules[demand.kind()].store(view, demand, ops, Requeue::Never)
    }

    /// Whether dropping the binding is how the scheduler carries out somebody's eviction or drain.
    fn is_evicting(&self, view: &Records, demand: &Demand, binding: &Binding, now: Time) -> bool {
        let draining = view.target(binding.target).is_some_and(|target| target.spec.draining);
        demand.is_barred(binding.target, now) || (draining && self.rules[demand.kind()].carries_out_drains())
    }

    fn op(&self, view: &Records, demand: &Demand, edit: Edit, now: Time) -> Option<Op> {
        let cluster = |id: TargetId| view.target(id).map(|target| Target::clone(target));
        let evicting = |binding: &Binding| self.is_evicting(view, demand, binding, now);
        Some(match edit {
            Edit::Bind { place, replicas, memo } => {
                let finalizers = self.bindings.finalizers();
                let (demand, owner, revision) = (demand.id, demand.incarnation, demand.revision);
                let binding = Binding { demand, owner, replicas, revision, memo, finalizers, ..Binding::default() };
                match place {
                    BindTarget::Known(target) => Op::CreateBinding(Binding { target, ..binding }, None),
                    BindTarget::New(name) => Op::CreateBinding(binding, Some(name)),
                }
            }
            Edit::Resize { binding, replicas } => Op::PutBinding(Binding { replicas, ..binding }),
            Edit::Renew { binding, memo } => Op::PutBinding(Binding { memo, ..binding.rescheduled() }),
            // The finalizer only makes the scheduler see a deletion, so it is removed when the scheduler deletes.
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
            Edit::UpdateCluster { target, spec, claims } => {
                Op::PutTarget(Box::new(Target { spec: Arc::new(spec), claims, ..cluster(target)? }))
            }
            Edit::DeleteCluster { target } => {
                let cluster = cluster(target)?;
                let deleted_at = cluster.deleted_at.or(Some(now));
                Op::PutTarget(Box::new(Target { claims: Claims::default(), deleted_at, ..cluster }))
            }
        })
    }

    /// The demand to queue because it, or one of its bindings, is being deleted.
    pub(super) fn woken_by_deletion(&self, view: &Records, change: &Change) -> Option<DemandId> {
        match change {
            Change::Demand { new, gone: false, .. } => new.is_deleting().then_some(new.id),
            Change::Binding { new, gone: true, .. } => {
                let awaited = view.demand(new.demand).is_some_and(|demand| demand.is_deleting());
                (awaited && self.rules[view.demand_kind(new.demand)].deletes_in_foreground()).then_some(new.demand)
            }
            Change::Binding { old: Some(old), new, .. } => {
                let begins = new.awaits_scheduler() && !old.is_deleting();
                (begins && self.bindings.watcher).then_some(new.demand)
            }
            _ => None,
        }
    }
}

impl Controller for SchedulingController {
    fn priority(&self, change: &Change) -> Option<i32> {
        let Change::Demand { new, .. } = change else { return None };
        self.rules[new.kind()].priority(new)
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        let earlier = context.queued.len();
        self.own_writes.observe(change);
        if let Some(id) = self.woken_by_deletion(context.view, change) {
            context.enqueue(Subject::Demand(id), self.rules[context.view.demand_kind(id)].after_deletion());
        }
        self.ask_whom_to_wake(WakeEvent::Change(change), context);
        if let Some(facts) = &mut context.facts {
            let woke: Vec<DemandId> = context.queued[earlier..].iter().filter_map(|(key, _)| key.demand()).collect();
            if !woke.is_empty() || is_notable(change) {
                facts.push(Fact::WatchEvent { change: change.clone(), woke });
            }
        }
    }

    fn on_resync(&mut self, context: &mut EventContext<'_>) {
        context.enqueue_all(context.view.demands().map(|demand| Subject::Demand(demand.id)));
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let Subject::Demand(id) = key else { return Job::default() };
        match context.view.demand(id) {
            None => Job::default(),
            Some(demand) if demand.is_deleting() => self.clean_up(demand, context),
            Some(demand) => self.cycle(demand, context),
        }
    }

    fn on_write_result(&mut self, key: Subject, failure: Option<Failure>, _: &mut Vec<(Subject, Requeue)>) {
        key.demand().into_iter().for_each(|id| self.own_writes.answered(id, failure));
    }

    fn assume(&mut self, key: Subject, cache: &mut Records) {
        let Subject::Demand(id) = key else { return };
        self.reservations.of(id).iter().for_each(|room| cache.reserve(*room));
    }

    fn assumed(&self) -> Vec<Reserved> {
        self.reservations.all()
    }

    fn unassume(
        &mut self,
        key: Subject,
        occasion: Occasion,
        cache: &mut Records,
        now: Time,
        queued: &mut Vec<(Subject, Requeue)>,
    ) {
        let Some(id) = key.demand().filter(|id| !self.reservations.of(*id).is_empty()) else { return };
        let waits_for_cache = self.rules[cache.demand_kind(id)].awaits_own_writes();
        for target in self.reservations.end(id, occasion, waits_for_cache, cache) {
            self.scheduler.wake(cache, WakeEvent::RoomReturned(target), now, &mut self.woken);
        }
        // The demand itself is retried anyway. Two that woke each other at once would never back off.
        self.woken.sort_unstable();
        self.woken.dedup();
        let others = self.woken.drain(..).filter(|other| *other != id);
        queued.extend(others.map(|other| (Subject::Demand(other), Requeue::AfterBackoff)));
    }
}
