//! A KubeAdmiral policy, with the annotations that replace its fields, as a workload's keys.

use serde_json::{Value, json};

use super::names::GROUP;
use crate::import::{Fields, Heading, KeyFields, Object, ScenarioBuilder, kube, merged};

pub const FIELDS: KeyFields = &[
    ("clusters", "spec.maxClusters"),
    ("only", "spec.placement"),
    ("selector", "spec.clusterSelector"),
    ("affinity", "spec.clusterAffinity"),
    ("tolerations", "spec.tolerations"),
    ("weights", "spec.placement"),
    ("min", "spec.placement"),
    ("max", "spec.placement"),
    ("kubeadmiral", "spec"),
];
pub const KNOWN: [&str; 24] = [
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

pub fn annotation(object: &Object, name: &str) -> Value {
    let value = object.annotation(&format!("{GROUP}/{name}"));
    serde_json::from_str(&value.text())
        .unwrap_or_else(|_| if JSON_ANNOTATIONS.contains(&name) { Value::Null } else { value.clone() })
}

pub fn note_unread_annotations(object: &Object, workload: &str, builder: &mut ScenarioBuilder) {
    let is_set = |name: &&str| !object.annotation(&format!("{GROUP}/{name}")).is_null();
    for name in ["follows-object", "retain-replicas"].into_iter().filter(is_set) {
        builder.summary.note(Heading::NoEquivalent, &format!("the annotation {GROUP}/{name}"), workload);
    }
    for name in JSON_ANNOTATIONS.into_iter().filter(is_set).filter(|name| annotation(object, name).is_null()) {
        builder.summary.note(Heading::Skipped, &format!("the annotation {GROUP}/{name}, which is not JSON"), workload);
    }
    if !annotation(object, "migration-configuration")["workloadMigrations"].items().is_empty() {
        builder.summary.note(Heading::NoEquivalent, "workloadMigrations in the migration configuration", workload);
    }
}

/// Absent if it is malformed. All its entries on the name have to hold.
fn term(term: &Value, builder: &mut ScenarioBuilder) -> Option<Value> {
    let (mut only, mut except): (Option<Vec<String>>, Vec<String>) = (None, Vec::new());
    for field in term["matchFields"].items() {
        let [name] = &field["values"].texts()[..] else { return None };
        match field["operator"].as_str().filter(|_| field["key"] == "metadata.name")? {
            "In" => only.get_or_insert_with(|| vec![builder.mention(name.clone())]).retain(|it| it == name),
            "NotIn" => except.push(builder.mention(name.clone())),
            _ => return None,
        }
    }
    let only = only.or(term.is_blank().then(Vec::new));
    Some(
        json!({ "selector": kube::requirements(&Value::Null, term["matchExpressions"].items()), "only": only, "except": except }),
    )
}

/// A cluster that reaches a malformed term is rejected, so the terms after one never count.
fn required_terms(terms: &[Value], object: &Object, builder: &mut ScenarioBuilder) -> Vec<Value> {
    let mut valid: Vec<Value> = terms.iter().map_while(|it| term(it, builder)).collect();
    if valid.len() < terms.len() {
        let remark = "affinity terms from one that KubeAdmiral finds malformed; `matchFields` takes one name";
        builder.summary.note(Heading::Skipped, remark, &object.key());
        valid.push(json!({ "only": [] }));
    }
    valid
}

pub fn keys(policy: &Value, object: &Object, builder: &mut ScenarioBuilder) -> Value {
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
        preferred.map(|it| json!({ "weight": it["weight"], "selector": kube::requirements(&Value::Null, it.at("preference.matchExpressions").items()) })).filter(|it| it["selector"] != "").collect();
    let when = &rescheduling["rescheduleWhen"];
    let is_on = |field: &str| {
        when.get(field).map_or(field == TRIGGERS[0].0 && (rescheduling.is_null() || when.is_object()), Fields::is_true)
    };
    let triggers: Vec<&str> =
        TRIGGERS.into_iter().filter(|(field, _)| is_on(field)).map(|(_, trigger)| trigger).collect();
    let reschedule_when = if rescheduling.is_null() || when.is_object() {
        json!((triggers != [TRIGGERS[0].1]).then_some(triggers))
    } else {
        json!("never")
    };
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
        "affinity": required_terms(required.items(), object, builder), "tolerations": kube::tolerations(&policy["tolerations"]),
        "weights": by_cluster("weight", divides), "min": by_cluster("minReplicas", divides), "max": by_cluster("maxReplicas", divides),
        "kubeadmiral": {
            "strategy": (policy["replicasStrategy"] == "Binpack").then_some("binpack"), "priorities": by_cluster("priority", true),
            "sticky": (rescheduling["disableRescheduling"].is_true() || policy["stickyCluster"].is_true()).then_some(true),
            "avoid_disruption": (rescheduling.at("replicaRescheduling.avoidDisruption") == false).then_some(false),
            "reschedule_when": reschedule_when, "auto_migration": migration, "limits": limits,
        },
    })
}
