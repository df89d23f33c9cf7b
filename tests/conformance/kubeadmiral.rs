use std::sync::Arc;

use fleetsim::internals::fleet::*;
use fleetsim::internals::profiles::kubeadmiral::auto_migration::MigrationInfo;
use fleetsim::internals::profiles::kubeadmiral::planner::{self, ClusterInput, PlannerOptions};
use fleetsim::internals::profiles::kubeadmiral::triggers::Snapshot;
use serde_json::{Value, json};

use crate::bench::{Answer, Bench, DEMAND};
use crate::words::*;

pub fn planner(input: &Value) -> Value {
    let preferences = &input["preferences"];
    let mut names: Vec<&str> = items(&input["clusters"]).iter().map(text).collect();
    names.retain(|name| preferences.get(name).or(preferences.get("*")).is_some());
    let cluster = |name: &&str| {
        let preference = preferences.get(name).unwrap_or(&preferences["*"]);
        ClusterInput {
            hash: planner::hash(name, text(&input["key"])),
            weight: number(&preference["weight"]),
            min: number(&preference["min"]),
            max: preference["max"].as_i64(),
            max_is_shared: preferences.get(name).is_none(),
            current: number(&input["current"][name]),
            estimated: input["estimated_capacity"][name].as_i64(),
            limited: input["limited_capacity"][name].as_i64(),
        }
    };
    let planner_options = PlannerOptions {
        avoid_disruption: flag(&input["avoid_disruption"]),
        keep_unschedulable: flag(&input["keep_unschedulable"]),
    };
    let split =
        planner::spread(number(&input["replicas"]), &names.iter().map(cluster).collect::<Vec<_>>(), planner_options);
    json!({
        "plan": Value::from_iter(names.iter().copied().zip(split.plan)),
        "overflow": Value::from_iter(names.iter().copied().zip(split.overflow).filter(|(_, count)| *count > 0)),
    })
}

const RESOURCES: [(&str, &str, i64); 3] =
    [("cpu_milli", "cpu", 1), ("memory", "memory", 1000), ("gpu", "nvidia.com/gpu", 1000)];

/// CPU and memory are always listed, because a scenario takes them for unlimited otherwise.
fn amounts(of: impl Fn(&str) -> Option<i64>) -> Value {
    let amount = |(field, name, millis): (&str, &'static str, i64)| {
        Some((name, format!("{}m", of(field).or((field != "gpu").then_some(0))? * millis)))
    };
    RESOURCES.into_iter().filter_map(amount).collect()
}

fn cluster(cluster: &Value) -> Value {
    let (allocatable, available) = (&cluster["allocatable"], &cluster["available"]);
    json!({
        "name": cluster["name"], "labels": cluster["labels"], "taints": list(&cluster["taints"], taint),
        "apis": flag(&cluster["api_missing"]).then_some(json!([])),
        "capacity": amounts(|field| allocatable[field].as_i64()),
        "used": amounts(|field| Some((number(&allocatable[field]) - number(&available[field])).max(0))),
    })
}

fn term(term: &Value) -> Value {
    let names = |operator: &str| -> Vec<&Value> {
        items(&term["fields"]).iter().filter(|it| it["operator"] == operator).map(|it| &it["values"][0]).collect()
    };
    let only = names("In");
    json!({
        "selector": selector(&Value::Null, items(&term["expressions"])), "except": names("NotIn"),
        "only": only.first().map(|first| if only.iter().all(|it| it == first) { json!([first]) } else { json!([]) }),
    })
}

fn by_cluster(input: &Value, field: &str) -> Value {
    let entries = items(&input["placements"]).iter().filter_map(|it| Some((text(&it["cluster"]), it[field].as_i64()?)));
    unless_empty(&entries.collect())
}

fn scenario(input: &Value, max_clusters: &Value) -> Value {
    let preference = |it: &Value| json!({ "weight": it["weight"], "selector": term(it)["selector"] });
    let migration = input.get("auto_migration").map(|it| json!({ "keep_unschedulable": it["keep_unschedulable"] }));
    let key = format!("{}/{}", text(&input["namespace"]), text(&input["workload"]));
    let named = ["placements", "required_affinity", "current", "auto_migration", "limited_capacity", "evicted"];
    json!({
        "scheduler": {
            "profile": "kubeadmiral",
            "kubeadmiral": { "version": input["version"], "resources_fit": input["enable_resources_fit"] },
        },
        "cluster": with_absent(items(&input["clusters"]).iter().map(cluster).collect(), &json!(named.map(|it| &input[it]))),
        "workload": [{
            "name": key.trim_start_matches('/'), "replicas": number(&input["replicas"]), "mode": input["mode"],
            "resources": amounts(|field| input["request"][field].as_i64()), "apis": "deployments.apps",
            "clusters": max_clusters, "selector": input["cluster_selector"],
            "only": unless_empty(&list(&input["placements"], |it| it["cluster"].clone())),
            "weights": by_cluster(input, "weight"), "max": by_cluster(input, "max"),
            "tolerations": list(&input["tolerations"], toleration),
            "affinity": list(&input["required_affinity"], term),
            "prefer": list(&input["preferred_affinity"], preference),
            "kubeadmiral": {
                "strategy": flag(&input["binpack"]).then_some("binpack"), "priorities": by_cluster(input, "priority"),
                "sticky": input["sticky"], "avoid_disruption": flag(&input["avoid_disruption"]),
                "auto_migration": migration, "limits": input["limited_capacity"],
            },
        }],
    })
}

fn prepare(input: &Value, max_clusters: &Value) -> Bench {
    let mut bench = Bench::new(scenario(input, max_clusters));
    for cluster in items(&input["clusters"]) {
        // A report can show more available than allocatable, which is load below zero.
        let surplus = |(field, name, millis): (&str, &str, i64)| {
            let surplus = number(&cluster["available"][field]) - number(&cluster["allocatable"][field]);
            (bench.plan.catalog.resource_named(name).unwrap(), Amount::from_millis(surplus.max(0) * millis))
        };
        let surplus = RESOURCES.into_iter().map(surplus).collect();
        bench.patch(text(&cluster["name"]), |it| it.report.used.add(&surplus, -1));
        if flag(&cluster["not_ready"]) {
            bench.patch(text(&cluster["name"]), |it| it.health = Health::Unready { since: Time::LONG_AGO });
        }
        if flag(&cluster["terminating"]) {
            bench.terminate(text(&cluster["name"]));
        }
    }
    let counts =
        |table: &Value| entries(table).map(|(name, count)| (bench.id(name), number(count))).collect::<PerTarget>();
    let migration = &input["auto_migration"];
    let stuck = MigrationInfo {
        capacity: counts(&migration["estimated_capacity"]),
        admitted: counts(&migration["scheduled_replicas"]),
    };
    let barred =
        items(&input["evicted"]).iter().map(|it| (bench.id(text(it)), bench.now + Duration::minutes(1))).collect();
    // Upstream takes a `min` above `max`, which a scenario may reach only by an `edit`.
    let min = counts(&by_cluster(input, "min"));
    bench.create(|demand| {
        (demand.annotation, demand.barred, demand.memo) =
            (Some(stuck.into_annotation()), barred, Snapshot::default().into());
        Arc::make_mut(&mut demand.policy).min = min;
    });
    for (name, count) in entries(&input["current"]) {
        bench.hub.create_binding(bench.binding(name, count.as_i64()));
    }
    bench
}

fn rejected(answer: &Answer) -> Value {
    let plugin = |note: &Note| match note {
        Note::Rejected(Rejection::MissingApi) => Some("APIResources"),
        Note::Rejected(Rejection::Taint) => Some("TaintToleration"),
        Note::Rejected(Rejection::NotListed) => Some("PlacementFilter"),
        Note::Rejected(Rejection::Selector) => Some("ClusterAffinity"),
        Note::Rejected(Rejection::Unready) => Some("ClusterReady"),
        Note::Rejected(Rejection::Terminating) => Some("ClusterTerminating"),
        Note::Rejected(Rejection::Evicted) => Some("ClusterEvicted"),
        Note::Rejected(Rejection::Full) => Some("ClusterResourcesFit"),
        _ => None,
    };
    unless_empty(&Value::from_iter(answer.notes(plugin)))
}

pub fn schedule(input: &Value) -> Value {
    // Upstream fails on a negative limit when it gets to selecting. Here that is bad input, so the earlier stages are
    // compared on a run without it.
    let refused = Bench::read(scenario(input, &input["max_clusters"])).is_err();
    let mut bench = prepare(input, if refused { &Value::Null } else { &input["max_clusters"] });
    let answer = bench.reconcile(DEMAND);
    let selected = answer.with(Note::Selected);
    let outcome = match answer.outcome {
        _ if refused && !selected.is_empty() => "error",
        Outcome::Failed(_) => "error",
        Outcome::NothingFits => "no_fit",
        _ => "ok",
    };
    let figures = |name: &str| unless_empty(&Value::from_iter(answer.figures(name)));
    let mut stages = without_nulls(json!({
        "outcome": outcome, "rejected": rejected(&answer), "scores": figures("score"),
        "selected": (!refused).then(|| unless_empty(&json!(selected))),
        "dynamic_weights": (!refused).then(|| figures("weight")),
    }));
    stages["placement"] = bench.placement().filter(|_| outcome != "error").collect();
    stages
}
