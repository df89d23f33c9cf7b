//! A workload's placement keys, as written on `[[workload]]` and on `edit`.

use schemars::{Schema, SchemaGenerator};

use super::collections::{ByCluster, Leaf};
use super::declare::keys;
use super::diagnostic::Result;
use super::format::{Format, Reader, Shape};
use super::node::Node;
use super::ranged::Ranged;
use super::resolver::Resolver;
use super::sub_tables::WorkloadTables;
use super::table::{Flatten, TextOr, TextShorthand};
use super::terms::{PreferenceKeys, TermOrSelector};
use super::values::{All, Clusters, Identifier, Or, ReplicaCount, Whole};
use super::warnings::Warnings;
use super::written::{Defaulted, Written};
use crate::fleet::{
    Budget, Duration, IntOrPercent, Mode, PolicyEdit, Replicas, RolloutLimits, Selector, Spread, Toleration,
};

const MAX_CLUSTERS: i64 = 1_000_000;

/// `None` stands for all that qualify.
pub type ClusterCount = Or<Whole<0, MAX_CLUSTERS, u32>, All>;

/// `weights`, `min` or `max`.
pub type DivisionKey = Written<Vec<Leaf<Ranged<Replicas>>>>;

keys! {
    /// A key that an `edit` leaves out stays as it is.
    pub struct PolicyKeys: Default {
        /// Split the replicas ("divide", the default), or run them all on each cluster
        mode: Option<Written<Mode>>,
        /// Only these clusters
        only: Option<Clusters>,
        /// Like "region in (eu,us),tier!=dev"
        selector: Option<Selector>,
        /// A cluster has to match one of these
        affinity: Option<Vec<TermOrSelector>>,
        /// Weighted terms
        prefer: Option<Written<Vec<PreferenceKeys>>>,
        /// The taints that it accepts
        tolerations: Option<Written<Vec<TextOr<TolerationKeys>>>>,
        /// Like "deployments.apps"
        apis: Option<Written<Vec<Identifier>>>,
        /// By cluster. One that is left out weighs 0
        weights: Option<Written<ByCluster<Ranged<ReplicaCount>>>>,
        /// The fewest replicas, by cluster
        min: Option<Written<ByCluster<Ranged<ReplicaCount>>>>,
        /// The most replicas, by cluster
        max: Option<Written<ByCluster<Ranged<ReplicaCount>>>>,
        /// Labels over whose values to spread
        spread: Option<Written<Vec<TextOr<SpreadKeys>>>>,
        /// Limits evictions
        budget: Option<Written<OneBudget>>,
        /// Paces a release across clusters
        rollout: Option<Written<RolloutKeys>>,
        profiles: Flatten<WorkloadTables>,
    }
}

keys! {
    pub struct TolerationKeys in "a toleration" {
        /// As a taint
        taint: Toleration,
        /// How long it holds off NoExecute
        lasts as "for": Option<Written<Duration>>,
    }
}

keys! {
    pub struct SpreadKeys in "`spread`" {
        /// A label
        by: Written<Identifier>,
        /// The widest gap between its values
        max_skew: Defaulted<Whole<1, MAX_CLUSTERS, u32>> = 1_u32,
        /// A wish, not a rule
        soft: Defaulted<bool> = false,
        /// The fewest values to use
        min: Option<Written<Whole<1, MAX_CLUSTERS, u32>>>,
        /// The most values to use
        max: Option<Written<Whole<0, MAX_CLUSTERS, u32>>>,
    }
}

keys! {
    pub struct RolloutKeys in "`rollout`" {
        /// Copies that a rollout may take down, or a percentage
        max_unavailable: Defaulted<IntOrPercent> = RolloutLimits::default().max_unavailable,
        /// Copies that a rollout may add, or a percentage
        max_surge: Defaulted<IntOrPercent> = RolloutLimits::default().max_surge,
    }
}

impl RolloutKeys {
    pub fn limits(&self) -> RolloutLimits {
        RolloutLimits { max_unavailable: *self.max_unavailable, max_surge: *self.max_surge }
    }
}

keys! {
    struct BudgetKeys in "`budget`" {
        /// Bindings, or a percentage
        min_available: Option<IntOrPercent>,
        /// Bindings, or a percentage
        max_unavailable: Option<IntOrPercent>,
    }
}

impl TextShorthand for TolerationKeys {
    const KEY: &'static str = "taint";
}

impl TextShorthand for SpreadKeys {
    const KEY: &'static str = "by";
}

/// One of [`BudgetKeys`]. An empty table is no budget.
pub struct OneBudget;

impl Format for OneBudget {
    type Value = Option<Budget>;

    const SHAPE: Shape = Shape::Exclusive;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Option<Budget>> {
        let BudgetKeys { min_available, max_unavailable } = BudgetKeys::read(node, reader)?;
        if min_available.is_some() && max_unavailable.is_some() {
            return Err(node.error("a budget takes `min_available` or `max_unavailable`, not both"));
        }
        Ok(min_available.map(Budget::MinAvailable).or(max_unavailable.map(Budget::MaxUnavailable)))
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        BudgetKeys::schema(generator)
    }
}

impl SpreadKeys {
    fn resolve(&self) -> Result<Spread> {
        if let Some(max) = self.max.as_ref().filter(|_| **self.by == *"cluster") {
            return Err(max.error("the most clusters is a key of its own").help("write `clusters = N`"));
        }
        let (min, max) = (self.min.as_deref().copied(), self.max.as_deref().copied());
        let is_skew_written = self.max_skew.written().is_some() || self.soft.written().is_some();
        Ok(Spread { is_skew_written, by: (*self.by).clone(), max_skew: *self.max_skew, soft: *self.soft, min, max })
    }
}

/// Resolves each item of a list that may be left out.
fn each<I, T>(items: Option<&Vec<I>>, resolve: impl FnMut(&I) -> Result<T>) -> Result<Option<Vec<T>>> {
    items.map(|items| items.iter().map(resolve).collect()).transpose()
}

impl PolicyKeys {
    /// Sets the shared keys that are written. The profiles' sub-tables are for the profiles to resolve.
    pub fn resolve(&self, resolver: &mut Resolver) -> Result<PolicyEdit> {
        let mut edit = PolicyEdit::default();
        edit.set(|policy| &mut policy.affinity, each(self.affinity.as_ref(), |term| term.resolve(resolver))?);
        edit.set(|policy| &mut policy.prefer, each(self.prefer.as_deref(), |preference| preference.resolve(resolver))?);
        edit.set(|policy| &mut policy.mode, self.mode.as_deref().copied());
        edit.set(
            |policy| &mut policy.only,
            self.only.as_ref().map(|only| resolver.clusters(only).map(Some)).transpose()?,
        );
        edit.set(|policy| &mut policy.selector, self.selector.clone());
        let toleration =
            |it: &TolerationKeys| Ok(Toleration { lasts: it.lasts.as_deref().copied(), ..it.taint.clone() });
        edit.set(|policy| &mut policy.tolerations, each(self.tolerations.as_deref(), toleration)?);
        edit.set(|policy| &mut policy.apis, self.apis.as_deref().cloned());
        edit.set(|policy| &mut policy.spread, each(self.spread.as_deref(), SpreadKeys::resolve)?);
        edit.set(|policy| &mut policy.budget, self.budget.as_deref().copied());
        edit.set(|policy| &mut policy.rollout, self.rollout.as_deref().map(RolloutKeys::limits));

        let by_cluster =
            |key: &Option<DivisionKey>| key.as_ref().map(|it| resolver.by_cluster(it, |count| count.low)).transpose();
        let (weights, min, max) = (by_cluster(&self.weights)?, by_cluster(&self.min)?, by_cluster(&self.max)?);
        if let (Some(written), Some(min), Some(max)) = (&self.min, &min, &max)
            && let Some((least, most)) =
                min.iter().filter_map(|(id, least)| Some((least, max.get(id)?))).find(|(a, b)| a > b)
        {
            return Err(written
                .error(format!("a `min` of {least} is above that cluster's `max` of {most}"))
                .help("lower it"));
        }
        edit.set(|policy| &mut policy.weights, weights);
        edit.set(|policy| &mut policy.min, min);
        edit.set(|policy| &mut policy.max, max);
        Ok(edit)
    }

    pub fn is_duplicated(&self) -> bool {
        self.mode.as_deref() == Some(&Mode::Duplicate)
    }

    /// Warns of those of the keys that are written beside `mode = "duplicate"`.
    pub fn warn_if_duplicated(&self, keys: &[&Option<DivisionKey>], warnings: &mut Warnings) {
        for key in keys.iter().copied().flatten().filter(|_| self.is_duplicated()) {
            warnings.add(key.key_span(), format!("`{}` has no effect when replicas are duplicated", key.key()));
        }
    }
}

/// What a `[[workload]]`, a `scale` or an `edit` says, for a profile to warn about.
pub struct WrittenWorkload<'a> {
    pub is_event: bool,
    /// Absent for an event.
    pub replicas: Option<&'a Written<Ranged<Replicas>>>,
    pub clusters: Option<&'a Written<Ranged<Option<u32>>>>,
    pub policy: &'a PolicyKeys,
}
