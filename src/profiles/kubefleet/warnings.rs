//! The shared keys of a workload that KubeFleet ignores, or takes otherwise than they read.

use crate::fleet::{Budget, IntOrPercent, Mode};
use crate::keys::{Warnings, Written, WrittenWorkload};

pub fn warn_of_workload(
    &WrittenWorkload { is_event, replicas, clusters, policy }: &WrittenWorkload<'_>,
    warnings: &mut Warnings,
) {
    warnings.ignores_key(policy.weights.as_ref());
    warnings.ignores_key(policy.min.as_ref());
    warnings.ignores_key(policy.max.as_ref());
    warnings.ignores_in_each(policy.spread.as_ref(), |it| it.min.as_ref());
    warnings.ignores_in_each(policy.spread.as_ref(), |it| it.max.as_ref());
    warnings.ignores_in_each(policy.tolerations.as_ref(), |it| it.lasts.as_ref());

    let clusters = clusters.and_then(|count| count.low);
    let divides = match &policy.mode {
        Some(mode) => (**mode == Mode::Divide).then(|| mode.key_span()),
        None => replicas.filter(|count| !is_event && count.low != 1).map(Written::key_span),
    };
    if let Some(key) = divides.filter(|_| clusters != Some(1)) {
        let message = "the profile `kubefleet` cannot divide replicas, so each chosen cluster runs them all";
        warnings.add(key, format!(r#"{message}; write `mode = "duplicate"`"#));
    }
    warnings.ignores_key_as(policy.apis.as_ref(), |key| format!("`{key}` when it picks clusters"));
    if !is_event && clusters.is_none() {
        let without_count = |key: &str| format!("`{key}` unless `clusters` is a number");
        warnings.ignores_key_as(policy.prefer.as_ref(), without_count);
        warnings.ignores_key_as(policy.spread.as_ref(), without_count);
        let needs_count = |budget: &&Written<Option<Budget>>| {
            !matches!(***budget, None | Some(Budget::MinAvailable(IntOrPercent::Count(_))))
        };
        if let Some(budget) = policy.budget.as_ref().filter(needs_count) {
            let message = "without `clusters`, the profile `kubefleet` refuses every eviction under this budget";
            warnings.add(budget.span(), format!("{message}; write `min_available = N`"));
        }
    }
}
