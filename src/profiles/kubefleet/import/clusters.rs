//! KubeFleet's member clusters.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::names::GROUP;
use crate::fleet::Quantity;
use crate::import::{Dump, Fields, Heading, KeyFields, Object, ScenarioBuilder, Target, condition, kube, merged};

const MAX_SILENCE_SECONDS: i64 = 300;
const DEFAULT_PERIOD_SECONDS: i64 = 60;
/// What the scenario calls `total-`, which reads a figure of its own and not what pods fit within.
pub const TOTAL: &str = "capacity-";
const FIELDS: KeyFields = &[
    ("name", "metadata.name"),
    ("labels", "metadata.labels"),
    ("taints", "spec.taints"),
    ("properties", "status.properties"),
    ("capacity", "status.resourceUsage.allocatable"),
    ("used", "status.resourceUsage.available"),
    ("kubefleet", "spec.heartbeatPeriodSeconds"),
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
    let period =
        cluster.at("spec.heartbeatPeriodSeconds").number().filter(|it| *it != 0).unwrap_or(DEFAULT_PERIOD_SECONDS);
    // A beat can come 5% late.
    let longest_silence =
        Duration::from_secs(period.saturating_add(period / 20).max(MAX_SILENCE_SECONDS).unsigned_abs());
    let totals = cluster
        .at("status.resourceUsage.capacity")
        .entries()
        .map(|(name, amount)| (format!("{TOTAL}{name}"), amount.text()));
    let keys = json!({
        "labels": merged(kube::labels(cluster.at("metadata.labels")), json!({ "kubernetes-fleet.io/member-name": cluster.name })),
        "taints": taints.into_iter().map(kube::taint).collect::<Vec<_>>(), "cordoned": (!cordons.is_empty()).then_some(true),
        "properties": Value::from_iter(properties.into_iter().chain(totals)),
        "kubefleet": { "heartbeat": (period != DEFAULT_PERIOD_SECONDS).then(|| format!("{period}s")), "joined": (!is("Joined") && !cluster.is_deleting()).then_some(false), "unhealthy_for": (is("Joined") && !is("Healthy")).then_some("1h") },
    });
    let capacity = kube::resources(cluster.at("status.resourceUsage.allocatable"));
    let used = kube::taken(&capacity, cluster.at("status.resourceUsage.available"));
    Target { capacity, used, unreachable: silence > Some(longest_silence), ..Target::of(cluster, FIELDS, keys) }
}

pub fn read<'a>(dump: &'a Dump, builder: &mut ScenarioBuilder) -> Vec<&'a Object> {
    let clusters = dump.take(GROUP, &["MemberCluster"]);
    let latest = clusters.iter().filter_map(|cluster| last_heartbeat(cluster)).max();
    builder.targets = clusters.iter().map(|it| (it.name.clone(), cluster(it, latest, builder))).collect();
    clusters
}
