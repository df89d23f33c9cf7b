//! One cluster or shard: its true state, and what it says of that.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::zones::Zones;
use crate::fleet::{Apis, Capacity, DemandId, DemandSet, Load, ResourceRequests, Time};
use crate::scenario::Misreport;
use crate::trace::MemberState;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    Absent,
    Provisioning {
        done: Time,
    },
    Running,
}

/// The part of a member that a scenario can change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Condition {
    pub partitioned: bool,
    pub crashed: bool,
    /// Whether calls time out for that reason, and are not refused.
    pub partition_hangs: bool,
    pub crash_hangs: bool,
    pub capacity: Capacity,
    pub apis: Apis,
    /// Whether its nodes have failed.
    pub degraded: bool,
    pub(super) zones: Zones,
    pub misreport: Option<Arc<Misreport>>,
    /// The copies that it refuses to delete. Each list is sorted, and `None` stands for all.
    pub undeletable: Vec<Option<Arc<[DemandId]>>>,
}

impl Condition {
    pub fn runs_nothing(&self) -> bool {
        self.crashed || self.degraded
    }

    pub fn refuses_to_delete(&self, demand: DemandId) -> bool {
        self.undeletable.iter().any(|list| list.as_ref().is_none_or(|list| list.binary_search(&demand).is_ok()))
    }

    pub fn reported_apis(&self) -> &Apis {
        self.misreport.as_ref().and_then(|it| it.apis.as_ref()).unwrap_or(&self.apis)
    }

    pub fn reported_capacity(&self) -> Capacity {
        self.misreport.iter().fold(self.capacity.clone(), |capacity, it| capacity.with(&it.capacity))
    }

    /// Whether replicas can stay pending there although it reports room.
    pub fn can_stall(&self) -> bool {
        self.degraded
            || self.misreport.as_ref().is_some_and(|it| it.capacity.iter().next().is_some())
            || !self.undeletable.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Member {
    pub(super) phase: Phase,
    pub condition: Condition,
    /// Whether it lives on outside the fleet.
    pub has_left: bool,
    /// Foreign load, plus what starting and running replicas take.
    pub used: Load,
    /// What its pending replicas ask for, and foreign pods that wait.
    pub pending: Load,
    /// The foreign load that waits for a lost zone. It is part of `pending`, and not of `used`.
    pub(super) stranded: ResourceRequests,
    pub(super) copies: DemandSet,
    /// The copies with pending replicas.
    pub(super) waiting: BTreeSet<DemandId>,
    /// The least that any of those asks of each resource. Unless this fits, none of them does.
    pub(super) smallest_request: ResourceRequests,
    /// How many copies have replicas of an earlier revision than they were last given.
    pub(super) updates: u32,
    /// Those of them whose new replicas have yet to start, and do not fail.
    pub(super) waiting_updates: BTreeSet<DemandId>,
    /// The copies that may differ from the last report.
    pub(super) unreported: Vec<DemandId>,
    pub(super) times_provisioned: u32,
}

impl Member {
    pub fn exists(&self) -> bool {
        self.phase == Phase::Running
    }

    pub fn state(&self) -> MemberState {
        match self.condition {
            _ if !self.exists() => MemberState::Absent,
            Condition { crashed: true, .. } => MemberState::Crashed,
            Condition { partitioned: true, .. } => MemberState::Partitioned,
            Condition { degraded: true, .. } => MemberState::Degraded,
            _ => MemberState::Up,
        }
    }

    pub fn is_reachable(&self) -> bool {
        self.exists() && !self.condition.partitioned && !self.condition.crashed
    }

    /// Whether its heartbeats say that it is well.
    pub fn reports_ready(&self) -> bool {
        let claimed = self.condition.misreport.as_ref().and_then(|it| it.ready);
        claimed.map_or_else(|| self.is_reachable(), |ready| ready && self.exists())
    }

    pub fn misreports_health(&self) -> bool {
        self.reports_ready() != self.is_reachable()
    }

    pub fn has_updates(&self) -> bool {
        self.updates > 0
    }

    pub fn hangs(&self) -> bool {
        self.exists() && (self.condition.partition_hangs || self.condition.crash_hangs)
    }

    /// In name order.
    pub fn copies(&self) -> impl Iterator<Item = DemandId> + '_ {
        self.copies.iter()
    }

    pub(super) fn waiting(&self) -> impl Iterator<Item = DemandId> + '_ {
        self.waiting.iter().copied()
    }
}
