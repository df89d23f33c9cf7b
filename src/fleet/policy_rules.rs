//! What a policy means in its profile's language, as plain data. The detectors judge this with their own predicates.

use super::{Api, Name, Term};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PolicyRules {
    /// In order. The demand uses the clusters of one at a time: those that match any of its terms.
    pub alternatives: Option<Vec<Vec<Term>>>,
    /// Those of the policy's `apis` that only the profile's own keys ask for.
    pub implied_apis: Vec<Api>,
    /// A cluster that lacks one of these labels does not qualify.
    pub needed_labels: Vec<Name>,
    /// With fewer clusters to choose from, no placement is allowed.
    pub min_clusters: MinClusters,
    pub spread: Vec<HardSpread>,
    /// Whether `spread` is only a preference to the profile's own scheduler, and binds only an outside one.
    pub spread_binds_outside_only: bool,
    /// Whether a skew also counts the label's values on clusters that the demand may not use.
    pub skew_counts_every_cluster: bool,
    pub ignores_max: bool,
    /// Whether it may use more clusters than `clusters`.
    pub ignores_clusters: bool,
    pub ignored_once_placed: IgnoredOncePlaced,
    /// Whether a change reaches its copies a few at a time.
    pub is_paced: bool,
    /// Demands that have the same name here are placed as one.
    pub group: Option<Name>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MinClusters {
    #[default]
    None,
    Count(u32),
    /// The demand's `clusters`.
    AsManyAsAsked,
}

/// Limits on how the clusters in use fall over the values of a label.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HardSpread {
    pub by: Name,
    pub max_skew: Option<u32>,
    pub min_values: Option<u32>,
    pub max_values: Option<u32>,
}

/// The changes after which the policy's language means replicas to stay where they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IgnoredOncePlaced {
    /// To a cluster's labels, and to which clusters there are.
    pub labels: bool,
    pub taints: bool,
    pub apis: bool,
    /// To the policy itself.
    pub edits: bool,
    /// To the number of replicas.
    pub scaling: bool,
}

impl IgnoredOncePlaced {
    /// Whatever happens to a target.
    pub const TARGET: Self = Self { labels: true, taints: true, apis: true, edits: false, scaling: false };
    pub const EVERYTHING: Self = Self { edits: true, scaling: true, ..Self::TARGET };
}
