//! KubeFleet: member clusters, placements with their bindings and budgets, and the workloads that they select.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::fleet::Quantity;
use crate::import::kube::Resources;
use crate::import::{
    Dump, FieldRules, Fields, Heading, Importer, Object, ScenarioBuilder, Target, Workload, condition, kube, merged,
};

const GROUP: &str = "kubernetes-fleet.io";
const MAX_SILENCE: Duration = Duration::from_secs(300);
const REQUIRED: &str = "affinity.clusterAffinity.requiredDuringSchedulingIgnoredDuringExecution.clusterSelectorTerms";
const PREFERRED: &str = "affinity.clusterAffinity.preferredDuringSchedulingIgnoredDuringExecution";
const KNOWN: [&str; 13] = [
    "resourceSelectors",
    "policy.placementType",
    "policy.numberOfClusters",
    "policy.clusterNames",
    "policy.tolerations",
    "policy.topologySpreadConstraints",
    "policy.affinity.clusterAffinity.requiredDuringSchedulingIgnoredDuringExecution.clusterSelectorTerms.labelSelector",
    "policy.affinity.clusterAffinity.requiredDuringSchedulingIgnoredDuringExecution.clusterSelectorTerms.propertySelector",
    "policy.affinity.clusterAffinity.preferredDuringSchedulingIgnoredDuringExecution.weight",
    "policy.affinity.clusterAffinity.preferredDuringSchedulingIgnoredDuringExecution.preference.labelSelector",
    "policy.affinity.clusterAffinity.preferredDuringSchedulingIgnoredDuringExecution.preference.propertySorter",
    "strategy.rollingUpdate.maxUnavailable",
    "strategy.rollingUpdate.maxSurge",
];

fn agent(cluster: &Object) -> Option<&Value> {
    cluster.at("status.agentStatus").items().iter().find(|agent| agent["type"] == "MemberAgent")
}

fn last_heartbeat(cluster: &Object) -> Option<SystemTime> {
    humantime::parse_rfc3339_weak(agent(cluster)?["lastReceivedHeartbeat"].as_str()?).ok()
}

/// `latest` stands for the time of the dump.
fn cluster(cluster: &Object, latest: Option<SystemTime>, builder: &mut ScenarioBuilder) -> Target {
    let (cordons, taints): (Vec<&Value>, Vec<&Value>) =
        cluster.at("spec.taints").items().iter().partition(|it| it["key"] == "cordon-key");
    let values =
        cluster.at("status.properties").entries().map(|(name, property)| (name.clone(), property["value"].text()));
    let (properties, others): (Vec<_>, Vec<_>) = values.partition(|(_, value)| value.parse::<Quantity>().is_ok());
    others.iter().for_each(|(name, _)| {
        builder.summary.note(Heading::Skipped, &format!("the property {name}, which is no quantity"), &cluster.name)
    });
    let is = |state: &str| {
        agent(cluster).map_or(cluster.at("status").is_null(), |it| condition(&it["conditions"], state) == Some(true))
    };
    let silence = latest.zip(last_heartbeat(cluster)).and_then(|(latest, last)| latest.duration_since(last).ok());
    let keys = json!({
        "taints": taints.into_iter().map(kube::taint).collect::<Vec<_>>(), "cordoned": (!cordons.is_empty()).then_some(true),
        "properties": Value::from_iter(properties),
        "kubefleet": { "joined": (!is("Joined") && !cluster.is_deleting()).then_some(false), "unhealthy_for": (is("Joined") && !is("Healthy")).then_some("1h") },
    });
    let capacity = kube::resources(cluster.at("status.resourceUsage.allocatable"));
    let used = kube::taken(&capacity, cluster.at("status.resourceUsage.available"));
    Target { capacity, used, unreachable: silence > Some(MAX_SILENCE), ..Target::of(cluster, keys) }
}

fn property_test(test: &Value) -> String {
    let signs = [("Gt", ">"), ("Ge", ">="), ("Lt", "<"), ("Le", "<="), ("Eq", "=="), ("Ne", "!=")];
    let sign = signs.into_iter().find(|(name, _)| test["operator"] == *name).map_or("?", |(_, sign)| sign);
    format!("{} {sign} {}", test["name"].text(), test["values"][0].text())
}

fn policy(policy: &Value, builder: &mut ScenarioBuilder) -> Value {
    if policy["placementType"] == "PickFixed" {
        return json!({ "only": builder.mention_all(&policy["clusterNames"]) });
    }
    let required = |term: &Value| {
        let tests: Vec<String> =
            term.at("propertySelector.matchExpressions").items().iter().map(property_test).collect();
        json!({ "selector": kube::selector(&term["labelSelector"]), "properties": tests })
    };
    let preferred = |term: &Value| {
        let sorter = term.at("preference.propertySorter");
        let order = sorter["sortOrder"].text().to_lowercase();
        json!({ "weight": term["weight"], "selector": kube::selector(term.at("preference.labelSelector")), "sort_by": sorter["name"], "order": order })
    };
    let spread = |it: &Value| json!({ "by": it["topologyKey"], "max_skew": it["maxSkew"], "soft": (it["whenUnsatisfiable"] == "ScheduleAnyway").then_some(true) });
    let where_to = match policy.at(REQUIRED).items() {
        [only] if only["propertySelector"].is_null() => json!({ "selector": kube::selector(&only["labelSelector"]) }),
        terms => json!({ "affinity": Value::from_iter(terms.iter().map(required)) }),
    };
    let clusters = (policy["placementType"] == "PickN").then(|| policy["numberOfClusters"].number().unwrap_or(0));
    let ranking = json!({
        "prefer": Value::from_iter(policy.at(PREFERRED).items().iter().map(preferred)),
        "spread": Value::from_iter(policy["topologySpreadConstraints"].items().iter().map(spread)),
        "tolerations": kube::tolerations(&policy["tolerations"]),
    });
    merged(merged(json!({ "clusters": clusters }), where_to), ranking)
}

/// The hub's workloads and namespaces, by namespace.
struct Contents<'a> {
    workloads: BTreeMap<&'a str, Vec<&'a Object>>,
    namespaces: Vec<&'a Object>,
}

impl<'a> Contents<'a> {
    fn selected(&self, placement: &Object) -> Vec<&'a Object> {
        let within = |namespace: &str| self.workloads.get(namespace).into_iter().flatten().copied();
        let mut selected: Vec<&Object> = Vec::new();
        for selector in placement.at("spec.resourceSelectors").items() {
            let name = selector["name"].text();
            let matches = |object: &&Object| {
                if name.is_empty() { kube::selects(&selector["labelSelector"], object) } else { object.name == name }
            };
            if placement.kind == "ResourcePlacement" {
                selected.extend(within(placement.home()).filter(|it| selector["kind"] == *it.kind).filter(matches));
            } else if selector["kind"] == "Namespace" && selector["selectionScope"] != "NamespaceOnly" {
                let labelled =
                    self.namespaces.iter().copied().filter(|it| name.is_empty() && matches(it)).map(|it| &*it.name);
                selected.extend(labelled.chain([&*name]).flat_map(within));
            }
        }
        selected.sort_by_key(|object| (object.key(), &object.kind));
        selected.dedup_by_key(|object| (object.key(), object.kind.clone()));
        selected
    }
}

/// A placement moves as a whole, so several workloads in one become one replica of their sum.
fn payload(name: &str, selected: &[&Object], builder: &mut ScenarioBuilder) -> Workload {
    selected.iter().for_each(|object| object.read.set(true));
    if let [only] = selected {
        return Workload {
            name: only.key(),
            replicas: kube::replicas(&only.body),
            requests: kube::pod_requests(&only.body),
            ..Workload::default()
        };
    }
    let mut requests = Resources::from([("pods".to_owned(), 0)]);
    for object in selected {
        let each = kube::pod_requests(&object.body).into_iter().chain([("pods".to_owned(), 1000)]).collect();
        kube::add(&mut requests, &each, kube::replicas(&object.body));
    }
    let how = if selected.is_empty() {
        "no workload in the dump is one replica that takes no room"
    } else {
        "several workloads is one replica of their sum"
    };
    builder.summary.note(Heading::Changed, &format!("a placement of {how}"), name);
    Workload { name: name.to_owned(), replicas: 1, requests, ..Workload::default() }
}

fn selects_by_label(placement: &Object) -> bool {
    placement.at("spec.resourceSelectors").items().iter().any(|it| it["kind"] == "Namespace" && it["name"].is_null())
}

fn scoped(object: &Object, name: String) -> String {
    if object.kind.starts_with("Cluster") { name } else { format!("{}/{name}", object.home()) }
}

pub const IMPORTER: Importer = Importer {
    rank: 1,
    fields: FieldRules {
        amounts: &["available"],
        counts: &["numberOfClusters"],
        choices: &[("placementType", &["PickAll", "PickN", "PickFixed"])],
        check: |it| {
            (it["placementType"] == "PickN" && it["numberOfClusters"].is_null())
                .then_some("PickN needs `numberOfClusters`")
        },
        ..FieldRules::NONE
    },
    defaults: &[
        ("revisionHistoryLimit", "10"),
        ("statusReportingScope", "ClusterScopeOnly"),
        ("strategy.type", "RollingUpdate"),
    ],
    ..Importer::new("KubeFleet", GROUP, read)
};

fn read(dump: &Dump, builder: &mut ScenarioBuilder) {
    let clusters = dump.take(GROUP, &["MemberCluster"]);
    let latest = clusters.iter().filter_map(|cluster| last_heartbeat(cluster)).max();
    builder.targets = clusters.iter().map(|it| (it.name.clone(), cluster(it, latest, builder))).collect();
    builder.settings =
        (json!({ "force_delete": "15m" }), "Assumed: the hub's default flags, which a dump does not show.");
    builder.summary.note(
        Heading::Assumed,
        "the hub runs with its default flags, and every cluster serves every API",
        "",
    );

    let mut contents = Contents { workloads: BTreeMap::new(), namespaces: dump.peek(&["Namespace"]) };
    if contents.namespaces.is_empty() && dump.peek(&["ClusterResourcePlacement"]).into_iter().any(selects_by_label) {
        builder.summary.note(Heading::Assumed, "no namespace matches a label; add namespaces to `kubectl get`", "");
    }
    dump.peek(&kube::WORKLOAD_KINDS)
        .into_iter()
        .for_each(|it| contents.workloads.entry(it.home()).or_default().push(it));
    let mut bindings: BTreeMap<String, Vec<&Object>> = BTreeMap::new();
    for binding in dump.take(GROUP, &["ClusterResourceBinding", "ResourceBinding"]) {
        bindings
            .entry(scoped(binding, binding.label("kubernetes-fleet.io/parent-CRP").text()))
            .or_default()
            .push(binding);
    }
    let mut budgets: BTreeMap<String, &Object> = dump
        .take(GROUP, &["ClusterResourcePlacementDisruptionBudget"])
        .into_iter()
        .map(|it| (it.name.clone(), it))
        .collect();
    for placement in dump.take(GROUP, &["ClusterResourcePlacement", "ResourcePlacement"]) {
        let name = scoped(placement, placement.name.clone());
        if placement.is_deleting() {
            builder.summary.note(Heading::Skipped, "a placement that is being deleted", &name);
            continue;
        }
        builder.summary.note_other_fields(placement, "spec", &KNOWN);
        let mut workload = payload(&name, &contents.selected(placement), builder);
        for binding in bindings.remove(&name).unwrap_or_default() {
            if binding.at("spec.state") == "Bound" && !binding.is_deleting() {
                workload.placed.insert(builder.mention(binding.at("spec.targetCluster").text()), workload.replicas);
            } else {
                builder.summary.note(
                    Heading::Skipped,
                    "a binding that is not Bound, or is being deleted",
                    &binding.name,
                );
            }
        }
        let (rolling, budget) = (
            placement.at("spec.strategy.rollingUpdate"),
            budgets.remove(&name).map_or(&Value::Null, |it| it.at("spec")),
        );
        let pacing = json!({
            "budget": { "min_available": budget["minAvailable"], "max_unavailable": budget["maxUnavailable"] },
            "kubefleet": { "max_unavailable": rolling["maxUnavailable"], "max_surge": rolling["maxSurge"] },
        });
        let keys = merged(merged(json!({ "mode": "duplicate" }), policy(placement.at("spec.policy"), builder)), pacing);
        builder.workloads.push(Workload { comment: format!("Placement {name}."), keys, ..workload });
    }
    let unused = bindings.values().flatten().chain(budgets.values());
    unused.for_each(|it| {
        builder.summary.note(Heading::Skipped, "a binding or budget whose placement is not in the dump", &it.name)
    });
}
