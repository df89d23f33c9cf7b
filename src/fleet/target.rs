//! The hub's record of a cluster or a shard.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::time::Duration;
use super::{
    Apis, BindingId, Capacity, Claims, DemandId, Finalizers, Labels, Load, Name, ProfileData, Quantity, Taint,
    TargetId, TargetKind, Time, Version,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Declared,
    /// Made for a request. It serves requests only.
    OnDemand,
}

/// A target's spec, written by the scenario or by a controller.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TargetSpec {
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub properties: BTreeMap<Name, Quantity>,
    /// The purposes of the requests that it may serve.
    pub purposes: Vec<Name>,
    pub cordoned: bool,
    /// Implies `cordoned`.
    pub draining: bool,
    /// When a drain was last asked for.
    pub drain_began: Time,
    /// Whether its deletion only takes it out of the fleet, and what runs there runs on.
    pub leaving: bool,
    /// Absent: `timing.heartbeat`.
    pub heartbeat_period: Option<Duration>,
    /// What only the chosen profile can read.
    pub profile_data: ProfileData,
}

/// The health controller's verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Health {
    /// Not yet heard from.
    #[default]
    Unknown,
    Ready,
    Unready {
        since: Time,
    },
}

/// Stands for a lease that is renewed on every beat, without a write for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Heartbeat {
    #[default]
    Never,
    Beating {
        since: Time,
    },
    Silent {
        last: Time,
    },
    /// Probes of it time out. These are the ends of the first and the latest.
    Hanging {
        first: Time,
        latest: Time,
    },
}

impl Heartbeat {
    pub fn is_missed(self) -> bool {
        matches!(self, Self::Silent { .. } | Self::Hanging { .. })
    }
}

/// What the member last said about itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub apis: Apis,
    /// When `apis` last changed. Absent if they never have.
    pub apis_since: Option<Time>,
    pub capacity: Capacity,
    /// What its running and starting replicas take.
    pub used: Load,
    /// What its pending replicas ask for.
    pub pending: Load,
    /// Copies whose binding is no longer on the hub. In name order.
    pub unbound_copies: Vec<(DemandId, BindingId)>,
    /// The copies whose replicas stay pending although it reports room for them, and since when. In name order.
    pub stalled: Vec<(DemandId, Time)>,
    /// Whether there have been such copies, and it has started nothing since.
    pub has_stalled: bool,
}

impl Report {
    /// The binding that the demand's copy had, if that is gone.
    pub fn unbound_copy(&self, demand: DemandId) -> Option<BindingId> {
        let position = self.unbound_copies.binary_search_by_key(&demand, |(id, _)| *id).ok()?;
        Some(self.unbound_copies[position].1)
    }

    pub fn stalled_since(&self, demand: DemandId) -> Option<Time> {
        self.stalled.binary_search_by_key(&demand, |(id, _)| *id).ok().map(|position| self.stalled[position].1)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub id: TargetId,
    pub name: Name,
    pub kind: TargetKind,
    pub origin: Origin,
    pub version: Version,
    pub spec: Arc<TargetSpec>,
    pub claims: Claims,
    pub deleted_at: Option<Time>,
    pub finalizers: Finalizers,
    pub health: Health,
    /// The taints that the health controller keeps on it.
    pub health_taints: Vec<Taint>,
    pub heartbeat: Heartbeat,
    pub report: Report,
}

impl Target {
    pub fn is_terminating(&self) -> bool {
        self.deleted_at.is_some()
    }

    /// Whether it is a cluster that was joined to the fleet, and neither a shard nor made on demand.
    pub fn is_member_cluster(&self) -> bool {
        (self.kind, self.origin) == (TargetKind::Cluster, Origin::Declared)
    }

    /// Whether its deletion is complete.
    pub fn is_released(&self) -> bool {
        self.is_terminating() && self.finalizers == Finalizers::NONE && !self.claims.has_finalizer()
    }

    pub fn taints(&self) -> impl Iterator<Item = &Taint> {
        self.spec.taints.iter().chain(&self.health_taints)
    }

    pub fn is_ready(&self) -> bool {
        self.health == Health::Ready
    }

    /// Whether the two versions could get different verdicts from a filter, room aside.
    pub fn filters_differently(&self, other: &Self) -> bool {
        self.health != other.health
            || self.health_taints != other.health_taints
            || self.deleted_at != other.deleted_at
            || self.report.apis != other.report.apis
            || !self.has_same_spec(other)
    }

    pub fn has_same_spec(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.spec, &other.spec) || self.spec == other.spec
    }
}
