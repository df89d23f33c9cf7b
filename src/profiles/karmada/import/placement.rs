//! A Karmada placement as a workload's keys.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::clusters::Clusters;
use crate::import::{Fields, Heading, KeyFields, ScenarioBuilder, kube, merged};

const TERM_FIELDS: [&str; 6] = [
    "affinityName",
    "labelSelector.matchLabels",
    "labelSelector.matchExpressions",
    "fieldSelector.matchExpressions",
    "clusterNames",
    "exclude",
];
const TERMS: [&str; 4] = [
    "clusterAffinity",
    "clusterAffinities",
    "clusterAffinities.overflowAffinities",
    "replicaScheduling.weightPreference.staticWeightList.targetCluster",
];
const PLACEMENT_FIELDS: [&str; 8] = [
    "clusterTolerations",
    "spreadConstraints.spreadByField",
    "spreadConstraints.minGroups",
    "spreadConstraints.maxGroups",
    "replicaScheduling.replicaSchedulingType",
    "replicaScheduling.replicaDivisionPreference",
    "replicaScheduling.weightPreference.dynamicWeight",
    "replicaScheduling.weightPreference.staticWeightList.weight",
];
/// Where the keys of a workload come from, in a policy or a binding.
pub const FIELDS: KeyFields = &[
    ("selector", "spec.placement.clusterAffinity"),
    ("only", "spec.placement.clusterAffinity.clusterNames"),
    ("affinity", "spec.placement.clusterAffinity.exclude"),
    ("clusters", "spec.placement.spreadConstraints"),
    ("spread", "spec.placement.spreadConstraints"),
    ("weights", "spec.placement.replicaScheduling.weightPreference"),
    ("tolerations", "spec.placement.clusterTolerations"),
    ("karmada", "spec.placement"),
    ("placed", "spec.clusters"),
];

/// The fields that are read under `spec`: those of its placement, and these others.
pub fn known(others: &[&str]) -> Vec<String> {
    let terms = TERMS.iter().flat_map(|term| TERM_FIELDS.map(|field| format!("{term}.{field}")));
    let placement = terms.chain(PLACEMENT_FIELDS.map(str::to_owned)).map(|field| format!("placement.{field}"));
    placement.chain(others.iter().map(ToString::to_string)).collect()
}

fn term(affinity: &Value, fleet: &Clusters<'_>, builder: &mut ScenarioBuilder) -> Value {
    let labels = affinity
        .at("labelSelector.matchLabels")
        .entries()
        .map(|(key, value)| (fleet.label(key), value.clone()))
        .collect();
    let renamed = |it: &Value| merged(it.clone(), json!({ "key": fleet.label(&it["key"].text()) }));
    let on_labels: Vec<Value> = affinity.at("labelSelector.matchExpressions").items().iter().map(renamed).collect();
    json!({
        "selector": kube::requirements(&labels, on_labels.iter().chain(affinity.at("fieldSelector.matchExpressions").items())),
        "only": Some(builder.mention_all(&affinity["clusterNames"])).filter(|names| !names.is_empty()),
        "except": builder.mention_all(&affinity["exclude"]),
    })
}

/// The shared `weights` if every entry only names clusters, and otherwise Karmada's own.
fn weights(list: &[Value], fleet: &Clusters<'_>, builder: &mut ScenarioBuilder) -> (Value, Value) {
    let names_only = |it: &Value| {
        it["targetCluster"].entries().all(|(key, value)| key == "clusterNames" || value.is_blank())
            && !it.at("targetCluster.clusterNames").items().is_empty()
    };
    if !list.iter().all(names_only) {
        return (
            Value::Null,
            list.iter()
                .map(|it| merged(json!({ "weight": it["weight"] }), term(&it["targetCluster"], fleet, builder)))
                .collect(),
        );
    }
    let mut by_name: BTreeMap<String, i64> = BTreeMap::new();
    for entry in list {
        for name in builder.mention_all(entry.at("targetCluster.clusterNames")) {
            let weight = by_name.entry(name).or_default();
            *weight = entry["weight"].number().unwrap_or(0).max(*weight);
        }
    }
    (json!(by_name), Value::Null)
}

pub fn keys(name: &str, placement: &Value, fleet: &Clusters<'_>, builder: &mut ScenarioBuilder) -> Value {
    let scheduling = &placement["replicaScheduling"];
    let strategy = match &scheduling["weightPreference"] {
        _ if scheduling.is_null() || scheduling["replicaSchedulingType"] == "Duplicated" => None,
        _ if scheduling["replicaDivisionPreference"] == "Aggregated" => Some("aggregated"),
        preference if !preference["dynamicWeight"].is_blank() => Some("dynamic_weight"),
        _ => Some("static_weight"),
    };
    let is_static = strategy == Some("static_weight");
    let (shared, own) = weights(
        if is_static { scheduling.at("weightPreference.staticWeightList").items() } else { &[] },
        fleet,
        builder,
    );
    let mut constraints = placement["spreadConstraints"].items().iter().filter(|it| it["spreadByLabel"].is_blank());
    if is_static && constraints.by_ref().count() > 0 {
        builder.summary.note(
            Heading::Skipped,
            "spread constraints beside static weights, which Karmada ignores too",
            name,
        );
    }
    let (mut clusters, mut spread): (Option<i64>, Vec<Value>) = (None, Vec::new());
    for constraint in constraints {
        let (least, most) =
            (constraint["minGroups"].number().unwrap_or(1).max(1), constraint["maxGroups"].number().unwrap_or(0));
        match constraint["spreadByField"].word().as_deref().unwrap_or("cluster") {
            "cluster" => {
                clusters = Some(most);
                spread.extend(
                    (least != if strategy.is_some() { 1 } else { most })
                        .then(|| json!({ "by": "cluster", "min": least })),
                );
            }
            field => spread.push(json!({ "by": field, "min": least, "max": most })),
        }
    }
    let toleration = |it: &Value| match it["tolerationSeconds"].number() {
        Some(seconds) => json!({ "taint": kube::toleration(it), "for": format!("{}s", seconds.max(0)) }),
        None => json!(kube::toleration(it)),
    };
    let mut ordered: Vec<Value> = Vec::new();
    for affinity in placement["clusterAffinities"].items() {
        let overflow: Value =
            affinity["overflowAffinities"].items().iter().map(|it| term(it, fleet, builder)).collect();
        ordered.push(merged(
            merged(json!({ "name": affinity["affinityName"] }), term(affinity, fleet, builder)),
            json!({ "overflow": overflow }),
        ));
    }
    let Value::Object(mut affinity) = term(&placement["clusterAffinity"], fleet, builder) else { return Value::Null };
    let except = affinity.shift_remove("except").filter(|names| !names.items().is_empty());
    let rest = json!({
        "affinity": except.map(|names| json!([{ "except": names }])), "clusters": clusters, "spread": spread, "weights": shared,
        "tolerations": Value::from_iter(placement["clusterTolerations"].items().iter().map(toleration)),
        "karmada": { "strategy": strategy, "weights": own, "affinities": ordered },
    });
    merged(merged(json!({ "mode": strategy.is_none().then_some("duplicate") }), affinity.into()), rest)
}
