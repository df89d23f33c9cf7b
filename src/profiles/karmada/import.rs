//! Karmada: clusters, bindings with their copy of the placement, and policies for workloads that have no binding.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::import::{
    Dump, DumpRules, FieldRules, Fields, Heading, Importer, Object, ScenarioBuilder, Target, Workload, condition, kube,
    merged,
};

const GROUP: &str = "karmada.io";
const CORDON: &str = "cluster.karmada.io/unschedulable";
/// The simulated controllers put these on by themselves.
const HEALTH_TAINTS: [&str; 2] = ["cluster.karmada.io/not-ready", "cluster.karmada.io/unreachable"];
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
const POLICY_FIELDS: [&str; 2] = ["resourceSelectors", "priority"];
const BINDING_FIELDS: [&str; 6] = [
    "resource",
    "replicas",
    "replicaRequirements.resourceRequest",
    "replicaRequirements.namespace",
    "clusters",
    "schedulePriority",
];
const FAILOVER: &str = "Assumed: failover is off, as it is by default. A dump cannot show that. If your controller manager has the
Failover gate and --enable-no-execute-taint-eviction, and a ClusterTaintPolicy taints unready clusters, set it to true.";

/// The fields that are read under `spec`: those of its placement, and these others.
fn known(others: &[&str]) -> Vec<String> {
    let terms = TERMS.iter().flat_map(|term| TERM_FIELDS.map(|field| format!("{term}.{field}")));
    let placement = terms.chain(PLACEMENT_FIELDS.map(str::to_owned)).map(|field| format!("placement.{field}"));
    placement.chain(others.iter().map(ToString::to_string)).collect()
}

fn cluster(cluster: &Object, builder: &mut ScenarioBuilder) -> Target {
    let zones = Some(cluster.at("spec.zones").texts().join(","))
        .filter(|it| !it.is_empty())
        .unwrap_or(cluster.at("spec.zone").text());
    let fields = [
        ("provider", cluster.at("spec.provider").text()),
        ("region", cluster.at("spec.region").text()),
        ("zone", zones),
    ];
    let fields: Value = fields.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    for (field, _) in fields.entries().filter(|(field, value)| ![&Value::Null, *value].contains(&cluster.label(field)))
    {
        builder.summary.note(Heading::Changed, &format!("the label {field} gives way to spec.{field}"), &cluster.name);
    }
    if !cluster.at("status.resourceSummary.allocatableModelings").is_null() {
        builder.summary.note(
            Heading::NoEquivalent,
            "resource models; estimates go by the summary, and so can be higher",
            &cluster.name,
        );
    }
    let (own, taints): (Vec<&Value>, Vec<&Value>) = cluster
        .at("spec.taints")
        .items()
        .iter()
        .partition(|it| it["key"] == CORDON || HEALTH_TAINTS.contains(&&*it["key"].text()));
    let served = cluster.at("status.apiEnablements").items().iter().flat_map(|group| {
        group["resources"]
            .items()
            .iter()
            .map(|it| kube::api(&it["name"].text(), &kube::group_of(&group["groupVersion"])))
    });
    let keys = json!({
        "labels": merged(kube::labels(cluster.at("metadata.labels")), fields),
        "taints": taints.into_iter().map(kube::taint).collect::<Vec<_>>(),
        "cordoned": own.iter().any(|it| it["key"] == CORDON).then_some(true),
        "apis": Some(served.collect::<BTreeSet<_>>()).filter(|apis| !apis.is_empty()),
    });
    let [capacity, used] =
        ["allocatable", "allocated"].map(|part| kube::resources(&cluster.at("status.resourceSummary")[part]));
    Target {
        capacity,
        used,
        unreachable: condition(cluster.at("status.conditions"), "Ready") == Some(false),
        ..Target::of(cluster, keys)
    }
}

fn term(affinity: &Value, builder: &mut ScenarioBuilder) -> Value {
    let expressions =
        ["labelSelector.matchExpressions", "fieldSelector.matchExpressions"].map(|path| affinity.at(path).items());
    json!({
        "selector": kube::requirements(affinity.at("labelSelector.matchLabels"), expressions.into_iter().flatten()),
        "only": Some(builder.mention_all(&affinity["clusterNames"])).filter(|names| !names.is_empty()),
        "except": builder.mention_all(&affinity["exclude"]),
    })
}

/// The shared `weights` if every entry only names clusters, and otherwise Karmada's own.
fn weights(list: &[Value], builder: &mut ScenarioBuilder) -> (Value, Value) {
    let names_only = |it: &Value| {
        it["targetCluster"].entries().all(|(key, _)| key == "clusterNames")
            && !it.at("targetCluster.clusterNames").items().is_empty()
    };
    if !list.iter().all(names_only) {
        return (
            Value::Null,
            list.iter()
                .map(|it| merged(json!({ "weight": it["weight"] }), term(&it["targetCluster"], builder)))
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

fn keys(name: &str, placement: &Value, uid: &Value, builder: &mut ScenarioBuilder) -> Value {
    let scheduling = &placement["replicaScheduling"];
    let strategy = match &scheduling["weightPreference"] {
        _ if scheduling.is_null() || scheduling["replicaSchedulingType"] == "Duplicated" => None,
        _ if scheduling["replicaDivisionPreference"] == "Aggregated" => Some("aggregated"),
        preference if !preference["dynamicWeight"].is_null() => Some("dynamic_weight"),
        _ => Some("static_weight"),
    };
    let is_static = strategy == Some("static_weight");
    let (shared, own) =
        weights(if is_static { scheduling.at("weightPreference.staticWeightList").items() } else { &[] }, builder);
    let mut constraints = placement["spreadConstraints"].items().iter().filter(|it| it["spreadByLabel"].is_null());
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
        match constraint["spreadByField"].as_str().unwrap_or("cluster") {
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
        let overflow: Value = affinity["overflowAffinities"].items().iter().map(|it| term(it, builder)).collect();
        ordered.push(merged(
            merged(json!({ "name": affinity["affinityName"] }), term(affinity, builder)),
            json!({ "overflow": overflow }),
        ));
    }
    let Value::Object(mut affinity) = term(&placement["clusterAffinity"], builder) else { return Value::Null };
    let except = affinity.shift_remove("except").filter(|names| !names.items().is_empty());
    let rest = json!({
        "affinity": except.map(|names| json!([{ "except": names }])), "clusters": clusters, "spread": spread, "weights": shared,
        "tolerations": Value::from_iter(placement["clusterTolerations"].items().iter().map(toleration)),
        "karmada": { "strategy": strategy, "weights": own, "affinities": ordered, "uid": uid },
    });
    merged(merged(json!({ "mode": strategy.is_none().then_some("duplicate") }), affinity.into()), rest)
}

/// Namespaced first, then by priority, by how closely it names the workload, and by name.
fn claiming<'a>(policies: &BTreeMap<&str, Vec<&'a Object>>, workload: &Object) -> Option<&'a Object> {
    let closeness = |selector: &Value| match (selector["name"].as_str(), &selector["labelSelector"]) {
        _ if selector["kind"] != *workload.kind
            || selector["namespace"].as_str().is_some_and(|it| it != workload.home()) =>
        {
            None
        }
        (Some(name), _) => (name == workload.name).then_some(2),
        (None, Value::Null) => Some(0),
        (None, labels) => kube::selects(labels, workload).then_some(1),
    };
    let rank = |policy: &&'a Object| {
        let closeness = policy.at("spec.resourceSelectors").items().iter().filter_map(closeness).max()?;
        Some(((policy.at("spec.priority").number().unwrap_or(0), closeness, Reverse(&policy.name)), *policy))
    };
    [workload.home(), ""]
        .into_iter()
        .find_map(|scope| policies.get(scope)?.iter().filter_map(rank).max_by_key(|(rank, _)| *rank))
        .map(|(_, it)| it)
}

fn of_binding(name: String, spec: &Value, builder: &mut ScenarioBuilder) {
    let (replicas, requests) =
        (spec["replicas"].number().unwrap_or(0), kube::resources(spec.at("replicaRequirements.resourceRequest")));
    if spec["placement"].is_null() || (replicas == 0 && spec["replicaRequirements"].is_null()) {
        return builder.summary.note(
            Heading::Skipped,
            "a binding of something that runs no pods, or only follows another",
            &name,
        );
    }
    let placed = spec["clusters"]
        .items()
        .iter()
        .map(|it| (builder.mention(it["name"].text()), it["replicas"].number().unwrap_or(0)))
        .collect();
    let mut keys = merged(
        json!({ "apis": [kube::api_of(&spec["resource"])] }),
        keys(&name, &spec["placement"], spec.at("resource.uid"), builder),
    );
    keys["karmada"]["priority"] = json!(spec.at("schedulePriority.priority").number());
    builder.workloads.push(Workload { name, replicas, requests, keys, placed, ..Workload::default() });
}

pub const IMPORTER: Importer = Importer {
    rank: 3,
    dump: DumpRules { skipped_fields: &["aggregatedStatus"], ..DumpRules::NONE },
    fields: FieldRules {
        amounts: &["resourceRequest", "allocated"],
        counts: &["minGroups", "maxGroups"],
        choices: &[
            ("replicaSchedulingType", &["Duplicated", "Divided"]),
            ("replicaDivisionPreference", &["Aggregated", "Weighted"]),
            ("dynamicWeight", &["AvailableReplicas"]),
            ("spreadByField", &["cluster", "region", "zone", "provider"]),
        ],
        ..FieldRules::NONE
    },
    defaults: &[("conflictResolution", "Abort"), ("preemption", "Never"), ("schedulerName", "default-scheduler")],
    ..Importer::new("Karmada", GROUP, read)
};

fn read(dump: &Dump, builder: &mut ScenarioBuilder) {
    builder.targets =
        dump.take(GROUP, &["Cluster"]).into_iter().map(|it| (it.name.clone(), cluster(it, builder))).collect();
    builder.settings = (json!({ "failover": false, "descheduler": false }), FAILOVER);
    builder.summary.note(Heading::Assumed, "failover and the descheduler are off; see [scheduler.karmada]", "");
    let (in_policy, in_binding) = (known(&POLICY_FIELDS), known(&BINDING_FIELDS));
    if !dump.peek(&["ClusterTaintPolicy"]).is_empty() {
        builder.summary.note(
            Heading::Assumed,
            "failover is off, although a ClusterTaintPolicy suggests that it is on",
            "",
        );
    }
    let mut policies: BTreeMap<&str, Vec<&Object>> = BTreeMap::new();
    for policy in dump.take(GROUP, &["PropagationPolicy", "ClusterPropagationPolicy"]) {
        builder.summary.note_other_fields(policy, "spec", &in_policy);
        policies.entry(if policy.kind == "PropagationPolicy" { policy.home() } else { "" }).or_default().push(policy);
    }
    let mut bound: BTreeSet<(String, String)> = BTreeSet::new();
    for binding in dump.take(GROUP, &["ResourceBinding", "ClusterResourceBinding"]) {
        let resource = binding.at("spec.resource");
        let name =
            format!("{}/{}", resource["namespace"].text(), resource["name"].text()).trim_start_matches('/').to_owned();
        bound.insert((resource["kind"].text(), name.clone()));
        builder.summary.note_other_fields(binding, "spec", &in_binding);
        match binding.is_deleting() {
            true => builder.summary.note(Heading::Skipped, "a binding that is being deleted", &name),
            false => of_binding(name, binding.at("spec"), builder),
        }
    }
    for workload in
        dump.take("", &kube::WORKLOAD_KINDS).into_iter().filter(|it| !bound.contains(&(it.kind.clone(), it.key())))
    {
        let Some(policy) = claiming(&policies, workload) else {
            builder.summary.note(Heading::Skipped, "a workload that no policy selects", &workload.key());
            continue;
        };
        let (name, body) = (workload.key(), &workload.body);
        let keys = merged(
            json!({ "apis": [kube::api_of(body)] }),
            keys(&name, policy.at("spec.placement"), workload.at("metadata.uid"), builder),
        );
        let comment = format!("Policy {}. It has no binding yet.", policy.name);
        builder.workloads.push(Workload {
            name,
            comment,
            replicas: kube::replicas(body),
            requests: kube::pod_requests(body),
            keys,
            placed: BTreeMap::new(),
        });
    }
}
