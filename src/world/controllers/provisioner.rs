//! Has the cloud make a machine for each cluster made on demand, and destroy those that nobody remembers.

use std::collections::{BTreeMap, BTreeSet};

use super::{Job, Next, Order, Pass, Reconciler, Wakes};
use crate::fleet::{Change, Duration, Origin, Records, Subject, TargetId, Time};

pub struct Provisioner {
    keep_unrecorded: Option<Duration>,
    /// Since when each machine has had neither a record nor a binding.
    forgotten: BTreeMap<TargetId, Time>,
}

impl Provisioner {
    pub fn new(keep_unrecorded: Option<Duration>) -> Self {
        Self { keep_unrecorded, forgotten: BTreeMap::new() }
    }
}

impl Reconciler for Provisioner {
    fn watches(&self, hub: &Records, change: &Change) -> bool {
        match change {
            Change::Target { old, new, gone } => new.origin == Origin::OnDemand && (old.is_none() || *gone),
            Change::Binding { new, gone, .. } => {
                (*gone || new.is_deleting())
                    && hub.origin(new.target) == Origin::OnDemand
                    && hub.target(new.target).is_none()
            }
            Change::Demand { .. } => false,
        }
    }

    fn on_start(&mut self, inventory: &BTreeSet<TargetId>, wakes: &mut Wakes) {
        wakes.extend(inventory.iter().map(|id| (Subject::Target(*id), Next::Now)));
    }

    fn notice(&mut self, _view: &Records, change: &Change, _now: Time, wakes: &mut Wakes) {
        let key = if let Change::Binding { new, .. } = change { Subject::Target(new.target) } else { change.subject() };
        wakes.push((key, Next::Now));
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let Subject::Target(id) = key else { return Job::default() };
        let order = |order: Order| Job { orders: vec![order], ..Job::default() };
        let since = self.forgotten.remove(&id).unwrap_or(pass.now);
        match (pass.view.target(id), pass.inventory.contains(&id), self.keep_unrecorded) {
            (Some(record), false, _) if !record.is_terminating() => order(Order::Provision(id)),
            (None, true, Some(grace)) if pass.view.live_bindings_on(id).next().is_none() => {
                if pass.now >= since + grace {
                    return order(Order::Destroy(id));
                }
                self.forgotten.insert(id, since);
                Job::then(Next::At(since + grace))
            }
            _ => Job::default(),
        }
    }
}
