//! KubeAdmiral: federated clusters, and workloads with their policies and stored placements.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::import::{
    Dump, FieldRules, Fields, Heading, Importer, Object, ScenarioBuilder, Target, Workload, condition, kube, merged,
};

const GROUP: &str = "kubeadmiral.io";
const SCHEDULER: &str = "kubeadmiral.io/global-scheduler";
const KNOWN: [&str; 24] = [
    "schedulingMode",
    "replicasStrategy",
    "clusterSelector",
    "clusterAffinity.matchExpressions",
    "clusterAffinity.matchFields",
    "tolerations.key",
    "tolerations.operator",
    "tolerations.value",
    "tolerations.effect",
    "maxClusters",
    "placement.cluster",
    "placement.preferences.minReplicas",
    "placement.preferences.maxReplicas",
    "placement.preferences.weight",
    "placement.preferences.priority",
    "autoMigration.when.podUnschedulableFor",
    "autoMigration.keepUnschedulableReplicas",
    "reschedulePolicy.disableRescheduling",
    "reschedulePolicy.replicaRescheduling.avoidDisruption",
    "reschedulePolicy.rescheduleWhen.policyContentChanged",
    "reschedulePolicy.rescheduleWhen.clusterJoined",
    "reschedulePolicy.rescheduleWhen.clusterLabelsChanged",
    "reschedulePolicy.rescheduleWhen.clusterAPIResourcesChanged",
    "stickyCluster",
];
const JSON_ANNOTATIONS: [&str; 5] =
    ["tolerations", "placements", "clusterSelector", "affinity", "migration-configuration"];
/// Each annotation replaces a field of the policy whole.
const OVERRIDES: [(&str, &str); 6] = [
    ("scheduling-mode", "schedulingMode"),
    ("sticky-cluster", "stickyCluster"),
    ("maxClusters", "maxClusters"),
    ("tolerations", "tolerations"),
    ("placements", "placement"),
    ("clusterSelector", "clusterSelector"),
];
const TRIGGERS: [(&str, &str); 4] = [
    ("policyContentChanged", "policy_changed"),
    ("clusterJoined", "cluster_joined"),
    ("clusterLabelsChanged", "labels_changed"),
    ("clusterAPIResourcesChanged", "apis_changed"),
];

fn cluster(cluster: &Object) -> Target {
    let served = cluster
        .at("status.apiResourceTypes")
        .items()
        .iter()
        .map(|it| kube::api(&it["pluralName"].text(), &it["group"].text()));
    let keys = json!({
        "taints": cluster.at("spec.taints").items().iter().map(kube::taint).collect::<Vec<_>>(),
        "apis": Some(served.collect::<BTreeSet<_>>()).filter(|apis| !apis.is_empty()),
        "kubeadmiral": { "cascading_delete": (!cluster.annotation("kubeadmiral.io/cascading-delete").is_null()).then_some(true) },
    });
    let capacity = kube::resources(cluster.at("status.resources.allocatable"));
    let used = kube::taken(&capacity, cluster.at("status.resources.available"));
    Target {
        capacity,
        used,
        unreachable: condition(cluster.at("status.conditions"), "Ready") == Some(false),
        ..Target::of(cluster, keys)
    }
}

fn annotation(object: &Object, name: &str) -> Value {
    let value = object.annotation(&format!("{GROUP}/{name}"));
    serde_json::from_str(&value.text())
        .unwrap_or_else(|_| if JSON_ANNOTATIONS.contains(&name) { Value::Null } else { value.clone() })
}

fn note_unread_annotations(object: &Object, workload: &str, builder: &mut ScenarioBuilder) {
    let is_set = |name: &&str| !object.annotation(&format!("{GROUP}/{name}")).is_null();
    for name in ["no-scheduling", "follows-object", "dry-run"].into_iter().filter(is_set) {
        builder.summary.note(Heading::NoEquivalent, &format!("the annotation {GROUP}/{name}"), workload);
    }
    for name in JSON_ANNOTATIONS.into_iter().filter(is_set).filter(|name| annotation(object, name).is_null()) {
        builder.summary.note(Heading::Skipped, &format!("the annotation {GROUP}/{name}, which is not JSON"), workload);
    }
    if !annotation(object, "migration-configuration")["workloadMigrations"].items().is_empty() {
        builder.summary.note(Heading::NoEquivalent, "workloadMigrations in the migration configuration", workload);
    }
}

fn term(term: &Value, builder: &mut ScenarioBuilder) -> Value {
    let mut names = |operator: &str| -> Vec<String> {
        term["matchFields"]
            .items()
            .iter()
            .filter(|it| it["operator"] == operator)
            .flat_map(|it| builder.mention_all(&it["values"]))
            .collect()
    };
    let only = Some(names("In")).filter(|only| !only.is_empty());
    json!({ "selector": kube::requirements(&Value::Null, term["matchExpressions"].items()), "only": only, "except": names("NotIn") })
}

fn keys(policy: &Value, object: &Object, builder: &mut ScenarioBuilder) -> Value {
    let overrides = OVERRIDES
        .map(|(name, field)| (field, annotation(object, name)))
        .into_iter()
        .filter(|(_, value)| !value.is_null());
    let (policy, affinity) = (merged(policy.clone(), overrides.collect()), annotation(object, "affinity"));
    let (divides, rescheduling) = (policy["schedulingMode"] == "Divide", &policy["reschedulePolicy"]);
    let listed: Vec<String> =
        policy["placement"].items().iter().map(|it| builder.mention(it["cluster"].text())).collect();
    let by_cluster = |field: &str, applies: bool| -> Value {
        let numbers = policy["placement"]
            .items()
            .iter()
            .filter_map(|it| Some((it["cluster"].text(), it["preferences"][field].number()?)));
        numbers.filter(|(_, number)| applies && (*number > 0 || field != "minReplicas")).collect()
    };
    let required = match affinity.is_null() {
        true => &policy["clusterAffinity"],
        false => affinity.at("clusterAffinity.requiredDuringSchedulingIgnoredDuringExecution.clusterSelectorTerms"),
    };
    let preferred = affinity.at("clusterAffinity.preferredDuringSchedulingIgnoredDuringExecution").items().iter();
    let preferred: Value =
        preferred.map(|it| merged(json!({ "weight": it["weight"] }), term(&it["preference"], builder))).collect();
    let when = &rescheduling["rescheduleWhen"];
    let is_on = |field: &str| {
        when.get(field).map_or(field == TRIGGERS[0].0 && (rescheduling.is_null() || when.is_object()), Fields::is_true)
    };
    let triggers: Vec<&str> =
        TRIGGERS.into_iter().filter(|(field, _)| is_on(field)).map(|(_, trigger)| trigger).collect();
    let migration = policy["autoMigration"].is_object().then(|| {
        let after = policy.at("autoMigration.when.podUnschedulableFor").as_str().unwrap_or("1m");
        json!({ "after": after, "keep_unschedulable": policy.at("autoMigration.keepUnschedulableReplicas").is_true().then_some(true) })
    });
    let limits = annotation(object, "migration-configuration");
    let limits: Value = limits["replicasMigrations"]
        .items()
        .iter()
        .map(|it| (builder.mention(it["cluster"].text()), it["limitedCapacity"].clone()))
        .collect();
    json!({
        "mode": (!divides).then_some("duplicate"), "clusters": policy["maxClusters"].number(), "only": Some(listed).filter(|it| !it.is_empty()),
        "selector": kube::requirements(&policy["clusterSelector"], []), "prefer": preferred,
        "affinity": Value::from_iter(required.items().iter().map(|it| term(it, builder))), "tolerations": kube::tolerations(&policy["tolerations"]),
        "weights": by_cluster("weight", divides), "min": by_cluster("minReplicas", divides), "max": by_cluster("maxReplicas", divides),
        "kubeadmiral": {
            "strategy": (policy["replicasStrategy"] == "Binpack").then_some("binpack"), "priorities": by_cluster("priority", true),
            "sticky": (rescheduling["disableRescheduling"].is_true() || policy["stickyCluster"].is_true()).then_some(true),
            "avoid_disruption": (rescheduling.at("replicaRescheduling.avoidDisruption") == false).then_some(false),
            "reschedule_when": (triggers != [TRIGGERS[0].1]).then_some(triggers), "auto_migration": migration, "limits": limits,
        },
    })
}

fn placed(federated: &Object, replicas: i64, builder: &mut ScenarioBuilder) -> BTreeMap<String, i64> {
    let own = |list: &str, inner: &'static str| {
        federated
            .at(list)
            .items()
            .iter()
            .filter(|it| it["controller"] == SCHEDULER)
            .flat_map(move |it| it[inner].items())
    };
    let count = |it: &Value| {
        it["patches"]
            .items()
            .iter()
            .find(|patch| patch["path"] == "/spec/replicas")
            .and_then(|patch| patch["value"].number())
    };
    let counts: BTreeMap<String, i64> =
        own("spec.overrides", "clusters").filter_map(|it| Some((it["cluster"].text(), count(it)?))).collect();
    let clusters = own("spec.placements", "placement").map(|it| builder.mention(it["cluster"].text()));
    clusters.map(|name| (name.clone(), counts.get(&name).copied().unwrap_or(replicas).max(0))).collect()
}

pub const IMPORTER: Importer = Importer {
    rank: 2,
    fields: FieldRules {
        amounts: &["available"],
        counts: &["maxClusters", "minReplicas", "maxReplicas"],
        choices: &[("schedulingMode", &["Duplicate", "Divide"]), ("replicasStrategy", &["Spread", "Binpack"])],
        free_form: &["clusterSelector"],
        ..FieldRules::NONE
    },
    keeps_empty: &["reschedule_when"],
    ..Importer::new("KubeAdmiral", GROUP, read)
};

fn read(dump: &Dump, builder: &mut ScenarioBuilder) {
    for object in dump.take(GROUP, &["FederatedCluster"]) {
        match condition(object.at("status.conditions"), "Joined") {
            Some(false) => builder.summary.note(Heading::Skipped, "a cluster that has not joined", &object.name),
            _ => drop(builder.targets.insert(object.name.clone(), cluster(object))),
        }
    }
    builder.settings = (
        json!({ "version": "head" }),
        "Assumed: today's KubeAdmiral with its default plugins. A dump does not show the version.",
    );
    builder.summary.note(Heading::Assumed, "today's KubeAdmiral, with its default plugins", "");
    let mut policies: BTreeMap<String, &Object> = BTreeMap::new();
    for policy in dump.take(GROUP, &["PropagationPolicy", "ClusterPropagationPolicy"]) {
        builder.summary.note_other_fields(policy, "spec", &KNOWN);
        policies.insert(if policy.kind == "PropagationPolicy" { policy.key() } else { policy.name.clone() }, policy);
    }
    // A workload is in its federated object if there is one. Hand-written manifests have only the workload.
    let federated = dump.take(GROUP, &["FederatedObject"]).into_iter().map(|it| (it, it.at("spec.template")));
    let mut seen: BTreeSet<(String, String)> = BTreeSet::new();
    for (object, template) in federated.chain(dump.take("", &kube::WORKLOAD_KINDS).into_iter().map(|it| (it, &it.body)))
    {
        let name = format!("{}/{}", object.home(), template.at("metadata.name").text());
        if !seen.insert((template["kind"].text(), name.clone())) {
            continue;
        }
        let label = |key: &str| object.label(&format!("{GROUP}/{key}")).as_str();
        let wanted = label("propagation-policy-name").map(|it| format!("{}/{it}", object.home()));
        let (policy_name, policy) = match wanted.or(label("cluster-propagation-policy-name").map(str::to_owned)) {
            _ if template.at("spec.template").is_null() || object.is_deleting() => {
                builder.summary.note(Heading::Skipped, "an object that runs no pods, or is being deleted", &name);
                continue;
            }
            None => {
                builder.summary.note(Heading::Skipped, "a workload that names no policy", &name);
                continue;
            }
            Some(wanted) if !policies.contains_key(&wanted) && object.at("spec.placements").items().is_empty() => {
                builder.summary.note(Heading::Skipped, "an unplaced workload whose policy is not in the dump", &name);
                continue;
            }
            Some(wanted) => (wanted.clone(), policies.get(&wanted).map(|policy| policy.at("spec").clone())),
        };
        let replicas = kube::replicas(template);
        let placed = placed(object, replicas, builder);
        let policy = policy.unwrap_or_else(|| {
            builder.summary.note(Heading::Assumed, "a workload whose policy is not in the dump stays where it is", &name);
            let mode = if placed.values().sum::<i64>() == replicas { "Divide" } else { "Duplicate" };
            json!({ "schedulingMode": mode, "stickyCluster": true, "placement": Value::from_iter(placed.keys().map(|it| json!({ "cluster": it }))) })
        });
        note_unread_annotations(object, &name, builder);
        let keys = merged(json!({ "apis": [kube::api_of(template)] }), keys(&policy, object, builder));
        builder.workloads.push(Workload {
            name,
            comment: format!("Policy {policy_name}."),
            replicas,
            requests: kube::pod_requests(template),
            keys,
            placed,
        });
    }
}
