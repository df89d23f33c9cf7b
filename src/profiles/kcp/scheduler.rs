//! kcp: two unrelated schedulers, for workspaces on `shards` and for workloads on `sync_targets`.
//!
//! Both filter, and then pick one at random. Neither scores, counts capacity or rebalances.

use std::collections::BTreeSet;

use super::{shards, sync_targets};
use crate::fleet::{Change, DemandId, DemandKind, Outcome, Records, TargetKind, Time};
use crate::profile::Safeguards;
use crate::scheduler::parts::wake;
use crate::scheduler::{Cycle, Decision, Scheduler, WakeEvent};

#[derive(Clone)]
pub struct KcpScheduler {
    safeguards: Safeguards,
    /// The workspaces that found no shard.
    unschedulable: BTreeSet<DemandId>,
}

impl KcpScheduler {
    pub fn new(safeguards: Safeguards) -> Self {
        Self { safeguards, unschedulable: BTreeSet::new() }
    }
}

impl Scheduler for KcpScheduler {
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, _now: Time, woken: &mut Vec<DemandId>) {
        let WakeEvent::Change(change) = event else { return };
        match change {
            Change::Demand { old, new, .. } => {
                woken.extend(wake::is_policy_edited(old.as_deref(), new).then_some(new.id))
            }
            Change::Binding { old, new, .. } => {
                woken.extend(wake::was_unscheduled(old.as_ref(), new).then_some(new.demand))
            }
            // Deleting a shard wakes nobody.
            Change::Target { new, gone, .. } if new.kind == TargetKind::Shard => {
                woken.extend(self.unschedulable.iter().filter(|_| !gone));
            }
            Change::Target { old, new, gone }
                if *gone || old.as_ref().is_none_or(|old| old.filters_differently(new)) =>
            {
                woken.extend(view.workloads().map(|it| it.id));
            }
            Change::Target { .. } => {}
        }
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        if cycle.demand.kind() == DemandKind::Workload {
            return sync_targets::decide(&self.safeguards, cycle);
        }
        let decision = shards::decide(&self.safeguards, cycle);
        match decision.outcome {
            Outcome::NothingFits => self.unschedulable.insert(cycle.demand.id),
            _ => self.unschedulable.remove(&cycle.demand.id),
        };
        decision
    }
}
