//! Grants or refuses evictions, and empties draining targets.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::availability::{Availability, AvailabilityCache};
use crate::fleet::{
    Binding, Change, Demand, DemandId, Duration, EvictionVerdict, PerKind, Records, Subject, Target, TargetId, Time,
};
use crate::runtime::{Controller, EventContext, Job, Op, ReconcileContext, Requeue, Write};
use crate::scheduler::parts::placement::binding_on;
use crate::trace::Fact;

/// How often a drain tries again what a budget blocked, as `kubectl drain` does.
const DRAIN_POLL: Duration = Duration::seconds(5);

pub trait EvictionRules {
    fn has_budgets(&self) -> bool {
        true
    }

    /// The verdict, and the binding that it is about. `availability` is absent if the demand has no budget.
    fn judge<'a>(
        &self,
        view: &'a Records,
        demand: &Demand,
        target: TargetId,
        availability: Option<Availability>,
    ) -> (EvictionVerdict, Option<&'a Binding>) {
        let binding = binding_on(view, demand, target);
        let judge = |binding: &Binding| match availability.filter(|_| self.has_budgets()) {
            None => EvictionVerdict::NoBudget,
            Some(all @ Availability { available, expected: total }) => match all.can_spare(view, demand, binding) {
                true => EvictionVerdict::BudgetAllows { available, total },
                false => EvictionVerdict::BudgetBlocks { available, total },
            },
        };
        (binding.map_or(EvictionVerdict::BindingMissing, judge), binding)
    }

    /// Carries out a granted eviction: changes the demand, or returns the binding as it should be stored.
    fn evict(&self, _demand: &mut Demand, binding: Binding, now: Time) -> Option<Binding> {
        Some(binding.deleted(now, true))
    }

    /// The bindings of other demands that go with it.
    fn evicted_with(&self, _view: &Records, _binding: &Binding) -> Vec<Binding> {
        Vec::new()
    }

    /// Whether an eviction fails if any of the demand's bindings has changed since it was judged, or only if its own has.
    fn guards_whole_placement(&self) -> bool {
        true
    }

    /// Whether a drain evicts the demand in this round, counted from 1. If the answer depends on the round or the
    /// time, [`Self::has_alike_rounds`] has to be false, or rounds are skipped.
    fn drains(&self, _view: &Records, _demand: &Demand, _round: u32, _target: &Target, _now: Time) -> bool {
        true
    }

    /// Whether a round of a drain depends on the records alone, and not on the time or on its number.
    fn has_alike_rounds(&self) -> bool {
        true
    }

    /// When a drain that got this verdict needs another round.
    fn next_round(&self, _round: u32, verdict: EvictionVerdict) -> Option<Duration> {
        (!verdict.evicts()).then_some(DRAIN_POLL)
    }
}

#[derive(Clone)]
pub struct EvictionController {
    rules: PerKind<Arc<dyn EvictionRules>>,
    /// How many rounds the drain of each target has had.
    rounds: BTreeMap<TargetId, u32>,
    availability: AvailabilityCache,
}

impl EvictionController {
    pub fn new(rules: PerKind<Arc<dyn EvictionRules>>) -> Self {
        Self { rules, rounds: BTreeMap::new(), availability: AvailabilityCache::default() }
    }

    /// `record` is the demand as it should be stored along with the verdict.
    fn try_evict(
        &mut self,
        context: &mut ReconcileContext<'_>,
        mut record: Demand,
        target: TargetId,
    ) -> (Write, EvictionVerdict) {
        let (view, rules) = (context.view, &self.rules[record.kind()]);
        let availability = record.policy.budget.map(|_| self.availability.get(view, &record));
        let (verdict, binding) = rules.judge(view, &record, target, availability);
        let mut ops: Vec<Op> = Vec::new();
        if let Some(&binding) = binding.filter(|_| verdict.evicts()) {
            if let Some(Availability { expected, .. }) = availability {
                record.bindings_before_evictions = expected as u32;
            }
            ops.extend(rules.evict(&mut record, binding, context.now).map(Op::PutBinding));
            ops.extend(
                rules.evicted_with(view, &binding).iter().map(|it| Op::PutBinding(it.deleted(context.now, true))),
            );
        }
        context.facts.push(Fact::EvictionChecked { demand: record.id, target, verdict });
        // Without this, a concurrent move by the scheduler could use the same allowed disruption.
        let precondition = rules.guards_whole_placement().then(|| (record.id, view.placement_version(record.id)));
        ops.push(Op::PutDemand(Box::new(record)));
        (Write { ops, precondition }, verdict)
    }

    /// An eviction that somebody asked for is tried once.
    fn serve_request(&mut self, id: DemandId, context: &mut ReconcileContext<'_>) -> Job {
        let Some(demand) = context.view.active_demand(id) else { return Job::default() };
        let Some((target, later)) = demand.evictions.split_first() else { return Job::default() };
        let (write, _) =
            self.try_evict(context, Demand { evictions: later.to_vec(), ..Demand::clone(demand) }, *target);
        Job::writing(write, Requeue::Now)
    }

    fn drain(&mut self, id: TargetId, context: &mut ReconcileContext<'_>) -> Job {
        let view = context.view;
        let mut job = Job { continue_on_error: true, ..Job::default() };
        let round = self.rounds.remove(&id).unwrap_or(0).saturating_add(1);
        let Some(target) = view.target(id).filter(|target| target.spec.draining) else { return job };
        self.rounds.insert(id, round);
        let mut next_round: Option<Duration> = None;
        for binding in view.live_bindings_on(id) {
            let Some(demand) = view.active_demand(binding.demand).filter(|demand| binding.serves(demand)) else {
                continue;
            };
            if self.rules[demand.kind()].drains(view, demand, round, target, context.now) {
                let (write, verdict) = self.try_evict(context, Demand::clone(demand), id);
                job.writes.extend(verdict.evicts().then_some(write));
                next_round = next_round.into_iter().chain(self.rules[demand.kind()].next_round(round, verdict)).min();
            }
        }
        let is_poll = job.writes.is_empty() && self.rules.values().all(|it| it.has_alike_rounds());
        Job { requeue: next_round.map_or(Requeue::Never, Requeue::After), is_poll, ..job }
    }
}

impl Controller for EvictionController {
    fn watches(&self, view: &Records, change: &Change) -> bool {
        match change {
            Change::Target { old, new, .. } => {
                new.spec.draining
                    && !old
                        .as_ref()
                        .is_some_and(|old| old.spec.draining && old.spec.drain_began >= new.spec.drain_began)
            }
            Change::Demand { old, new, .. } => new.evictions.len() > old.as_ref().map_or(0, |old| old.evictions.len()),
            Change::Binding { old, new, .. } => {
                old.is_none() && view.target(new.target).is_some_and(|it| it.spec.draining)
            }
        }
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        if let Change::Target { new, .. } = change {
            self.rounds.remove(&new.id);
        }
        match change {
            Change::Binding { new, .. } => context.enqueue(Subject::Target(new.target), Requeue::After(DRAIN_POLL)),
            _ => context.enqueue(change.subject(), Requeue::Now),
        }
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        match key {
            Subject::Demand(id) => self.serve_request(id, context),
            Subject::Target(id) => self.drain(id, context),
        }
    }
}
