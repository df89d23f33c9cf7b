//! Times how long replicas have been pending, and lets the profile act on those that are stuck.

use rustc_hash::FxHashMap;

use crate::fleet::{Binding, BindingId, Change, Demand, Duration, Policy, Records, Replicas, Subject, Time};
use crate::runtime::{Controller, EventContext, Job, ReconcileContext, Requeue};

pub trait MigrationRules: Clone {
    /// How long the policy's replicas may stay pending before they count as stuck. Absent: they never do.
    fn stuck_after(&self, policy: &Policy) -> Option<Duration>;

    /// When to look at a demand after a change.
    fn after_change(&self) -> Requeue {
        Requeue::Now
    }

    fn migrate(&self, view: &Records, demand: &Demand, pending: &Pending<'_>, now: Time) -> Job;
}

/// For each binding, since when how many of its replicas have been pending. Oldest first.
type Batches = FxHashMap<BindingId, Vec<(Time, Replicas)>>;

/// One demand's pending replicas.
pub struct Pending<'a> {
    batches: &'a Batches,
    stuck_after: Duration,
}

impl Pending<'_> {
    fn batches(&self, binding: &Binding) -> impl Iterator<Item = (Time, Replicas)> {
        self.batches.get(&binding.id).into_iter().flatten().map(|(since, count)| (*since + self.stuck_after, *count))
    }

    /// When each batch of the binding's pending replicas counts as stuck.
    pub fn deadlines(&self, binding: &Binding) -> impl Iterator<Item = Time> {
        self.batches(binding).map(|(due, _)| due)
    }

    pub fn stuck(&self, binding: &Binding, now: Time) -> Replicas {
        self.batches(binding).filter(|(due, _)| *due <= now).map(|(_, count)| count).sum()
    }
}

#[derive(Clone)]
pub struct MigrationController<R> {
    rules: R,
    batches: Batches,
}

impl<R> MigrationController<R> {
    pub fn new(rules: R) -> Self {
        Self { rules, batches: Batches::default() }
    }

    /// When fewer are pending than before, the newest are taken to have gone.
    fn count_pending(&mut self, binding: &Binding, now: Time) {
        let batches = self.batches.entry(binding.id).or_default();
        let mut left = binding.status.pending;
        batches.retain_mut(|(_, count)| {
            *count = left.min(*count);
            left -= *count;
            *count > 0
        });
        batches.extend((left > 0).then_some((now, left)));
    }
}

impl<R: MigrationRules> Controller for MigrationController<R> {
    fn watches(&self, view: &Records, change: &Change) -> bool {
        let stuck_after = |demand: &Demand| self.rules.stuck_after(&demand.policy);
        match change {
            Change::Binding { old, new, gone } => {
                (*gone || old.is_none_or(|old| old.status != new.status))
                    && view.demand(new.demand).is_some_and(|demand| stuck_after(demand).is_some())
            }
            Change::Demand { old, new, .. } => old.as_deref().and_then(stuck_after) != stuck_after(new),
            Change::Target { .. } => false,
        }
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        match change {
            Change::Binding { new, gone: true, .. } => drop(self.batches.remove(&new.id)),
            // What is pending when this controller starts may have been so for any time.
            Change::Binding { old: None, new, .. } => self.count_pending(new, Time::LONG_AGO),
            _ => {}
        }
        context.enqueue(change.subject(), self.rules.after_change());
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let (view, now) = (context.view, context.now);
        let Some(demand) = key.demand().and_then(|id| view.active_demand(id)) else { return Job::default() };
        let Some(stuck_after) = self.rules.stuck_after(&demand.policy) else { return Job::default() };
        view.placement(demand).for_each(|binding| self.count_pending(binding, now));
        self.rules.migrate(view, demand, &Pending { batches: &self.batches, stuck_after }, now)
    }
}
