//! Karmada's own keys, with their names resolved.

use std::sync::LazyLock;

use crate::fleet::{Capacity, Effect, Mode, Name, Policy, ResourceRequests, Taint, Target, Term};

/// What happens to the old copy when a binding is evicted from a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Purge {
    Gracefully,
    Directly,
}

/// How a divided workload is split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Strategy {
    DynamicWeight,
    StaticWeight,
    Aggregated,
}

/// One of a workload's ordered affinities.
#[derive(Clone, Debug, PartialEq)]
pub struct Affinity {
    pub name: Name,
    /// The term itself, and then its overflow groups.
    pub tiers: Vec<Term>,
}

impl Affinity {
    pub(super) fn tier(&self, target: &Target) -> Option<usize> {
        self.tiers.iter().position(|term| term.matches(target))
    }
}

/// The options of one workload.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Absent: static if there are weights, and otherwise dynamic.
    pub strategy: Option<Strategy>,
    /// Static weights by affinity. A cluster gets the largest that it matches.
    pub weights: Option<Vec<(Term, i64)>>,
    pub affinities: Vec<Affinity>,
    /// Breaks ties. Absent: the workload's name.
    pub uid: Option<Name>,
    /// Higher goes first in the scheduler's queue.
    pub priority: i32,
}

impl Options {
    pub(super) fn of(policy: &Policy) -> &Self {
        static DEFAULT: LazyLock<Options> = LazyLock::new(Options::default);
        policy.profile_data.get().unwrap_or(&DEFAULT)
    }

    /// Absent for a duplicated workload.
    pub fn strategy(policy: &Policy) -> Option<Strategy> {
        let options = Self::of(policy);
        let weighted = options.weights.is_some() || !policy.weights.is_empty();
        let implied = if weighted { Strategy::StaticWeight } else { Strategy::DynamicWeight };
        (policy.mode == Mode::Divide).then(|| options.strategy.unwrap_or(implied))
    }

    /// Static weights make Karmada select every feasible cluster, unless their list is there but empty.
    pub fn ignores_spread(policy: &Policy) -> bool {
        Self::strategy(policy) == Some(Strategy::StaticWeight)
            && !Self::of(policy).weights.as_ref().is_some_and(Vec::is_empty)
    }
}

/// With failover, a drain stands for this taint.
pub fn drain_taint() -> Taint {
    Taint::new("drain", "", Effect::NoExecute)
}

/// A class of nodes in a cluster's resource model.
#[derive(Clone, Debug)]
pub struct Grade {
    /// What each of its nodes has free, at least.
    pub floor: ResourceRequests,
    pub nodes: i64,
}

#[derive(Clone, Debug, Default)]
pub struct ClusterOptions {
    /// Lowest first.
    pub grades: Vec<Grade>,
    /// What the cluster had when its nodes were counted.
    pub capacity: Capacity,
}
