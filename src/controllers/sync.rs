//! Makes members match the bindings: applies copies, and removes those whose binding is deleted or gone.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::fleet::{
    Binding, BindingId, BindingState, BindingStatus, Change, Demand, DemandId, Finalizer, Generation, PerKind,
    RecordKind, Records, Replicas, Subject, Target, TargetId, Time,
};
use crate::runtime::{Call, CallKey, Controller, EventContext, Job, Op, Read, ReconcileContext, Requeue, Write};
use crate::trace::{Fact, Failure, SyncBlocker};

pub trait SyncRules {
    /// Whether a new binding takes over the copy of an old one on its target. If not, the old copy has to go first.
    fn inherits_copies(&self) -> bool {
        true
    }

    /// Whether anything else has to be removed before this live binding is applied.
    fn awaits_other_removal(&self, _view: &Records, _binding: &Binding) -> bool {
        false
    }

    /// Whether a deleted binding keeps its finalizer while its target is unready or terminating.
    fn waits_for_member(&self, _target: &Target, _binding: &Binding, _now: Time) -> bool {
        false
    }

    /// When that wait ends, if it is a matter of time.
    fn stops_waiting_at(&self, _binding: &Binding) -> Option<Time> {
        None
    }

    /// Whether a copy that has lost its binding is removed when its member returns.
    fn removes_unbound_copies(&self) -> bool {
        true
    }

    /// Whether a new binding takes over a copy that has lost its own. If not, that copy is removed first.
    fn adopts_unbound_copies(&self) -> bool {
        true
    }

    /// Whether a rollout controller binds new bindings and sets their `rolled_out`, so that sync waits for it.
    fn follows_rollout(&self) -> bool {
        false
    }

    /// The binding's status, if sync can tell it without calling the member.
    fn known_status(&self, _demand: &Demand, _binding: &Binding) -> Option<BindingStatus> {
        None
    }
}

/// Whether it is no longer live, and its copy has not been removed yet.
pub fn is_outgoing(binding: &Binding) -> bool {
    !binding.is_live() && binding.finalizers.has(Finalizer::Sync)
}

/// What a call does, or did, for one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Delivery {
    Applied(Generation, Replicas),
    Removed,
}

fn delivery(call: &Call) -> Option<(BindingId, Delivery)> {
    match call {
        Call::Apply { binding, replicas, .. } => Some((binding.id, Delivery::Applied(binding.generation, *replicas))),
        Call::Remove { binding, .. } => Some((*binding, Delivery::Removed)),
        Call::RemoveAll(_) | Call::Unjoin(_) => None,
    }
}

struct OpenCall {
    delivers: Option<(BindingId, Delivery)>,
    /// Whether another call for the same copy waits for this one.
    has_successor: bool,
}

pub struct SyncController {
    rules: PerKind<Arc<dyn SyncRules>>,
    open_calls: FxHashMap<CallKey, OpenCall>,
    /// Deliveries that the member's reports do not show yet.
    unreported: FxHashMap<BindingId, Delivery>,
    unbound_copies: BTreeSet<(DemandId, TargetId, BindingId)>,
}

/// Sync leaves a terminating target frozen, and does not try an unready one.
fn is_usable(target: &Target) -> bool {
    target.is_ready() && !target.is_terminating()
}

fn is_confirmed(binding: &Binding, replicas: Replicas) -> bool {
    binding.status.observed == binding.generation && binding.status.applied == replicas
}

impl SyncController {
    pub fn new(rules: PerKind<Arc<dyn SyncRules>>) -> Self {
        Self {
            rules,
            open_calls: FxHashMap::default(),
            unreported: FxHashMap::default(),
            unbound_copies: BTreeSet::new(),
        }
    }

    fn rules_of(&self, view: &Records, demand: DemandId) -> &dyn SyncRules {
        &*self.rules[view.demand_kind(demand)]
    }

    fn send(&mut self, call: Call, job: &mut Job) {
        job.requeue = Requeue::Waiting;
        match self.open_calls.get_mut(&call.key()) {
            Some(open) => open.has_successor |= open.delivers != delivery(&call),
            None => {
                self.open_calls.insert(call.key(), OpenCall { delivers: delivery(&call), has_successor: false });
                job.calls.push(call);
            }
        }
    }

    fn is_delivered(&self, binding: &Binding, delivery: Delivery) -> bool {
        self.unreported.get(&binding.id) == Some(&delivery)
    }

    /// Whether an older copy has to go before this binding may have one.
    fn awaits_removal(&self, view: &Records, binding: &Binding) -> bool {
        let rules = self.rules_of(view, binding.demand);
        let is_new = !binding.finalizers.has(Finalizer::Sync);
        let replaces_one = || view.bindings_on(binding.demand, binding.target).iter().any(is_outgoing);
        let has_unbound =
            |target: &Arc<Target>| target.report.unbound_copies.iter().any(|(id, _)| *id == binding.demand);
        let finds_unbound = || !rules.adopts_unbound_copies() && view.target(binding.target).is_some_and(has_unbound);
        binding.is_live()
            && ((is_new && ((!rules.inherits_copies() && replaces_one()) || finds_unbound()))
                || rules.awaits_other_removal(view, binding))
    }

    /// What keeps the member from being brought in line with the binding.
    fn blocker(&self, view: &Records, binding: &Binding) -> Option<SyncBlocker> {
        let demand = view.demand(binding.demand);
        let is_done = match binding.is_deleting() {
            true => !binding.finalizers.has(Finalizer::Sync),
            false => demand.is_none_or(|demand| binding.status.applied == binding.share(demand) && binding.was_bound()),
        };
        let follows_rollout = self.rules_of(view, binding.demand).follows_rollout() && binding.is_live();
        match view.target(binding.target) {
            _ if is_done
                && follows_rollout
                && demand.is_some_and(|it| binding.rolled_out != Some(binding.assigned(it))) =>
            {
                Some(SyncBlocker::Rollout)
            }
            _ if is_done => None,
            None => Some(SyncBlocker::TargetGone),
            Some(target) if target.is_terminating() => Some(SyncBlocker::Terminating),
            Some(target) if !target.is_ready() => Some(SyncBlocker::Unready),
            Some(_) if follows_rollout && !binding.was_bound() => Some(SyncBlocker::Rollout),
            Some(_) => self.awaits_removal(view, binding).then_some(SyncBlocker::OlderCopy),
        }
    }

    fn apply(&mut self, view: &Records, binding: &Binding, job: &mut Job) -> Option<Binding> {
        let demand = view.active_demand(binding.demand).filter(|demand| binding.owner == demand.incarnation)?;
        let rules = &self.rules[demand.kind()];
        if let Some(status) = rules.known_status(demand, binding) {
            return Some(Binding { status, ..*binding });
        }
        view.target(binding.target).filter(|target| is_usable(target))?;

        let is_due = binding.was_bound() || (binding.is_live() && !rules.follows_rollout());
        if !is_due || self.awaits_removal(view, binding) {
            return None;
        }
        if !binding.finalizers.has(Finalizer::Sync) {
            // The finalizer has to be on before there is a copy to clean up.
            let state = if binding.is_live() { BindingState::Bound } else { binding.state };
            return Some(Binding { state, finalizers: binding.finalizers.with(Finalizer::Sync), ..*binding });
        }
        let replicas = binding.share(demand);
        if !is_confirmed(binding, replicas)
            && !self.is_delivered(binding, Delivery::Applied(binding.generation, replicas))
        {
            self.send(Call::Apply { binding: *binding, replicas, policy: Arc::clone(&demand.policy) }, job);
        }
        None
    }

    fn remove(&mut self, view: &Records, binding: &Binding, now: Time, job: &mut Job) -> Option<Binding> {
        if !binding.finalizers.has(Finalizer::Sync) {
            return None;
        }
        let Binding { demand, target, id, .. } = *binding;
        let inherited = self.rules_of(view, demand).inherits_copies()
            && !binding.is_evicted()
            && view.bindings_on(demand, target).iter().any(Binding::is_live);
        let is_done = match view.target(target) {
            _ if inherited || self.is_delivered(binding, Delivery::Removed) => true,
            None => true,
            Some(record) if !is_usable(record) => !self.rules_of(view, demand).waits_for_member(record, binding, now),
            Some(_) => {
                self.send(Call::Remove { demand, target, binding: id }, job);
                false
            }
        };
        is_done.then(|| binding.released_by(Finalizer::Sync))
    }

    fn remove_unbound_copies(&mut self, view: &Records, id: DemandId, job: &mut Job) {
        let first = (id, TargetId::default(), BindingId::default());
        let unbound_copies: Vec<_> =
            self.unbound_copies.range(first..).take_while(|copy| copy.0 == id).copied().collect();
        let adopts = self.rules_of(view, id).adopts_unbound_copies();
        let takes_over = |it: &Binding| it.is_live() && (adopts || it.finalizers.has(Finalizer::Sync));
        for (demand, target, binding) in unbound_copies {
            if !view
                .target(target)
                .is_some_and(|it| is_usable(it) && it.report.unbound_copies.contains(&(demand, binding)))
            {
                self.unbound_copies.remove(&(demand, target, binding));
            } else if !view.bindings_on(demand, target).iter().any(takes_over) {
                self.send(Call::Remove { demand, target, binding }, job);
            }
        }
    }

    fn on_target_change(&mut self, old: Option<&Target>, new: &Target, gone: bool, context: &mut EventContext<'_>) {
        let view = context.view;
        let same = |old: &Target| {
            (old.health, old.deleted_at, old.finalizers, &old.report.apis)
                == (new.health, new.deleted_at, new.finalizers, &new.report.apis)
        };
        if gone || !old.is_some_and(same) {
            context.enqueue_all(view.demands_on(new.id).map(Subject::Demand));
        }
        // A new binding may have been waiting for one of these to go.
        let removed =
            old.iter().flat_map(|old| &old.report.unbound_copies).filter(|it| !new.report.unbound_copies.contains(it));
        let awaited = removed.filter(|(demand, _)| !self.rules_of(view, *demand).adopts_unbound_copies());
        context.enqueue_all(awaited.map(|(demand, _)| Subject::Demand(*demand)));
        if gone {
            // A cluster that comes back under this name may be a new machine.
            for binding in view.live_bindings_on(new.id) {
                self.unreported.remove(&binding.id);
            }
        }
        for (demand, binding) in new.report.unbound_copies.iter().filter(|_| is_usable(new)) {
            if self.rules_of(view, *demand).removes_unbound_copies()
                && self.unbound_copies.insert((*demand, new.id, *binding))
            {
                context.enqueue(Subject::Demand(*demand), Requeue::Now);
            }
        }
    }

    /// Returns whether the change leaves something to do.
    fn on_binding_change(&mut self, view: &Records, old: Option<&Binding>, new: &Binding, gone: bool) -> bool {
        let shown = Delivery::Applied(new.status.observed, new.status.applied);
        if gone || self.is_delivered(new, shown) {
            self.unreported.remove(&new.id);
        }
        let is_unconfirmed = || view.demand(new.demand).is_some_and(|demand| !is_confirmed(new, new.share(demand)));
        let makes_way = |old: &Binding| old.finalizers.has(Finalizer::Sync) && !new.finalizers.has(Finalizer::Sync);
        gone || old.is_none_or(|old| old.generation != new.generation || makes_way(old))
            || (!new.is_deleting() && is_unconfirmed())
    }
}

impl Controller for SyncController {
    fn reads(&self, _kind: RecordKind) -> Read {
        Read::Cached
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        let wake = match change {
            Change::Target { old, new, gone } => return self.on_target_change(old.as_deref(), new, *gone, context),
            Change::Demand { old, new, .. } => old.as_ref().is_none_or(|old| old.generation != new.generation),
            Change::Binding { old, new, gone } => self.on_binding_change(context.view, old.as_ref(), new, *gone),
        };
        if wake {
            context.enqueue(change.subject(), Requeue::Now);
        }
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let Subject::Demand(id) = key else { return Job::default() };
        let mut job = Job::default();
        let mut write = Write::default();
        for binding in context.view.bindings(id) {
            let rewritten = match binding.is_deleting() {
                true => self.remove(context.view, binding, context.now, &mut job),
                false => self.apply(context.view, binding, &mut job),
            };
            write.ops.extend(rewritten.map(Op::PutBinding));
            let rules = self.rules_of(context.view, id);
            job.requeue =
                rules.stops_waiting_at(binding).filter(|until| *until > context.now).map_or(job.requeue, Requeue::At);
        }
        if context.with_notes {
            let deferred =
                context.view.bindings(id).iter().filter_map(|it| Some((it.target, self.blocker(context.view, it)?)));
            context.facts.extend(deferred.map(|(target, why)| Fact::SyncDeferred { demand: id, target, why }));
        }
        self.remove_unbound_copies(context.view, id, &mut job);
        Job { calls: job.calls, ..Job::writing(write, job.requeue) }
    }

    fn on_call_result(&mut self, call: &Call, result: Result<(), Failure>, context: &mut EventContext<'_>) {
        let (CallKey { demand: Some(demand), target }, Some((binding, delivery))) = (call.key(), delivery(call)) else {
            return;
        };
        let has_successor = self.open_calls.remove(&call.key()).is_some_and(|open| open.has_successor);
        if result.is_ok() && !self.unbound_copies.remove(&(demand, target, binding)) {
            self.unreported.insert(binding, delivery);
        }
        if result.is_err() {
            context.enqueue(Subject::Demand(demand), Requeue::AfterBackoff);
        } else if has_successor || delivery == Delivery::Removed {
            context.enqueue(Subject::Demand(demand), Requeue::Now);
        }
    }
}
