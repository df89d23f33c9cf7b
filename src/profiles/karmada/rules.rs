//! What a policy means to Karmada, for the detectors.

use super::filter::TOPOLOGY;
use super::keys::KarmadaSettings;
use super::options::Options;
use crate::fleet::{HardSpread, IgnoredOncePlaced, MinClusters, Mode, Policy, PolicyRules};

pub fn of(policy: &Policy, settings: &KarmadaSettings) -> PolicyRules {
    let (affinities, ignores_spread) = (&Options::of(policy).affinities, Options::ignores_spread(policy));
    let spread_by = |field: &str| policy.spread.iter().find(|it| *it.by == *field && !ignores_spread);
    let regions = spread_by("region").filter(|it| it.min.or(it.max).is_some());
    PolicyRules {
        alternatives: (!affinities.is_empty()).then(|| affinities.iter().map(|it| it.tiers.clone()).collect()),
        needed_labels: policy.spread.iter().map(|it| it.by.clone()).filter(|by| TOPOLOGY.contains(&&**by)).collect(),
        min_clusters: match spread_by("cluster").and_then(|it| it.min) {
            Some(least) => MinClusters::Count(least),
            None if policy.mode == Mode::Duplicate => MinClusters::AsManyAsAsked,
            None => MinClusters::None,
        },
        spread: Vec::from_iter(regions.map(|it| HardSpread {
            by: it.by.clone(),
            max_skew: None,
            min_values: it.min,
            max_values: it.max,
        })),
        ignores_max: true,
        ignores_clusters: ignores_spread,
        // A divided workload that is fully placed is not scheduled again for any change to a cluster.
        ignored_once_placed: IgnoredOncePlaced {
            labels: policy.mode == Mode::Divide,
            taints: !settings.failover,
            ..IgnoredOncePlaced::TARGET
        },
        ..PolicyRules::default()
    }
}
