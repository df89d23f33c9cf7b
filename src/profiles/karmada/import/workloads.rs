//! Karmada's workloads, each from its template, its binding or both.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::clusters::Clusters;
use super::names::GROUP;
use super::overrides::OverridePolicies;
use super::placement;
use super::policies::{Policies, Selected};
use crate::import::pods::{self, InitLimits};
use crate::import::{
    Dump, FAILED_COPY_RUNS, Fields, Heading, KeyFields, Object, ScenarioBuilder, Source, Workload, kube, merged,
    overrides,
};

const POLICY_FIELDS: [&str; 2] = ["resourceSelectors", "priority"];
const BINDING_FIELDS: [&str; 8] = [
    "resource",
    "replicas",
    "replicaRequirements.resourceRequest",
    "replicaRequirements.namespace",
    "clusters",
    "schedulePriority",
    "gracefulEvictionTasks",
    "rescheduleTriggeredAt",
];
const BINDING_KEYS: KeyFields = &[
    ("name", "spec.resource.name"),
    ("replicas", "spec.replicas"),
    ("resources", "spec.replicaRequirements"),
    ("scheduler_resources", "spec.replicaRequirements"),
    ("placed", "spec.clusters"),
];

struct Hub<'a> {
    clusters: &'a Clusters<'a>,
    policies: Policies<'a>,
    overrides: OverridePolicies<'a>,
}

/// A template's API group, kind, namespace and name.
type Identity = [String; 4];

/// Why Karmada never propagates it.
fn why_held_back(template: &Object) -> Option<&'static str> {
    let namespace = template.home();
    if ["karmada-system", "karmada-cluster"].contains(&namespace)
        || namespace.starts_with("kube-")
        || namespace.starts_with("karmada-es-")
    {
        return Some("a workload in a namespace that Karmada does not propagate from");
    }
    template
        .label("resourcetemplate.karmada.io/claimed-by")
        .word()
        .map(|_| "a workload that another controller has claimed")
}

/// The count and requests. A template that is in the dump is newer than its binding, or as new.
fn pods_of(name: &str, template: Option<&Object>, binding: Option<&Object>) -> Option<Workload> {
    let spec = binding.map_or(&Value::Null, |it| it.at("spec"));
    let (count, required) = (spec["replicas"].number(), &spec["replicaRequirements"]);
    let estimated = (!required.is_null()).then(|| kube::resources(&required["resourceRequest"]));
    let Some(template) = template.filter(|it| pods::runs_pods(it)) else {
        let (name, sources) = (name.to_owned(), vec![Source::new(binding?, BINDING_KEYS)]);
        let runs_pods = count > Some(0) || estimated.is_some();
        let (replicas, requests) = (count.unwrap_or(0), estimated.unwrap_or_default());
        return runs_pods.then_some(Workload { name, replicas, requests, sources, ..Workload::default() });
    };
    let (body, own) = (&template.body, Workload::of(name.to_owned(), template, &template.body));
    let has_count = pods::is_workload(template) && body.pointer(pods::count_path(body)).is_some();
    // An edit of the template makes Karmada work out the requests again.
    let estimated = estimated.filter(|_| template.earlier_spec.is_none() || pods::spec(body).is_blank());
    Some(Workload {
        replicas: count.filter(|_| !has_count).unwrap_or(own.replicas),
        requests: estimated.clone().filter(|_| pods::spec(body).is_blank()).unwrap_or(own.requests),
        scheduler_requests: Some(estimated.unwrap_or_else(|| pods::estimated(body, InitLimits::Count))),
        ..own
    })
}

/// The placement under which the binding's result was written.
fn applied_placement(binding: &Object) -> Value {
    let recorded = serde_json::from_str(&binding.annotation("policy.karmada.io/applied-placement").text());
    recorded.unwrap_or_else(|_| binding.at("spec.placement").clone())
}

/// The clusters that report replicas of an earlier template. A count of 0 is left out of a status.
fn outdated(binding: &Object, placed: &BTreeMap<String, i64>) -> Vec<String> {
    let all = binding.at("status.aggregatedStatus").items();
    let count = |it: &Value, key: &str| it["status"][key].number();
    let is_counted = |it: &Value| count(it, "updatedReplicas").or(count(it, "observedGeneration")).is_some();
    let behind =
        all.iter().filter(|it| is_counted(it) && count(it, "updatedReplicas").or(Some(0)) < count(it, "replicas"));
    let has_updates = ["Deployment", "StatefulSet"].contains(&&*binding.at("spec.resource.kind").text());
    behind.map(|it| it["clusterName"].text()).filter(|name| has_updates && placed.contains_key(name)).collect()
}

fn note_under_way(binding: &Object, name: &str, builder: &mut ScenarioBuilder) {
    if !binding.at("spec.gracefulEvictionTasks").is_blank() {
        builder.summary.note(Heading::AlreadySo, "an eviction is under way; its old copy is part of `used`", name);
    }
    let has_failed =
        |it: &Value| it["applied"] == false || it["health"] == "Unhealthy" || it["appliedMessage"].word().is_some();
    if binding.at("status.aggregatedStatus").items().iter().any(has_failed) {
        builder.summary.note(Heading::Assumed, FAILED_COPY_RUNS, name);
    }
    if binding.at("spec.rescheduleTriggeredAt").text() > binding.at("status.lastScheduledTime").text() {
        builder.summary.note(Heading::AlreadySo, "a rebalance is due, and is left out", name);
    }
}

impl Hub<'_> {
    /// The error is why it is skipped.
    fn workload(
        &self,
        identity: &Identity,
        name: &str,
        template: Option<&Object>,
        binding: Option<&Object>,
        builder: &mut ScenarioBuilder,
    ) -> Result<Workload, &'static str> {
        let spec = binding.map_or(&Value::Null, |it| it.at("spec"));
        let typed = template.map_or(&spec["resource"], |it| &it.body);
        let labels = template.map(|it| it.at("metadata.labels"));
        let object = Selected { typed, namespace: &identity[2], name: &identity[3], labels };
        let is_deleting = template.iter().chain(&binding).any(|it| it.is_deleting());
        let why_skipped = (is_deleting.then_some("a workload or binding that is being deleted"))
            .or_else(|| template.filter(|_| binding.is_none()).and_then(why_held_back))
            .or_else(|| pods::why_none(typed));
        why_skipped.map_or(Ok(()), Err)?;
        let mut workload = pods_of(name, template, binding).ok_or("a binding of something that runs no pods")?;
        let claiming = template.iter().chain(&binding).find_map(|marked| self.policies.claiming(marked, object));
        // A binding whose own policy and template are both missing from the dump keeps its placement.
        let is_claimed_unseen = |it: &Object| {
            template.is_none()
                && it
                    .at("metadata.annotations")
                    .entries()
                    .any(|(key, _)| key.ends_with("propagationpolicy.karmada.io/name"))
        };
        let policy =
            claiming.or_else(|| self.policies.best(object).filter(|_| !binding.is_some_and(is_claimed_unseen)));
        let placed_by = policy.or(binding.filter(|_| !spec["placement"].is_null()));
        let placed_by = placed_by.ok_or(if binding.is_some() {
            "a binding that only follows another"
        } else {
            "a workload that no policy selects"
        })?;
        if policy.is_none() && template.is_some() {
            let remark = "a workload that no policy selects keeps the placement of its binding";
            builder.summary.note(Heading::Assumed, remark, name);
        }
        let placement = placed_by.at("spec.placement");
        workload.sources.push(Source::new(placed_by, placement::FIELDS));
        workload.keys =
            merged(json!({ "apis": [kube::api_of(typed)] }), placement::keys(name, placement, self.clusters, builder));
        let uid = spec.at("resource.uid").word().or(typed.at("metadata.uid").word());
        workload.keys["karmada"]["uid"] = json!(uid);
        workload.keys["karmada"]["priority"] = json!(spec.at("schedulePriority.priority").number());
        let waits = if binding.is_none() { " It has no binding yet." } else { "" };
        workload.comment = policy.map(|it| format!("Policy {}.{waits}", it.name)).unwrap_or_default();
        if let Some(binding) = binding {
            let whole = if workload.keys["mode"].is_null() { 0 } else { workload.replicas };
            let share = |it: &Value| (builder.mention(it["name"].text()), it["replicas"].number().unwrap_or(whole));
            (workload.placed, workload.is_on_hub) = (spec["clusters"].items().iter().map(share).collect(), true);
            let applied = applied_placement(binding);
            let is_edited = !applied.is_null() && !applied.means_same(placement) && !workload.placed.is_empty();
            workload.is_edited = is_edited.then_some(true);
            workload.outdated = outdated(binding, &workload.placed);
            note_under_way(binding, name, builder);
        }
        let rules = self.overrides.rules_for(object);
        let unseen = json!({ "spec": {} });
        workload.overrides =
            overrides::resolve(if template.is_some() { typed } else { &unseen }, name, &rules, &mut builder.summary);
        pods::note_left_out(typed, name, &mut builder.summary);
        Ok(workload)
    }
}

/// Under resource models, a resource that the grades do not name is estimated to fit nowhere.
fn note_unmodelled(builder: &mut ScenarioBuilder) {
    let models = builder.targets.values().filter_map(|it| it.keys["karmada"]["models"].items().last());
    let named: Vec<&Value> = models.map(|grade| &grade["free"]).collect();
    for workload in builder
        .workloads
        .iter()
        .filter(|it| it.keys["mode"].is_null() && it.keys["karmada"]["strategy"] != "static_weight")
    {
        let asked = workload
            .scheduler_requests
            .as_ref()
            .unwrap_or(&workload.requests)
            .iter()
            .filter(|(_, amount)| **amount > 0);
        for (resource, _) in asked.filter(|(resource, _)| named.first().is_some_and(|free| free[resource].is_null())) {
            let remark = format!("no accurate estimator runs, and the resource models find no room for {resource}");
            builder.summary.note(Heading::Assumed, &remark, &workload.name);
        }
    }
}

pub fn read(dump: &Dump, clusters: &Clusters<'_>, builder: &mut ScenarioBuilder) {
    let (in_policy, in_binding) = (placement::known(&POLICY_FIELDS), placement::known(&BINDING_FIELDS));
    let policies = dump.take(GROUP, &["PropagationPolicy", "ClusterPropagationPolicy"]);
    policies.iter().for_each(|policy| builder.summary.note_other_fields(policy, "spec", &in_policy));
    let hub = Hub { clusters, policies: Policies::new(&policies), overrides: OverridePolicies::new(dump, clusters) };
    let mut found: BTreeMap<Identity, (Option<&Object>, Option<&Object>)> = BTreeMap::new();
    for binding in dump.take(GROUP, &["ResourceBinding", "ClusterResourceBinding"]) {
        builder.summary.note_other_fields(binding, "spec", &in_binding);
        let resource = binding.at("spec.resource");
        let home = || if binding.kind == "ResourceBinding" { binding.home().to_owned() } else { String::new() };
        let identity = [
            kube::group_of(&resource["apiVersion"]),
            resource["kind"].text(),
            resource["namespace"].word().unwrap_or_else(home),
            resource["name"].text(),
        ];
        found.entry(identity).or_default().1 = Some(binding);
    }
    for template in dump.all().filter(|it| pods::runs_pods(it)) {
        let identity =
            [template.group.clone(), template.kind.clone(), template.home().to_owned(), template.name.clone()];
        if pods::is_workload(template) || found.contains_key(&identity) {
            template.read.set(true);
            found.entry(identity).or_default().0 = Some(template);
        }
    }
    for (identity, (template, binding)) in found {
        let name = format!("{}/{}", identity[2], identity[3]).trim_start_matches('/').to_owned();
        match hub.workload(&identity, &name, template, binding, builder) {
            Ok(workload) => builder.workloads.push(workload),
            Err(why) => builder.summary.note(Heading::Skipped, why, &name),
        }
    }
    note_unmodelled(builder);
}
