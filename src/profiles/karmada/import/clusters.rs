//! Karmada's clusters. Their labels and their fields are separate things, which share a scenario's `labels`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::names::GROUP;
use crate::import::{Dump, Fields, Heading, KeyFields, Object, ScenarioBuilder, Target, condition, kube};

const CORDON: &str = "cluster.karmada.io/unschedulable";
/// The simulated controllers put these on by themselves.
const HEALTH_TAINTS: [&str; 2] = ["cluster.karmada.io/not-ready", "cluster.karmada.io/unreachable"];
const TOPOLOGY: [&str; 3] = ["provider", "region", "zone"];
/// The lower bounds of the grades that a cluster gets unless it brings its own, in cores and GiB.
const DEFAULT_GRADES: [(u32, u32); 9] =
    [(0, 0), (1, 4), (2, 16), (4, 32), (8, 64), (16, 128), (32, 256), (64, 512), (128, 1024)];
const FIELDS: KeyFields = &[
    ("name", "metadata.name"),
    ("labels", "metadata.labels"),
    ("taints", "spec.taints"),
    ("apis", "status.apiEnablements"),
    ("capacity", "status.resourceSummary.allocatable"),
    ("used", "status.resourceSummary.allocated"),
    ("pending", "status.resourceSummary.allocating"),
    ("karmada", "spec.resourceModels"),
];

pub struct Clusters<'a> {
    all: Vec<&'a Object>,
    /// The fields whose names stand for them in the scenario, so that a label of that name has to give way.
    taken: Vec<&'static str>,
}

fn field(cluster: &Object, name: &str) -> Option<String> {
    let zones = Some(cluster.at("spec.zones").texts().join(",")).filter(|zones| name == "zone" && !zones.is_empty());
    zones.or_else(|| cluster.at("spec")[name].word())
}

/// Whether a field selector or a spread constraint anywhere in `value` reads the field.
fn reads_field(value: &Value, name: &str) -> bool {
    value["spreadByField"] == name
        || value.at("fieldSelector.matchExpressions").items().iter().any(|it| it["key"] == name)
        || value.items().iter().chain(value.entries().map(|(_, inner)| inner)).any(|inner| reads_field(inner, name))
}

impl Clusters<'_> {
    /// What the scenario calls a label.
    pub fn label(&self, key: &str) -> String {
        if self.taken.contains(&key) { format!("label/{key}") } else { key.to_owned() }
    }

    pub fn matching(&self, affinity: &Value) -> BTreeSet<String> {
        let (names, excluded) = (affinity["clusterNames"].texts(), affinity["exclude"].texts());
        let matches = |cluster: &&&Object| {
            (names.is_empty() || names.contains(&cluster.name))
                && !excluded.contains(&cluster.name)
                && kube::selects(&affinity["labelSelector"], cluster.at("metadata.labels"))
                && kube::passes(affinity.at("fieldSelector.matchExpressions"), |name| field(cluster, name))
        };
        self.all.iter().filter(matches).map(|cluster| cluster.name.clone()).collect()
    }

    fn target(&self, cluster: &Object) -> Target {
        let labels = cluster.at("metadata.labels").entries().map(|(key, value)| (self.label(key), value.text()));
        let fields = TOPOLOGY.into_iter().filter_map(|name| Some((name.to_owned(), field(cluster, name)?)));
        let is_own = |taint: &&Value| taint["key"] == CORDON || HEALTH_TAINTS.contains(&&*taint["key"].text());
        let (own, taints): (Vec<&Value>, Vec<&Value>) = cluster.at("spec.taints").items().iter().partition(is_own);
        let served = cluster.at("status.apiEnablements").items().iter().flat_map(|group| {
            group["resources"]
                .items()
                .iter()
                .map(|it| kube::api(&it["name"].text(), &kube::group_of(&group["groupVersion"])))
        });
        let keys = json!({
            "labels": Value::from_iter(labels.chain(fields)),
            "taints": taints.into_iter().map(kube::taint).collect::<Vec<_>>(),
            "cordoned": own.iter().any(|it| it["key"] == CORDON).then_some(true),
            "apis": Some(served.collect::<BTreeSet<_>>()).filter(|apis| !apis.is_empty()),
            "karmada": { "models": models(cluster) },
        });
        let summary = cluster.at("status.resourceSummary");
        let [capacity, used, pending] =
            ["allocatable", "allocated", "allocating"].map(|part| kube::resources(&summary[part]));
        let unreachable = condition(cluster.at("status.conditions"), "Ready") == Some(false);
        Target { capacity, used, pending, unreachable, ..Target::of(cluster, FIELDS, keys) }
    }
}

/// Empty unless the cluster has reported how many nodes each grade has.
fn models(cluster: &Object) -> Vec<Value> {
    let counts = cluster.at("status.resourceSummary.allocatableModelings").items();
    let grade = |number: i64, free: Value| {
        let count = counts.iter().find(|it| it["grade"].number().unwrap_or(0) == number);
        json!({ "free": free, "nodes": count.and_then(|it| it["count"].number()).unwrap_or(0) })
    };
    let bounds = |model: &Value| {
        let least: Value = model["ranges"]
            .items()
            .iter()
            .map(|it| (it["name"].text(), it["min"].word().unwrap_or_else(|| "0".to_owned())))
            .collect();
        kube::resources(&least).into_iter().map(|(name, millis)| (name, kube::amount(millis))).collect()
    };
    match cluster.at("spec.resourceModels").items() {
        _ if counts.is_empty() => Vec::new(),
        [] => DEFAULT_GRADES
            .iter()
            .zip(0..)
            .map(|((cpu, gib), number)| grade(number, json!({ "cpu": cpu, "memory": format!("{gib}Gi") })))
            .collect(),
        own => own.iter().map(|model| grade(model["grade"].number().unwrap_or(0), bounds(model))).collect(),
    }
}

pub fn read<'a>(dump: &'a Dump, builder: &mut ScenarioBuilder) -> Clusters<'a> {
    let all = dump.take(GROUP, &["Cluster"]);
    let is_taken = |name: &&str| {
        let is_in_use = || {
            all.iter().any(|it| field(it, name).is_some())
                || dump.all().any(|it| reads_field(it.at("spec.placement"), name))
        };
        all.iter().any(|it| it.label(name).word() != field(it, name)) && is_in_use()
    };
    let clusters = Clusters { taken: TOPOLOGY.into_iter().filter(is_taken).collect(), all };
    for cluster in &clusters.all {
        for name in clusters.taken.iter().filter(|name| !cluster.label(name).is_null()) {
            let remark =
                format!("the label {name} is {} here, since {name} stands for spec.{name}", clusters.label(name));
            builder.summary.note(Heading::Changed, &remark, &cluster.name);
        }
        builder.targets.insert(cluster.name.clone(), clusters.target(cluster));
    }
    clusters
}
