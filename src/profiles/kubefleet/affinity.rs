//! KubeFleet's affinity score: the weights of the preferred terms that a cluster meets.

use crate::fleet::{Policy, Preference, Property, Quantity, Records, SortOrder, Target};

pub fn scores(view: &Records, policy: &Policy, clusters: &[&Target]) -> Vec<i32> {
    let mut scores = vec![0_i32; clusters.len()];
    for Preference { weight, term, sort } in &policy.prefer {
        let sort = sort.as_ref().map(|(property, order)| (property, *order, extremes(view, policy, property)));
        for (score, target) in scores.iter_mut().zip(clusters).filter(|(_, target)| term.matches_with_reports(target)) {
            let fraction = match sort {
                None => Some(1.0),
                Some((property, order, extremes)) => property.of(target).zip(extremes).map(|(value, (low, high))| {
                    let height = (value.to_f64() - low) / (high - low);
                    if order == SortOrder::Descending { height } else { 1.0 - height }
                }),
            };
            *score = score.saturating_add((fraction.unwrap_or(0.0) * *weight as f64).round() as i32);
        }
    }
    scores
}

/// Over all clusters, even those that can never be picked. Absent if they are all alike.
fn extremes(view: &Records, policy: &Policy, property: &Property) -> Option<(f64, f64)> {
    let mut values = view.targets().filter(|target| policy.applies_to(target)).filter_map(|target| property.of(target));
    let first = values.next()?;
    let widen = |(low, high): (Quantity, Quantity), value: Quantity| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    };
    let (low, high) = values.fold((first, first), widen);
    (low < high).then(|| (low.to_f64(), high.to_f64()))
}
