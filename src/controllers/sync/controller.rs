//! The sync controller, whose keys are demands.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::delivery::{Delivery, delivery, is_confirmed, key_of};
use super::removals::OpenRemovals;
use super::retries::CopyRetries;
use super::rules::{OnUnready, SyncRules, is_due, is_due_an_update, is_frozen, is_outgoing, is_tried, is_usable};
use crate::fleet::{
    Binding, BindingId, BindingState, Change, Demand, DemandId, DemandKind, Finalizer, PerKind, Records, Replicas,
    Scope, SpecId, Subject, Target, TargetId, Time, WIDE, Worklist, visits,
};
use crate::runtime::{Call, CallKey, Controller, EventContext, Job, Op, QueueConfig, ReconcileContext, Requeue, Write};
use crate::trace::{Fact, Failure, SyncBlocker};

#[derive(Clone)]
struct OpenCall {
    delivers: Option<(BindingId, Delivery)>,
    /// Whether another call for the same copy waits for this one.
    has_successor: bool,
}

#[derive(Clone)]
pub struct SyncController {
    rules: PerKind<Arc<dyn SyncRules>>,
    open_calls: FxHashMap<CallKey, OpenCall>,
    /// Deliveries that the member's reports do not show yet.
    unreported: FxHashMap<BindingId, Delivery>,
    unbound_copies: BTreeSet<(DemandId, TargetId, BindingId)>,
    /// The bindings whose copies a member has refused to delete.
    undeletable: BTreeSet<BindingId>,
    retries: CopyRetries,
    worklist: Worklist,
    open_removals: OpenRemovals,
    /// When every workload is synced next, or was last.
    resync_at: Time,
}

impl SyncController {
    /// `queue` is the one for workloads.
    pub fn new(rules: PerKind<Arc<dyn SyncRules>>, queue: QueueConfig) -> Self {
        Self {
            rules,
            open_calls: FxHashMap::default(),
            unreported: FxHashMap::default(),
            unbound_copies: BTreeSet::new(),
            undeletable: BTreeSet::new(),
            retries: CopyRetries::new(queue),
            worklist: Worklist::default(),
            open_removals: OpenRemovals::default(),
            resync_at: Time::LONG_AGO,
        }
    }

    fn rules_of(&self, view: &Records, demand: DemandId) -> &dyn SyncRules {
        &*self.rules[view.demand_kind(demand)]
    }

    fn retries_each_copy(&self, view: &Records, key: CallKey) -> bool {
        key.demand.is_some_and(|id| self.rules_of(view, id).on_unready() == OnUnready::Fail)
    }

    fn send(&mut self, view: &Records, call: Call, now: Time, job: &mut Job) {
        let key = call.key();
        let is_open =
            self.open_calls.get_mut(&key).map(|open| open.has_successor |= open.delivers != delivery(&call)).is_some();
        if self.retries_each_copy(view, key) {
            if !self.retries.is_due(&call, now) {
                return;
            }
            if !view.target(key.target).is_some_and(|it| it.is_ready()) {
                self.retries.fail(&call, now);
                return;
            }
        }
        job.requeue = Requeue::Waiting;
        if !is_open {
            self.open_calls.insert(key, OpenCall { delivers: delivery(&call), has_successor: false });
            job.calls.push(call);
        }
    }

    fn is_delivered(&self, binding: &Binding, delivery: Delivery) -> bool {
        self.unreported.get(&binding.id) == Some(&delivery)
    }

    /// Whether there is nothing to do for it until it, its demand or its target changes. That is so for most bindings.
    fn is_settled(&self, view: &Records, demand: Option<&Demand>, binding: &Binding, now: Time) -> bool {
        if !binding.is_live() && self.has_timer(view, binding, now) {
            return false;
        }
        if binding.is_deleting() {
            return !binding.finalizers.has(Finalizer::Sync);
        }
        let Some(demand) = demand.filter(|it| it.incarnation == binding.owner) else { return true };
        let (rules, target) = (&self.rules[demand.kind()], view.target(binding.target).map(|it| &**it));
        let is_in_line = binding.finalizers.has(Finalizer::Sync)
            && !is_due_an_update(&**rules, demand, binding)
            && self.has_arrived(binding, binding.share(demand));
        (is_in_line || !is_due(&**rules, binding)) && rules.known_status(target, binding).is_none()
    }

    fn has_timer(&self, view: &Records, binding: &Binding, now: Time) -> bool {
        self.rules_of(view, binding.demand).stops_waiting_at(binding).is_some_and(|at| at > now)
    }

    /// Whether it is deleted, and there is nothing to do for it until its removal is answered or its records change.
    fn awaits_answer(&self, view: &Records, binding: &Binding, now: Time) -> bool {
        let (key, rules) = (key_of(binding), self.rules_of(view, binding.demand));
        binding.is_deleting()
            && self.open_calls.get(&key).is_some_and(|it| it.delivers == Some((binding.id, Delivery::Removed)))
            && view.target(binding.target).is_some_and(|it| it.is_ready() && is_usable(rules, it))
            && !self.is_copy_given_up(view, binding)
            && !self.retries.is_waiting(key, now)
            && !self.has_timer(view, binding, now)
    }

    /// Whether the copy of a deleted binding has been removed, or passes to another binding.
    fn is_copy_given_up(&self, view: &Records, binding: &Binding) -> bool {
        let inherited = self.rules_of(view, binding.demand).inherits_copies()
            && (!binding.is_evicted() || self.undeletable.contains(&binding.id))
            && view.bindings_on(binding.demand, binding.target).iter().any(Binding::is_live);
        inherited || self.is_delivered(binding, Delivery::Removed)
    }

    /// For debug builds: whether a pass over all the demand's bindings would do no more than one over those in scope.
    fn is_enough(&self, scope: &Scope, view: &Records, id: DemandId, now: Time) -> bool {
        let Scope::Only(targets) = scope else { return true };
        let demand = view.active_demand(id).map(|it| &**it);
        let skipped = view.bindings(id).iter().filter(|it| targets.binary_search(&it.target).is_err());
        let mut open = skipped.filter(|it| !self.is_settled(view, demand, it, now));
        open.clone().map(|it| it.target).eq(self.open_removals.of(id))
            && open.all(|it| self.awaits_answer(view, it, now))
    }

    fn has_arrived(&self, binding: &Binding, replicas: Replicas) -> bool {
        is_confirmed(binding, replicas)
            || self.is_delivered(binding, Delivery::Applied(binding.generation, replicas, binding.revision.number))
    }

    fn forget_delivery(&mut self, binding: &Binding) {
        if self.unreported.remove(&binding.id).is_some() {
            self.worklist.revisit(binding.demand, binding.target);
        }
    }

    /// Whether an older copy has to go before this binding may have one.
    fn awaits_removal(&self, view: &Records, binding: &Binding) -> bool {
        let rules = self.rules_of(view, binding.demand);
        let is_new = !binding.finalizers.has(Finalizer::Sync);
        let replaces_one = || view.bindings_on(binding.demand, binding.target).iter().any(is_outgoing);
        let has_unbound = |target: &Arc<Target>| target.report.unbound_copy(binding.demand).is_some();
        let finds_unbound = || {
            !rules.adopts_unbound_copies()
                && (self.retries.is_removing(key_of(binding)) || view.target(binding.target).is_some_and(has_unbound))
        };
        binding.is_live()
            && ((is_new && ((!rules.inherits_copies() && replaces_one()) || finds_unbound()))
                || rules.awaits_other_removal(view, binding))
    }

    /// What keeps the member from being brought in line with the binding.
    fn blocker(&self, view: &Records, binding: &Binding, now: Time) -> Option<SyncBlocker> {
        let demand = view.demand(binding.demand);
        let is_done = match binding.is_deleting() {
            true => !binding.finalizers.has(Finalizer::Sync),
            false => demand.is_none_or(|demand| {
                (binding.status.applied, binding.status.revision) == (binding.share(demand), binding.revision.number)
                    && binding.was_bound()
            }),
        };
        let rules = self.rules_of(view, binding.demand);
        let follows_rollout = rules.follows_rollout() && binding.is_live();
        let is_outdated = binding.is_live() && demand.is_some_and(|it| binding.revision.number < it.revision.number);
        let is_done = is_done && !(is_outdated && rules.updates_at_once());
        match view.target(binding.target) {
            _ if is_done && is_outdated => Some(SyncBlocker::Rollout),
            _ if is_done
                && follows_rollout
                && demand.is_some_and(|it| binding.rolled_out != Some(binding.assigned(it))) =>
            {
                Some(SyncBlocker::Rollout)
            }
            _ if is_done => None,
            None => Some(SyncBlocker::TargetGone),
            Some(target) if is_frozen(rules, target) => Some(SyncBlocker::Terminating),
            Some(target) if !target.is_ready() => Some(SyncBlocker::Unready),
            Some(_) if follows_rollout && !binding.was_bound() => Some(SyncBlocker::Rollout),
            Some(_) if self.awaits_removal(view, binding) => Some(SyncBlocker::OlderCopy),
            Some(_) => self.retries.is_waiting(key_of(binding), now).then_some(SyncBlocker::Backoff),
        }
    }

    /// Returns the binding if it has to be written.
    fn apply(
        &mut self,
        view: &Records,
        demand: &Demand,
        binding: &Binding,
        now: Time,
        job: &mut Job,
    ) -> Option<Binding> {
        let (rules, target) = (&*self.rules[demand.kind()], view.target(binding.target).map(|it| &**it));
        match rules.known_status(target, binding) {
            None => self.advance(view, demand, binding, now, job),
            Some(status) => {
                let restated = Binding { status, ..*binding };
                self.advance(view, demand, &restated, now, job).or(Some(restated))
            }
        }
    }

    /// Takes the next step towards a copy that matches the binding. Returns the binding if that step is a write.
    fn advance(
        &mut self,
        view: &Records,
        demand: &Demand,
        binding: &Binding,
        now: Time,
        job: &mut Job,
    ) -> Option<Binding> {
        let (rules, target) = (&*self.rules[demand.kind()], view.target(binding.target));
        if !is_due(rules, binding)
            || !target.is_some_and(|it| is_tried(rules, it))
            || self.awaits_removal(view, binding)
        {
            return None;
        }
        if !binding.finalizers.has(Finalizer::Sync) {
            // The finalizer has to be on before there is a copy to clean up.
            let state = if binding.is_live() { BindingState::Bound } else { binding.state };
            return Some(Binding { state, finalizers: binding.finalizers.with(Finalizer::Sync), ..*binding });
        }
        if is_due_an_update(rules, demand, binding) {
            return Some(Binding { revision: demand.revision, ..*binding });
        }
        let replicas = binding.share(demand);
        if !self.has_arrived(binding, replicas) {
            self.send(
                view,
                Call::Apply { work: binding.into(), replicas, policy: Arc::clone(&demand.policy) },
                now,
                job,
            );
        }
        None
    }

    fn remove(&mut self, view: &Records, binding: &Binding, now: Time, job: &mut Job) -> Option<Binding> {
        if !binding.finalizers.has(Finalizer::Sync) {
            return None;
        }
        let Binding { demand, target, id, .. } = *binding;
        let rules = self.rules_of(view, demand);
        let Some(record) = view.target(target).filter(|_| !self.is_copy_given_up(view, binding)) else {
            return Some(binding.released_by(Finalizer::Sync));
        };
        let lets_go = !is_usable(rules, record) && !rules.waits_for_member(record, binding, now);
        if is_tried(rules, record) {
            self.send(view, Call::Remove { demand, target, binding: id }, now, job);
        }
        lets_go.then(|| binding.released_by(Finalizer::Sync))
    }

    fn remove_unbound_copies(&mut self, view: &Records, id: DemandId, now: Time, job: &mut Job) {
        if self.unbound_copies.is_empty() {
            return;
        }
        let first = (id, TargetId::default(), BindingId::default());
        let unbound_copies: Vec<_> =
            self.unbound_copies.range(first..).take_while(|copy| copy.0 == id).copied().collect();
        let adopts = self.rules_of(view, id).adopts_unbound_copies();
        let takes_over = |it: &Binding| it.is_live() && (adopts || it.finalizers.has(Finalizer::Sync));
        for (demand, target, binding) in unbound_copies {
            if !view.target(target).is_some_and(|it| {
                is_usable(self.rules_of(view, id), it) && it.report.unbound_copy(demand) == Some(binding)
            }) {
                self.unbound_copies.remove(&(demand, target, binding));
            } else if !view.bindings_on(demand, target).iter().any(takes_over) {
                self.send(view, Call::Remove { demand, target, binding }, now, job);
            }
        }
    }

    /// A removal goes on being tried after its binding is gone. Any other try that is due has found nothing to do.
    fn retry_removals(&mut self, view: &Records, demand: DemandId, now: Time, job: &mut Job) {
        for (key @ CallKey { target, .. }, removed) in self.retries.due(demand, now) {
            match removed.filter(|_| view.target(target).is_some_and(|it| !it.is_terminating())) {
                _ if self.open_calls.contains_key(&key) => {}
                Some(binding) => self.send(view, Call::Remove { demand, target, binding }, now, job),
                None => self.retries.forget(key),
            }
        }
    }

    /// All workloads share one timer, and of several times for it the earliest wins.
    fn resync(&mut self, at: Time, context: &mut EventContext<'_>) {
        if self.resync_at <= context.now || at < self.resync_at {
            self.resync_at = at;
            let workloads = context.view.workloads();
            workloads.for_each(|it| context.enqueue(Subject::Demand(it.id), Requeue::At(at)));
        }
    }

    fn on_target_change(&mut self, old: Option<&Target>, new: &Target, gone: bool, context: &mut EventContext<'_>) {
        let view = context.view;
        let same = |old: &Target| {
            (old.health, old.deleted_at, old.finalizers, &old.report.apis, old.spec.leaving)
                == (new.health, new.deleted_at, new.finalizers, &new.report.apis, new.spec.leaving)
        };
        let delay = old
            .filter(|_| new.is_member_cluster())
            .and_then(|old| self.rules[DemandKind::Workload].resync_after(old, new, gone));
        if gone || !old.is_some_and(same) {
            let is_prompt = |id: &DemandId| delay.is_none() || view.demand_kind(*id) != DemandKind::Workload;
            context.enqueue_all(view.demands_on(new.id).filter(is_prompt).map(Subject::Demand));
        }
        if let Some(delay) = delay {
            self.resync(context.now + delay, context);
        }
        // A new binding may have been waiting for one of these to go.
        let earlier = old.iter().flat_map(|old| &old.report.unbound_copies);
        let removed = earlier.filter(|(demand, binding)| new.report.unbound_copy(*demand) != Some(*binding));
        let awaited = removed.filter(|(demand, _)| !self.rules_of(view, *demand).adopts_unbound_copies());
        context.enqueue_all(awaited.map(|(demand, _)| Subject::Demand(*demand)));
        if gone {
            // A cluster that comes back under this name may be a new machine.
            view.live_bindings_on(new.id).for_each(|it| self.forget_delivery(it));
        }
        for (demand, binding) in &new.report.unbound_copies {
            let rules = self.rules_of(view, *demand);
            if is_usable(rules, new)
                && rules.removes_unbound_copies()
                && self.unbound_copies.insert((*demand, new.id, *binding))
            {
                context.enqueue(Subject::Demand(*demand), Requeue::Now);
            }
        }
    }

    /// Returns whether the change leaves something to do.
    fn on_binding_change(&mut self, view: &Records, old: Option<&Binding>, new: &Binding, gone: bool) -> bool {
        let shown = Delivery::Applied(new.status.observed, new.status.applied, new.status.revision);
        if gone || self.is_delivered(new, shown) {
            self.forget_delivery(new);
        }
        if gone {
            self.undeletable.remove(&new.id);
        }
        let is_unconfirmed = || view.demand(new.demand).is_some_and(|demand| !is_confirmed(new, new.share(demand)));
        let makes_way = |old: &Binding| old.finalizers.has(Finalizer::Sync) && !new.finalizers.has(Finalizer::Sync);
        gone || old.is_none_or(|old| old.generation != new.generation || makes_way(old))
            || (!new.is_deleting() && is_unconfirmed())
    }
}

impl Controller for SyncController {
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
        let (view, now, demand) = (context.view, context.now, context.view.active_demand(id).map(|it| &**it));
        let spec = SpecId::in_view(view, id);
        let (scope, is_wide) = (self.worklist.begin(view, spec), view.binding_count_of(id) >= WIDE);
        self.open_removals.remove(id, &scope);
        if self.open_removals.of(id).next().is_some() {
            job.requeue = Requeue::Waiting;
        }
        debug_assert!(visits::uncounted(|| self.is_enough(&scope, view, id, now)));
        let mut unsettled: SmallVec<[TargetId; 8]> = SmallVec::new();
        for binding in scope.bindings(view, id) {
            if self.is_settled(view, demand, binding, now) {
                continue;
            }
            let rewritten = match demand {
                _ if binding.is_deleting() => self.remove(view, binding, now, &mut job),
                Some(demand) if demand.incarnation == binding.owner => self.apply(view, demand, binding, now, &mut job),
                _ => None,
            };
            write.ops.extend(rewritten.map(Op::PutBinding));
            match is_wide && rewritten.is_none() && self.awaits_answer(view, binding, now) {
                true => self.open_removals.add(id, binding.target),
                false => unsettled.push(binding.target),
            }
        }
        self.worklist.finish(view, spec, unsettled.into_iter());
        if context.with_notes {
            let deferred = context
                .view
                .bindings(id)
                .iter()
                .filter_map(|it| Some((it.target, self.blocker(context.view, it, context.now)?)));
            context.facts.extend(deferred.map(|(target, why)| Fact::SyncDeferred { demand: id, target, why }));
        }
        self.remove_unbound_copies(view, id, now, &mut job);
        self.retry_removals(view, id, now, &mut job);
        let kind = demand.map_or_else(|| view.demand_kind(id), |it| it.kind());
        let outgoing = scope.bindings(view, id).filter(|it| !it.is_live());
        let waits = outgoing.filter_map(|it| self.rules[kind].stops_waiting_at(it));
        let next = waits.chain(self.retries.next_due(id, now)).filter(|at| *at > now).min();
        // An earlier timer of this key takes the place of the shared one, so that has to be set again.
        let resync = Some(self.resync_at).filter(|at| *at > now && kind == DemandKind::Workload);
        job.requeue = next.into_iter().chain(resync).min().map_or(job.requeue, Requeue::At);
        job.add(write);
        job
    }

    fn on_call_result(&mut self, call: &Call, result: Result<(), Failure>, context: &mut EventContext<'_>) {
        let (CallKey { demand: Some(demand), target }, Some((binding, delivery))) = (call.key(), delivery(call)) else {
            return;
        };
        let has_successor = self.open_calls.remove(&call.key()).is_some_and(|open| open.has_successor);
        self.worklist.revisit(demand, target);
        self.undeletable.extend((result == Err(Failure::DeleteRefused)).then_some(binding));
        if result.is_ok() {
            if !has_successor {
                self.retries.forget(call.key());
            }
            if !self.unbound_copies.remove(&(demand, target, binding))
                && context.view.binding(demand, target, binding).is_some()
            {
                self.unreported.insert(binding, delivery);
            }
        }
        if result.is_err() && self.retries_each_copy(context.view, call.key()) {
            // The retry is for the successor, if there is one.
            let when = if has_successor { Requeue::Now } else { Requeue::At(self.retries.fail(call, context.now)) };
            context.enqueue(Subject::Demand(demand), when);
        } else if result.is_err() {
            context.enqueue(Subject::Demand(demand), Requeue::AfterBackoff);
        } else if has_successor || delivery == Delivery::Removed {
            context.enqueue(Subject::Demand(demand), Requeue::Now);
        }
    }
}
