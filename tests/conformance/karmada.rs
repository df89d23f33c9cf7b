use fleetsim::internals::fleet::*;
use fleetsim::internals::profiles::karmada::estimate::estimate;
use fleetsim::internals::profiles::karmada::problems;
use fleetsim::internals::profiles::karmada::triggers::{LastPass, is_due};
use serde_json::{Value, json};

use crate::bench::{Bench, DEMAND};
use crate::words::*;

const RESOURCES: [(&str, &str, &str); 4] =
    [("cpu_milli", "cpu", "m"), ("memory_mib", "memory", "Mi"), ("pods", "pods", ""), ("gpu", "nvidia.com/gpu", "")];

fn amounts(of: impl Fn(&str) -> Option<i64>) -> Value {
    RESOURCES.into_iter().filter_map(|(field, name, unit)| Some((name, format!("{}{unit}", of(field)?)))).collect()
}

fn cluster(cluster: &Value) -> Value {
    let summary = &cluster["summary"];
    let zones = items(&cluster["zones"]).iter().map(text).collect::<Vec<_>>().join(",");
    let mut labels = cluster.get("labels").cloned().unwrap_or(json!({}));
    for (field, value) in [("provider", &cluster["provider"]), ("region", &cluster["region"]), ("zone", &json!(zones))]
    {
        assert!(labels.get(field).is_none(), "a label has the name of a field");
        labels[field] = unless_empty(value);
    }
    let grade =
        |it: &Value| json!({ "free": amounts(|field| it["min"][field].as_i64()), "nodes": number(&it["count"]) });
    json!({
        "name": cluster["name"], "labels": labels, "taints": list(&cluster["taints"], taint),
        "apis": (cluster["api_enabled"] == false).then_some(json!([])),
        "capacity": amounts(|field| Some(number(&summary["allocatable"][field]))),
        "used": amounts(|field| Some(number(&summary["allocated"][field]) + number(&summary["allocating"][field]))),
        "karmada": { "models": list(&summary["models"], grade) },
    })
}

fn term(affinity: &Value) -> Value {
    let expressions = items(&affinity["label_exprs"]).iter().chain(items(&affinity["field_exprs"]));
    json!({
        "selector": selector(&affinity["match_labels"], expressions),
        "only": unless_empty(&affinity["names"]), "except": affinity["exclude"],
    })
}

fn term_with(affinity: &Value, more: Value) -> Value {
    entries(&term(affinity)).chain(entries(&more)).map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn workload(binding: &Value) -> Value {
    let placement = &binding["placement"];
    let is_duplicated = matches!(text(&placement["strategy"]), "" | "unset" | "duplicated");
    let by_cluster = items(&placement["spread"]).iter().find(|it| it["by"] == "cluster");
    let spread = |it: &Value| json!({ "by": it["by"], "min": number(&it["min"]).max(1), "max": (it["by"] != "cluster").then(|| number(&it["max"])) });
    let affinity = |it: &Value| term_with(it, json!({ "name": it["name"], "overflow": list(&it["overflow"], term) }));
    let weight = |it: &Value| term_with(&it["target"], json!({ "weight": number(&it["weight"]) }));
    let request = |request: &Value| amounts(|field| request[field].as_i64().or((field == "cpu_milli").then_some(0)));
    json!({
        "name": "web", "replicas": number(&binding["replicas"]), "apis": "deployments.apps",
        "resources": binding.get("request").map(request), "mode": is_duplicated.then_some("duplicate"),
        "clusters": by_cluster.map(|it| number(&it["max"])), "spread": list(&placement["spread"], spread),
        "affinity": placement.get("affinity").map(term), "tolerations": list(&placement["tolerations"], toleration),
        "karmada": {
            "strategy": (!is_duplicated).then_some(&placement["strategy"]), "uid": text(&binding["uid"]),
            "weights": placement.get("weights").map(|weights| list(weights, weight)),
            "affinities": list(&placement["affinities"], affinity),
        },
    })
}

fn result(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Placed | Outcome::Partial => "ok",
        Outcome::NothingFits => "no_cluster_fit",
        Outcome::Failed(problems::NOT_ENOUGH_ROOM) => "unschedulable",
        Outcome::Failed(problem) => problem.code,
        other => other.into(),
    }
}

pub fn schedule(input: &Value) -> Value {
    let (binding, clusters) = (&input["binding"], items(&input["clusters"]));
    let mut bench = Bench::new(json!({
        "scheduler": { "profile": "karmada", "karmada": { "keep_empty": input["keep_empty"] } },
        "cluster": with_absent(clusters.iter().map(cluster).collect(), binding),
        "workload": [workload(binding)],
    }));
    for cluster in clusters {
        if cluster["ready"] == false {
            bench.patch(text(&cluster["name"]), |it| it.health = Health::Unready { since: Time::LONG_AGO });
        }
        if flag(&cluster["terminating"]) {
            bench.terminate(text(&cluster["name"]));
        }
    }
    // With no placement recorded, the wake-up runs a pass whatever else holds.
    let record = LastPass { affinity: binding["observed_affinity"].as_str().map(Name::from), ..LastPass::default() };
    bench.create(|demand| {
        (demand.memo, demand.rebalances) = (ProfileData::new(record.clone()), flag(&binding["fresh"]).into())
    });
    for held in items(&binding["previous"]) {
        bench.hub.create_binding(bench.binding(text(&held["name"]), Some(number(&held["replicas"]))));
    }
    for name in items(&binding["evicting"]) {
        bench.hub.create_binding(bench.binding(text(name), Some(0)).unscheduled(Time::ZERO, true));
    }
    let triggered = is_due(bench.records(), bench.demand(), &record);
    let answer = bench.reconcile(DEMAND);
    let view = bench.records();
    let estimates = clusters
        .iter()
        .map(|it| estimate(view, view.target(bench.id(text(&it["name"]))).unwrap(), &view.request(DEMAND)));
    without_nulls(json!({
        "result": result(answer.outcome), "clusters": Value::from_iter(bench.placement()), "triggered": triggered,
        "observed_affinity": bench.demand().memo.get::<LastPass>().unwrap().affinity,
        "feasible": answer.with(Note::Candidate), "estimates": Value::from_iter(estimates),
    }))
}
