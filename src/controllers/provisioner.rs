//! Has the cloud make a machine for each cluster made on demand, and destroy those that have neither a record nor a binding.

use std::collections::{BTreeMap, BTreeSet};

use crate::fleet::{Change, Duration, Origin, Records, Subject, TargetId, Time};
use crate::runtime::{Controller, EventContext, Job, MachineOrder, ReconcileContext, Requeue};

#[derive(Clone)]
pub struct Provisioner {
    keep_unrecorded: Option<Duration>,
    /// Since when each machine has had neither a record nor a binding.
    unrecorded_since: BTreeMap<TargetId, Time>,
}

impl Provisioner {
    pub fn new(keep_unrecorded: Option<Duration>) -> Self {
        Self { keep_unrecorded, unrecorded_since: BTreeMap::new() }
    }
}

impl Controller for Provisioner {
    fn watches(&self, view: &Records, change: &Change) -> bool {
        match change {
            Change::Target { old, new, gone } => new.origin == Origin::OnDemand && (old.is_none() || *gone),
            Change::Binding { new, gone, .. } => {
                (*gone || new.is_deleting())
                    && view.origin(new.target) == Origin::OnDemand
                    && view.target(new.target).is_none()
            }
            Change::Demand { .. } => false,
        }
    }

    fn on_start(&mut self, machines: &BTreeSet<TargetId>, context: &mut EventContext<'_>) {
        context.enqueue_all(machines.iter().copied().map(Subject::Target));
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        context.enqueue_all(change.target().map(Subject::Target).into_iter());
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let Subject::Target(id) = key else { return Job::default() };
        let order = |order: MachineOrder| Job { orders: vec![order], ..Job::default() };
        let since = self.unrecorded_since.remove(&id).unwrap_or(context.now);
        match (context.view.target(id), context.machines.contains(&id), self.keep_unrecorded) {
            (Some(record), false, _) if !record.is_terminating() => order(MachineOrder::Provision(id)),
            (None, true, Some(grace)) if context.view.live_bindings_on(id).next().is_none() => {
                if context.now >= since + grace {
                    return order(MachineOrder::Destroy(id));
                }
                self.unrecorded_since.insert(id, since);
                Job::requeue(Requeue::At(since + grace))
            }
            _ => Job::default(),
        }
    }
}
