//! KubeFleet's affinity score: the weights of the preferred terms that a cluster meets.

use crate::fleet::{IdMap, Policy, Preference, Property, Quantity, Records, SortOrder, Target, TargetId};

pub fn scores(view: &Records, policy: &Policy, clusters: &[&Target]) -> Vec<i32> {
    let mut scores = vec![0_i32; clusters.len()];
    for Preference { weight, term, sort } in &policy.prefer {
        let sort = sort.as_ref().map(|(property, order)| (Heights::new(view, policy, property), *order));
        let matches_all = term.is_empty();
        let pairs = scores.iter_mut().zip(clusters);
        for (score, target) in pairs.filter(|(_, target)| matches_all || term.matches_with_reports(target)) {
            let fraction = match &sort {
                None => Some(1.0),
                Some((heights, SortOrder::Descending)) => heights.of(target),
                Some((heights, SortOrder::Ascending)) => heights.of(target).map(|height| 1.0 - height),
            };
            *score = score.saturating_add((fraction.unwrap_or(0.0) * *weight as f64).round() as i32);
        }
    }
    scores
}

/// Where each cluster stands by a property, among all clusters, even those that can never be picked.
struct Heights {
    values: IdMap<TargetId, Option<f64>>,
    /// Absent if they are all alike.
    extremes: Option<(f64, f64)>,
}

impl Heights {
    fn new(view: &Records, policy: &Policy, property: &Property) -> Self {
        let mut values: IdMap<TargetId, Option<f64>> = IdMap::with_capacity(view.target_count());
        let mut extremes: Option<(Quantity, Quantity)> = None;
        for target in view.targets().filter(|target| policy.applies_to(target)) {
            let Some(value) = property.of(target) else { continue };
            values[target.id] = Some(value.to_f64());
            match extremes.get_or_insert((value, value)) {
                (low, _) if value < *low => *low = value,
                (_, high) if value > *high => *high = value,
                _ => {}
            }
        }
        Self {
            values,
            extremes: extremes.filter(|(low, high)| low < high).map(|(low, high)| (low.to_f64(), high.to_f64())),
        }
    }

    /// From 0 for the lowest to 1 for the highest.
    fn of(&self, target: &Target) -> Option<f64> {
        let (value, (low, high)) = (self.values[target.id]?, self.extremes?);
        Some((value - low) / (high - low))
    }
}
