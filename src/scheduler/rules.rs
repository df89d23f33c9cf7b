//! The choices that a profile makes among the world's general mechanisms.

use super::{BindingSafeguards, Safeguards};
use crate::fleet::{DemandKind, Duration};

/// Doubles with each failure in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    pub first: Duration,
    pub longest: Duration,
}

impl Backoff {
    pub fn after(self, earlier_failures: u32) -> Duration {
        self.first.times(1 << earlier_failures.min(40)).min(self.longest)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueRules {
    pub workers: u32,
    pub backoff: Backoff,
}

impl Default for QueueRules {
    fn default() -> Self {
        Self { workers: 32, backoff: Backoff { first: Duration::millis(50), longest: Duration::seconds(30) } }
    }
}

impl QueueRules {
    pub fn serial() -> Self {
        Self { workers: 1, ..Self::default() }
    }
}

/// How one kind of demand is handled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DemandRules {
    pub queue: QueueRules,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rules {
    pub workloads: DemandRules,
    pub workspaces: DemandRules,
    pub requests: DemandRules,
    pub bindings: BindingSafeguards,
    /// How long the provisioner keeps a machine that has neither a record nor a binding. Absent: for ever.
    pub keep_unrecorded: Option<Duration>,
}

impl Rules {
    pub(super) fn standard(safeguards: &Safeguards) -> Self {
        Self {
            workloads: DemandRules { queue: QueueRules::default() },
            workspaces: DemandRules { queue: QueueRules::default() },
            // Two requests decided at once would each make a cluster that they could have shared.
            requests: DemandRules { queue: QueueRules::serial() },
            bindings: safeguards.bindings,
            keep_unrecorded: safeguards.recreate_lost_clusters.then_some(Duration::minutes(1)),
        }
    }

    pub fn of(&self, kind: DemandKind) -> &DemandRules {
        match kind {
            DemandKind::Workload => &self.workloads,
            DemandKind::Workspace => &self.workspaces,
            DemandKind::Request => &self.requests,
        }
    }
}
