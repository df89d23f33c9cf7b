//! Follows replicas that stay pending, and either reports them to the scheduler or takes them off their binding.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Job, Next, Pass, Reconciler, Wakes};
use crate::fleet::{Binding, BindingId, Change, Demand, Duration, Records, Replicas, Stuck, Subject, Time};
use crate::scheduler::rules::Migration;
use crate::world::hub::{Op, Write};

pub struct Migrator {
    style: Option<Migration>,
    /// Since when how many of each binding's replicas have been pending. Oldest first.
    pending: FxHashMap<BindingId, Vec<(Time, Replicas)>>,
}

impl Migrator {
    pub fn new(style: Option<Migration>) -> Self {
        Self { style, pending: FxHashMap::default() }
    }

    /// The newest pending replicas are the first to go.
    fn tally(&mut self, binding: &Binding, now: Time) {
        let batches = self.pending.entry(binding.id).or_default();
        let mut left = binding.status.pending;
        batches.retain_mut(|(_, count)| {
            *count = left.min(*count);
            left -= *count;
            *count > 0
        });
        batches.extend((left > 0).then_some((now, left)));
    }

    /// When each batch of the binding's pending replicas counts as stuck.
    fn deadlines(&self, binding: &Binding, patience: Duration) -> impl Iterator<Item = (Time, Replicas)> {
        self.pending.get(&binding.id).into_iter().flatten().map(move |(since, count)| (*since + patience, *count))
    }

    fn stuck(&self, binding: &Binding, patience: Duration, now: Time) -> Replicas {
        self.deadlines(binding, patience).filter(|(due, _)| *due <= now).map(|(_, count)| count).sum()
    }

    fn report(&self, view: &Records, demand: &Demand, patience: Duration, now: Time) -> Option<Op> {
        let capacity = view.placement(demand).filter_map(|binding| {
            let (share, status) = (binding.share(demand), binding.status);
            let estimate = (share.max(status.applied) - self.stuck(binding, patience, now)).max(0);
            (status.running < status.applied && estimate < share).then_some((binding.target, estimate))
        });
        let admitted = view.placement(demand).map(|it| (it.target, it.status.applied - it.status.pending));
        let stuck = Some(Arc::new(Stuck { capacity: capacity.collect(), admitted: admitted.collect() }));
        (stuck != demand.stuck).then(|| Op::PutDemand(Box::new(Demand { stuck, ..demand.clone() })))
    }

    fn lowered(&self, binding: &Binding, patience: Duration, now: Time) -> Option<Op> {
        let (assigned, stuck) = (binding.replicas?, self.stuck(binding, patience, now));
        let replicas = (assigned - stuck).max(binding.status.running);
        (stuck <= assigned && replicas < assigned)
            .then_some(Op::PutBinding(Binding { replicas: Some(replicas), ..*binding }))
    }
}

impl Reconciler for Migrator {
    fn watches(&self, hub: &Records, change: &Change) -> bool {
        match change {
            Change::Binding { old, new, gone } => {
                (*gone || old.is_none_or(|old| old.status != new.status))
                    && hub.demand(new.demand).is_some_and(|demand| demand.policy.stuck_after.is_some())
            }
            Change::Demand { old: Some(old), new, .. } => old.policy.stuck_after != new.policy.stuck_after,
            _ => false,
        }
    }

    fn notice(&mut self, _view: &Records, change: &Change, _now: Time, wakes: &mut Wakes) {
        match change {
            Change::Binding { new, gone: true, .. } => drop(self.pending.remove(&new.id)),
            // What is pending when this controller starts may have been so for any time.
            Change::Binding { old: None, new, .. } => self.tally(new, Time::LONG_AGO),
            _ => {}
        }
        let next = if let Some(Migration::Report { delay }) = self.style { Next::After(delay) } else { Next::Now };
        wakes.push((change.subject(), next));
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let (Subject::Demand(id), view, now) = (key, pass.view, pass.now) else { return Job::default() };
        let Some(demand) = view.active_demand(id) else { return Job::default() };
        let (Some(style), Some(patience)) = (self.style, demand.policy.stuck_after) else { return Job::default() };
        view.placement(demand).for_each(|binding| self.tally(binding, now));
        let dues = view.placement(demand).flat_map(|binding| self.deadlines(binding, patience)).map(|(due, _)| due);
        let (ops, next): (Vec<Op>, Option<Time>) = match style {
            Migration::Report { .. } => {
                (self.report(view, demand, patience, now).into_iter().collect(), dues.filter(|due| *due > now).min())
            }
            Migration::Lower { period } => {
                let is_tick = (now - Duration::millis(1)).next_multiple(period) == now;
                let bindings = view.placement(demand).filter(|_| is_tick);
                let lowered = bindings.filter_map(|binding| self.lowered(binding, patience, now));
                (lowered.collect(), dues.min().map(|due| due.max(now).next_multiple(period)))
            }
        };
        Job::writing(Write { ops, guard: None }, next.map_or(Next::Done, Next::At))
    }
}
