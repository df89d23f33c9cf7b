//! The shared keys of a workload that Karmada ignores.

use super::keys::{KarmadaSettings, WorkloadKeys};
use super::options::Strategy;
use crate::keys::{Warnings, Written, WrittenWorkload};

pub fn warn_of_workload(
    WrittenWorkload { policy, clusters, .. }: &WrittenWorkload<'_>,
    settings: &KarmadaSettings,
    warnings: &mut Warnings,
) {
    warnings.ignores_key(policy.min.as_ref());
    warnings.ignores_key(policy.max.as_ref());
    warnings.ignores_key(policy.budget.as_ref());
    warnings.ignores_key(policy.rollout.as_ref());
    warnings.ignores_key(policy.prefer.as_ref());
    warnings.ignores_in_each(policy.spread.as_ref(), |it| it.max_skew.written());
    warnings.ignores_in_each(policy.spread.as_ref(), |it| it.soft.written());
    policy.warn_if_duplicated(&[&policy.weights], warnings);
    if !settings.failover {
        warnings.ignores_in_each(policy.tolerations.as_ref(), |it| it.lasts.as_ref());
    }

    let own: Option<&WorkloadKeys> = policy.profiles.0.iter().find_map(|table| table.get());
    let own_weights = own.and_then(|own| own.weights.as_ref()).filter(|list| !list.is_empty());
    let weights = policy.weights.as_ref().map(Written::span).or(own_weights.map(Written::span));
    match (weights.filter(|_| !policy.is_duplicated()), own.and_then(|own| own.strategy)) {
        (Some(weights), Some(Strategy::DynamicWeight | Strategy::Aggregated)) => {
            warnings.ignores(weights, "weights with this strategy")
        }
        (Some(_), _) => {
            let beside_weights = |key: &str| format!("`{key}` when there are static weights");
            warnings.ignores_key_as(*clusters, beside_weights);
            warnings.ignores_key_as(policy.spread.as_ref(), beside_weights);
        }
        (None, _) => {}
    }

    for by in policy.spread.as_deref().into_iter().flatten().map(|spread| &spread.by) {
        match by.as_ref() {
            "cluster" | "region" => {}
            label @ ("zone" | "provider") => warnings
                .ignores(by.span(), &format!("a spread by `{label}`, except that it skips clusters without one")),
            label => warnings.ignores(by.span(), &format!("a spread by `{label}`; it can spread by `region`")),
        }
    }
}
