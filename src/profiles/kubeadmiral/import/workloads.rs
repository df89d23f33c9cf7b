//! KubeAdmiral's workloads, each from its source object, its federated object or both.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::names::{GROUP, SCHEDULER};
use super::overrides::{self, OverridePolicies};
use super::policy;
use crate::import::pods::{self, InitLimits, Kind};
use crate::import::{
    self, Dump, FAILED_COPY_RUNS, Fields, Heading, Object, ScenarioBuilder, Source, Workload, kube, merged,
};

const SYSTEM_NAMESPACE: &str = "kube-admiral-system";

type GroupKind = (String, String);

struct Hub<'a> {
    /// By `namespace/name` or, for a cluster-scoped one, by name.
    policies: BTreeMap<String, &'a Object>,
    overrides: OverridePolicies,
    /// The `spec` of each FederatedTypeConfig, by the API group and kind that it is for.
    types: BTreeMap<GroupKind, &'a Value>,
}

/// What a kind's FederatedTypeConfig allows.
#[derive(Clone, Copy)]
struct TypeConfig {
    has_replicas_path: bool,
    migrates: bool,
}

fn type_of(template: &Value) -> GroupKind {
    (kube::group_of(&template["apiVersion"]), template["kind"].text())
}

fn placed_on(federated: &Value, by: impl Fn(&Value) -> bool) -> impl Iterator<Item = String> {
    let entries = federated.at("spec.placements").items().iter().filter(move |it| by(&it["controller"]));
    entries.flat_map(|it| it["placement"].items()).map(|it| it["cluster"].text())
}

/// The scheduler's placement. A cluster with no count of its own runs `whole`.
fn placed(federated: &Value, whole: i64, builder: &mut ScenarioBuilder) -> BTreeMap<String, i64> {
    let count =
        |it: &Value| it["patches"].items().iter().rfind(|patch| patch["path"] == "/spec/replicas")?["value"].number();
    let own = federated.at("spec.overrides").items().iter().filter(|it| it["controller"] == SCHEDULER);
    let counts: BTreeMap<String, i64> =
        own.flat_map(|it| it["clusters"].items()).filter_map(|it| Some((it["cluster"].text(), count(it)?))).collect();
    let clusters = placed_on(federated, |it| it == SCHEDULER).map(|name| builder.mention(name));
    clusters.map(|name| (name.clone(), counts.get(&name).copied().unwrap_or(whole).max(0))).collect()
}

/// A policy under which the workload stays where it is.
fn pinned(placed: &BTreeMap<String, i64>, replicas: i64) -> Value {
    let mode = if placed.len() > 1 && placed.values().any(|count| *count != replicas) { "Divide" } else { "Duplicate" };
    let placement: Value = placed.keys().map(|it| json!({ "cluster": it })).collect();
    json!({ "schedulingMode": mode, "stickyCluster": true, "placement": placement })
}

fn policy_name(object: &Object) -> Option<String> {
    let label = |key: &str| object.label(&format!("{GROUP}/{key}")).word();
    let own = label("propagation-policy-name").map(|name| format!("{}/{name}", object.home()));
    own.or_else(|| label("cluster-propagation-policy-name"))
}

/// Whether the scheduler has yet to act on an edit. Absent if the dump does not show it, or if it makes no difference.
fn is_edited(workload: &Workload, federated: &Object, policy: Option<&Object>) -> Option<bool> {
    let (keys, placed) = (&workload.keys, &workload.placed);
    let (listed, is_divided) = (keys["only"].texts(), keys["mode"].is_null());
    let is_pending = federated.annotation("kubeadmiral.io/pending-controllers").text().contains(SCHEDULER);
    // The scheduler's record of the policy is only a hash. But no change of the fleet explains these.
    let is_beyond_policy = (!listed.is_empty() && placed.keys().any(|it| !listed.contains(it)))
        || keys["clusters"].number().is_some_and(|most| placed.len() as i64 > most)
        || placed.iter().any(|(name, count)| keys["max"][name].number().is_some_and(|most| *count > most))
        || (!is_divided
            && federated
                .at("spec.overrides")
                .items()
                .iter()
                .any(|it| it["controller"] == SCHEDULER && !it["clusters"].is_blank()));
    let is_open = keys["kubeadmiral"]["sticky"].is_null() && !placed.is_empty();
    if is_open && (is_pending || is_beyond_policy || policy.is_some_and(|it| it.earlier_spec.is_some())) {
        return Some(true);
    }
    let wanted = if is_divided {
        Some(workload.replicas)
    } else {
        keys["clusters"].number().map(|count| count.saturating_mul(workload.replicas))
    };
    let has_same_count = pods::count(federated.at("spec.template")) == workload.replicas;
    let adds_up = wanted.is_none_or(|wanted| placed.values().copied().fold(0, i64::saturating_add) == wanted);
    let is_scheduled = federated.annotation("kubeadmiral.io/pending-controllers").word().is_some()
        || federated.annotation("kubeadmiral.io/scheduling-triggers").word().is_some()
        || (!is_divided && !placed.is_empty());
    (!adds_up && has_same_count && is_scheduled && !is_pending).then_some(false)
}

impl Hub<'_> {
    /// Absent for a kind that is not federated.
    fn type_config(&self, template: &Value) -> Option<TypeConfig> {
        if let Some(spec) = self.types.get(&type_of(template)) {
            let has_replicas_path = !spec.at("pathDefinition.replicasSpec").is_blank();
            return Some(TypeConfig { has_replicas_path, migrates: spec.at("autoMigration.enabled").is_true() });
        }
        let kind = pods::kind(template).filter(|kind| !matches!(kind, Kind::ReplicaSet | Kind::Pod))?;
        Some(TypeConfig { has_replicas_path: kind == Kind::Deployment, migrates: kind == Kind::Deployment })
    }

    fn keys(&self, spec: &Value, object: &Object, template: &Value, builder: &mut ScenarioBuilder) -> Value {
        let name = format!("{}/{}", object.home(), template.at("metadata.name").text());
        let mut keys = merged(json!({ "apis": [kube::api_of(template)] }), policy::keys(spec, object, builder));
        // A kind with a federated object has a type config, even if the dump lacks it.
        let is_split = || object.at("spec.overrides").items().iter().any(|it| it["controller"] == SCHEDULER);
        let config =
            self.type_config(template).unwrap_or_else(|| TypeConfig { has_replicas_path: is_split(), migrates: false });
        if !config.has_replicas_path {
            if keys["mode"].is_null() {
                builder.summary.note(
                    Heading::Changed,
                    "a kind with no replicas path is duplicated, although its policy says Divide",
                    &name,
                );
            }
            keys = merged(keys, json!({ "mode": "duplicate", "weights": null, "min": null, "max": null }));
            keys["kubeadmiral"]["replicas_path"] = json!(false);
        }
        if !config.migrates {
            keys["kubeadmiral"]["auto_migration"] = Value::Null;
        }
        keys
    }

    /// The error is why it is skipped.
    fn workloads(
        &self,
        name: &str,
        source: Option<&Object>,
        federated: Option<&Object>,
        builder: &mut ScenarioBuilder,
    ) -> Result<Vec<Workload>, &'static str> {
        let is_federated = |it: &&Object| {
            it.home() != SYSTEM_NAMESPACE && it.annotation("kubeadmiral.io/no-federated-resource").word().is_none()
        };
        let source = source.filter(is_federated);
        let object = federated.or(source).ok_or("a workload that is never federated")?;
        let stored = federated.map_or(&Value::Null, |it| &it.body);
        // A federated object follows its source.
        let (holder, template) = source.map_or((object, stored.at("spec.template")), |it| (it, &it.body));
        let has_pods = pods::kind(template).is_some() || !pods::spec(template).is_null();
        let is_dry_run = policy::annotation(object, "dry-run").is_true() && object.at("status.clusters").is_blank();
        let why_skipped = (pods::why_none(template))
            .or((!has_pods || object.is_deleting()).then_some("an object that runs no pods, or is being deleted"))
            .or((federated.is_none() && self.type_config(template).is_none())
                .then_some("a kind with no FederatedTypeConfig"))
            .or(is_dry_run.then_some("a dry run, which delivers nothing"));
        why_skipped.map_or(Ok(()), Err)?;

        let base = || {
            let workload = Workload::of(name.to_owned(), holder, template);
            // Only GPUs reach the scheduler.
            let estimated = pods::estimated(template, InitLimits::Ignored);
            let differs = estimated.get("nvidia.com/gpu") != workload.requests.get("nvidia.com/gpu");
            Workload { scheduler_requests: differs.then_some(estimated), is_on_hub: federated.is_some(), ..workload }
        };
        let whole = pods::count(federated.map_or(template, |it| it.at("spec.template")));
        let drops_policy =
            source.iter().flat_map(|it| &it.removed_labels).any(|it| it.ends_with("propagation-policy-name"));
        let wanted = source.and_then(policy_name).or_else(|| policy_name(object).filter(|_| !drops_policy));
        let placed = if wanted.is_some() { placed(stored, whole, builder) } else { BTreeMap::new() };
        let followed = placed_on(stored, |it| it != SCHEDULER).filter(|it| !placed.contains_key(it));
        let followed: BTreeMap<String, i64> = followed.map(|it| (builder.mention(it), whole)).collect();
        let is_held = object.annotation("kubeadmiral.io/no-scheduling").word().is_some();
        let policy = wanted.as_ref().and_then(|it| self.policies.get(it).copied()).filter(|_| !is_held);

        let mut workloads: Vec<Workload> = Vec::new();
        if policy.is_some() || !placed.is_empty() {
            let spec = policy.map_or_else(|| pinned(&placed, whole), |it| it.at("spec").clone());
            let (keys, comment) = (
                self.keys(&spec, object, template, builder),
                format!("Policy {}.", wanted.as_deref().unwrap_or_default()),
            );
            let mut workload = Workload { keys, comment, placed, ..base() };
            workload.sources.extend(policy.map(|it| Source::new(it, policy::FIELDS)));
            let is_renamed = federated.is_some_and(|it| policy_name(it) != wanted);
            workload.is_edited =
                if is_renamed { Some(true) } else { federated.and_then(|it| is_edited(&workload, it, policy)) };
            if policy.is_none() {
                builder.summary.note(
                    Heading::Assumed,
                    "a workload with `no-scheduling`, or whose policy is not in the dump, stays where it is",
                    name,
                );
            }
            workloads.push(workload);
        }
        if !followed.is_empty() {
            builder.summary.note(Heading::Assumed, "copies that another controller placed stay where they are", name);
            let keys = json!({ "mode": "duplicate", "only": Vec::from_iter(followed.keys()), "kubeadmiral": { "sticky": true } });
            workloads.push(Workload { keys, placed: followed, ..base() });
        }
        let [written, others] =
            [overrides::is_override_controller, overrides::is_other_controller].map(|by| overrides::stored(stored, by));
        let mut rules = self.overrides.rules_for(object).unwrap_or_else(|| written.iter().collect());
        rules.extend(&others);
        for workload in &mut workloads {
            workload.overrides = import::overrides::resolve(template, name, &rules, &mut builder.summary);
            workload.overrides.iter().flat_map(|it| &it.clusters).for_each(|it| _ = builder.mention(it.clone()));
        }
        match (workloads.is_empty(), wanted) {
            (true, None) => Err("a workload that names no policy"),
            (true, Some(_)) => Err("an unplaced workload with `no-scheduling`, or whose policy is not in the dump"),
            (false, _) => {
                let has_failed = |it: &Value| it["status"].word().is_some_and(|status| status.ends_with("Failed"));
                if stored.at("status.clusters").items().iter().any(has_failed) {
                    builder.summary.note(Heading::Assumed, FAILED_COPY_RUNS, name);
                }
                policy::note_unread_annotations(object, name, builder);
                pods::note_left_out(template, name, &mut builder.summary);
                Ok(workloads)
            }
        }
    }
}

pub fn read(dump: &Dump, builder: &mut ScenarioBuilder) {
    let mut policies: BTreeMap<String, &Object> = BTreeMap::new();
    for policy in dump.take(GROUP, &["PropagationPolicy", "ClusterPropagationPolicy"]) {
        builder.summary.note_other_fields(policy, "spec", &policy::KNOWN);
        policies.insert(if policy.kind == "PropagationPolicy" { policy.key() } else { policy.name.clone() }, policy);
    }
    let configs = dump.take(GROUP, &["FederatedTypeConfig"]).into_iter().map(|it| it.at("spec"));
    let types = configs.map(|it| ((it.at("sourceType.group").text(), it.at("sourceType.kind").text()), it)).collect();
    let hub = Hub { policies, overrides: OverridePolicies::new(dump, builder), types };
    // By name, API group and kind: the source, and the federated object.
    let mut found: BTreeMap<(String, GroupKind), [Option<&Object>; 2]> = BTreeMap::new();
    for federated in dump.take(GROUP, &["FederatedObject"]) {
        let template = federated.at("spec.template");
        let name = format!("{}/{}", federated.home(), template.at("metadata.name").text());
        found.entry((name, type_of(template))).or_default()[1] = Some(federated);
    }
    for source in dump.all().filter(|it| pods::runs_pods(it)) {
        let key = (source.key(), type_of(&source.body));
        if pods::is_workload(source) || found.contains_key(&key) || hub.types.contains_key(&key.1) {
            source.read.set(true);
            found.entry(key).or_default()[0] = Some(source);
        }
    }
    for ((name, _), [source, federated]) in found {
        match hub.workloads(&name, source, federated, builder) {
            Ok(workloads) => builder.workloads.extend(workloads),
            Err(why) => builder.summary.note(Heading::Skipped, why, &name),
        }
    }
}
