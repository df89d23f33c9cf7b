//! Makes members match the bindings: applies copies, removes them, and sweeps up those that lost their binding.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Call, Job, Line, Next, Pass, Reconciler, Wakes};
use crate::fleet::{
    Binding, BindingId, BindingState, BindingStatus, Change, DemandId, Finalizer, Generation, Records, Replicas,
    Subject, Target, TargetId, Time,
};
use crate::scheduler::Rules;
use crate::scheduler::rules::{DemandRules, OutOfReach, Retire, Succession};
use crate::trace::{Fact, Failure, SyncBlocker};
use crate::world::hub::{Op, Write};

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
        Call::Empty(_) | Call::Dismiss(_) => None,
    }
}

struct Flight {
    carries: Option<(BindingId, Delivery)>,
    /// Whether another call for the same copy waits for this one.
    followed: bool,
}

pub struct Syncer {
    rules: Arc<Rules>,
    flying: FxHashMap<Line, Flight>,
    /// Deliveries that the member's reports do not show yet.
    landed: FxHashMap<BindingId, Delivery>,
    unbound_copies: BTreeSet<(DemandId, TargetId, BindingId)>,
}

/// Sync leaves a terminating target frozen, and does not try an unready one.
fn is_workable(target: &Target) -> bool {
    target.is_ready() && !target.is_terminating()
}

fn is_confirmed(binding: &Binding, replicas: Replicas) -> bool {
    binding.status.observed == binding.generation && binding.status.applied == replicas
}

impl Syncer {
    pub fn new(rules: Arc<Rules>) -> Self {
        Self { rules, flying: FxHashMap::default(), landed: FxHashMap::default(), unbound_copies: BTreeSet::new() }
    }

    fn rules_of(&self, view: &Records, demand: DemandId) -> &DemandRules {
        self.rules.of(view.catalog().demands[demand].kind)
    }

    fn send(&mut self, call: Call, job: &mut Job) {
        job.next = Next::Waiting;
        match self.flying.get_mut(&call.line()) {
            Some(flight) => flight.followed |= flight.carries != delivery(&call),
            None => {
                self.flying.insert(call.line(), Flight { carries: delivery(&call), followed: false });
                job.calls.push(call);
            }
        }
    }

    fn has_landed(&self, binding: &Binding, delivery: Delivery) -> bool {
        self.landed.get(&binding.id) == Some(&delivery)
    }

    /// Whether an older copy has to go before this binding may have one.
    fn awaits_removal(&self, view: &Records, binding: &Binding) -> bool {
        let is_outgoing = |old: &Binding| !old.is_live() && old.finalizers.has(Finalizer::Sync);
        let here = || view.bindings_on(binding.demand, binding.target).iter().any(is_outgoing);
        let is_new = !binding.finalizers.has(Finalizer::Sync);
        let anywhere = || view.bindings(binding.demand).iter().any(|old| old.is_unscheduled() && is_outgoing(old));
        binding.is_live()
            && match self.rules_of(view, binding.demand).succession {
                Succession::Inherit => false,
                Succession::RemoveFirst => is_new && here(),
                Succession::RemoveEverywhereFirst => (is_new && here()) || anywhere(),
            }
    }

    /// What keeps the member from being brought in line with the binding.
    fn obstacle(&self, view: &Records, binding: &Binding) -> Option<SyncBlocker> {
        let demand = view.demand(binding.demand);
        let is_done = match binding.is_deleting() {
            true => !binding.finalizers.has(Finalizer::Sync),
            false => demand.is_none_or(|demand| binding.status.applied == binding.share(demand) && binding.was_bound()),
        };
        let rolls = self.rules_of(view, binding.demand).retire == Retire::Rolling && binding.is_live();
        match view.target(binding.target) {
            _ if is_done && rolls && demand.is_some_and(|it| binding.rolled_out != Some(it.replicas)) => {
                Some(SyncBlocker::Rollout)
            }
            _ if is_done => None,
            None => Some(SyncBlocker::TargetGone),
            Some(target) if target.is_terminating() => Some(SyncBlocker::Terminating),
            Some(target) if !target.is_ready() => Some(SyncBlocker::Unready),
            Some(_) if rolls && !binding.was_bound() => Some(SyncBlocker::Rollout),
            Some(_) => self.awaits_removal(view, binding).then_some(SyncBlocker::OlderCopy),
        }
    }

    fn deliver(&mut self, view: &Records, binding: &Binding, job: &mut Job) -> Option<Binding> {
        let demand = view.active_demand(binding.demand).filter(|demand| binding.owner == demand.incarnation)?;
        let (rolls, status) = (self.rules.of(demand.kind()).retire == Retire::Rolling, binding.status);
        if rolls
            && status.observed != binding.generation
            && status.applied == binding.share(demand)
            && status.applied > 0
        {
            // Only the hub's record has changed, so the member's last word still holds.
            return Some(Binding { status: BindingStatus { observed: binding.generation, ..status }, ..*binding });
        }
        view.target(binding.target).filter(|target| is_workable(target))?;
        // In a rolling update, it is for the rollout to say when a new binding's turn has come.
        let is_due = binding.was_bound() || (binding.is_live() && !rolls);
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
            && !self.has_landed(binding, Delivery::Applied(binding.generation, replicas))
        {
            self.send(Call::Apply { binding: *binding, replicas, policy: Arc::clone(&demand.policy) }, job);
        }
        None
    }

    fn withdraw(&mut self, view: &Records, binding: &Binding, now: Time, job: &mut Job) -> Option<Binding> {
        if !binding.finalizers.has(Finalizer::Sync) {
            return None;
        }
        let Binding { demand, target, id, .. } = *binding;
        let inherited = self.rules_of(view, demand).succession == Succession::Inherit
            && !binding.is_evicted()
            && view.bindings_on(demand, target).iter().any(Binding::is_live);
        let lets_go = match view.target(target) {
            _ if inherited || self.has_landed(binding, Delivery::Removed) => true,
            None => true,
            Some(record) if !is_workable(record) => !self.waits_for(view, record, binding, now),
            Some(_) => {
                self.send(Call::Remove { demand, target, binding: id }, job);
                false
            }
        };
        lets_go.then(|| binding.released_by(Finalizer::Sync))
    }

    /// When sync stops waiting for an unscheduled binding's member, where that is a matter of time.
    fn patience(&self, view: &Records, binding: &Binding) -> Option<Time> {
        match (self.rules_of(view, binding.demand).out_of_reach, binding.state) {
            (OutOfReach::SweepAfter(wait), BindingState::Unscheduled { since, .. }) => Some(since + wait),
            _ => None,
        }
    }

    /// Whether a deleted binding is held for a target that cannot be worked on.
    fn waits_for(&self, view: &Records, target: &Target, binding: &Binding, now: Time) -> bool {
        match self.rules_of(view, binding.demand).out_of_reach {
            OutOfReach::SweepLater => false,
            OutOfReach::SweepAfter(_) => {
                !target.is_terminating() && self.patience(view, binding).is_some_and(|until| now < until)
            }
            OutOfReach::Abandon => {
                !target.is_terminating() && binding.deletion.is_some_and(|deletion| deletion.with_owner)
            }
            OutOfReach::Wait => !target.is_terminating() || target.finalizers.has(Finalizer::Lifecycle),
        }
    }

    fn sweep(&mut self, view: &Records, id: DemandId, job: &mut Job) {
        let first = (id, TargetId::default(), BindingId::default());
        let unbound_copies: Vec<_> =
            self.unbound_copies.range(first..).take_while(|stray| stray.0 == id).copied().collect();
        for (demand, target, binding) in unbound_copies {
            if !view
                .target(target)
                .is_some_and(|it| is_workable(it) && it.report.unbound_copies.contains(&(demand, binding)))
            {
                self.unbound_copies.remove(&(demand, target, binding));
            } else if !view.bindings_on(demand, target).iter().any(Binding::is_live) {
                self.send(Call::Remove { demand, target, binding }, job);
            }
        }
    }

    fn notice_target(&mut self, view: &Records, old: Option<&Target>, new: &Target, gone: bool, wakes: &mut Wakes) {
        let same = |old: &Target| {
            (old.health, old.deleted_at, old.finalizers, &old.report.apis)
                == (new.health, new.deleted_at, new.finalizers, &new.report.apis)
        };
        if gone || !old.is_some_and(same) {
            wakes.extend(view.demands_on(new.id).map(|id| (Subject::Demand(id), Next::Now)));
        }
        if gone {
            // A cluster that comes back under this name may be a new machine.
            for binding in view.live_bindings_on(new.id) {
                self.landed.remove(&binding.id);
            }
        }
        for (demand, binding) in new.report.unbound_copies.iter().filter(|_| is_workable(new)) {
            let abandoned = self.rules_of(view, *demand).out_of_reach == OutOfReach::Abandon;
            if !abandoned && self.unbound_copies.insert((*demand, new.id, *binding)) {
                wakes.push((Subject::Demand(*demand), Next::Now));
            }
        }
    }

    /// Returns whether the change leaves something to do.
    fn notice_binding(&mut self, view: &Records, old: Option<&Binding>, new: &Binding, gone: bool) -> bool {
        let shown = Delivery::Applied(new.status.observed, new.status.applied);
        if gone || self.has_landed(new, shown) {
            self.landed.remove(&new.id);
        }
        let owed = || view.demand(new.demand).is_some_and(|demand| !is_confirmed(new, new.share(demand)));
        let makes_way = |old: &Binding| old.finalizers.has(Finalizer::Sync) && !new.finalizers.has(Finalizer::Sync);
        gone || old.is_none_or(|old| old.generation != new.generation || makes_way(old))
            || (!new.is_deleting() && owed())
    }
}

impl Reconciler for Syncer {
    fn notice(&mut self, view: &Records, change: &Change, _now: Time, wakes: &mut Wakes) {
        let wake = match change {
            Change::Target { old, new, gone } => return self.notice_target(view, old.as_deref(), new, *gone, wakes),
            Change::Demand { old, new, .. } => old.as_ref().is_none_or(|old| old.generation != new.generation),
            Change::Binding { old, new, gone } => self.notice_binding(view, old.as_ref(), new, *gone),
        };
        if wake {
            wakes.push((change.subject(), Next::Now));
        }
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let Subject::Demand(id) = key else { return Job::default() };
        let mut job = Job::default();
        let mut write = Write::default();
        for binding in pass.view.bindings(id) {
            let rewritten = match binding.is_deleting() {
                true => self.withdraw(pass.view, binding, pass.now, &mut job),
                false => self.deliver(pass.view, binding, &mut job),
            };
            write.ops.extend(rewritten.map(Op::PutBinding));
            job.next = self.patience(pass.view, binding).filter(|until| *until > pass.now).map_or(job.next, Next::At);
        }
        if pass.with_notes {
            let withheld =
                pass.view.bindings(id).iter().filter_map(|it| Some((it.target, self.obstacle(pass.view, it)?)));
            pass.facts.extend(withheld.map(|(target, why)| Fact::SyncDeferred { demand: id, target, why }));
        }
        self.sweep(pass.view, id, &mut job);
        Job { calls: job.calls, ..Job::writing(write, job.next) }
    }

    fn answered(&mut self, call: &Call, result: Result<(), Failure>, wakes: &mut Wakes) {
        let ((Some(demand), target), Some((binding, delivery))) = (call.line(), delivery(call)) else { return };
        let followed = self.flying.remove(&call.line()).is_some_and(|flight| flight.followed);
        if result.is_ok() && !self.unbound_copies.remove(&(demand, target, binding)) {
            self.landed.insert(binding, delivery);
        }
        if followed || (result.is_ok() && delivery == Delivery::Removed) {
            wakes.push((Subject::Demand(demand), Next::Now));
        } else if result.is_err() {
            wakes.push((Subject::Demand(demand), Next::AfterBackoff));
        }
    }
}
