//! KubeAdmiral: federated clusters, and workloads with their policies and stored placements.

mod names;
mod overrides;
mod policy;
mod workloads;

use std::collections::BTreeSet;

use serde_json::json;

use self::names::GROUP;
use crate::import::{
    Dump, DumpRules, FieldRules, Fields, Heading, Importer, KeyFields, Object, ScenarioBuilder, Target, condition, kube,
};

const CLUSTER_FIELDS: KeyFields = &[
    ("name", "metadata.name"),
    ("labels", "metadata.labels"),
    ("taints", "spec.taints"),
    ("apis", "status.apiResourceTypes"),
    ("capacity", "status.resources.allocatable"),
    ("used", "status.resources.available"),
    ("pending", "status.resources.available"),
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
    let available = cluster.at("status.resources.available");
    // A resource that is missing from what is available has none left.
    let mut used = Some(capacity.clone()).filter(|_| !available.is_blank()).unwrap_or_default();
    used.extend(kube::taken(&capacity, available));
    Target {
        capacity,
        used,
        unreachable: condition(cluster.at("status.conditions"), "Ready") == Some(false),
        ..Target::of(cluster, CLUSTER_FIELDS, keys)
    }
}

pub const IMPORTER: Importer = Importer {
    rank: 2,
    fields: FieldRules {
        amounts: &["available"],
        counts: &["maxClusters", "minReplicas", "maxReplicas"],
        choices: &[("schedulingMode", &["Duplicate", "Divide"]), ("replicasStrategy", &["Spread", "Binpack"])],
        durations: &["podUnschedulableFor"],
        free_form: &["clusterSelector"],
        check: |it| {
            let (least, most) = (it["minReplicas"].number()?, it["maxReplicas"].number()?);
            (least > most).then_some("`minReplicas` is above `maxReplicas`")
        },
    },
    keeps_empty: &["reschedule_when"],
    dump: DumpRules {
        skipped_fields: &[("status", "typedRefCount"), ("clusters", "lastObservedGeneration")],
        ..DumpRules::NONE
    },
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
    workloads::read(dump, builder);
}
