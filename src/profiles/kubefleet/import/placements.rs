//! KubeFleet's placements, each as the workloads that it selects.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::names::GROUP;
use super::overrides::Overrides;
use super::policy::{self, Member};
use super::selection::{self, Contents, Manifest, Selection};
use crate::import::{
    self, Dump, FAILED_COPY_RUNS, Fields, Heading, Object, ScenarioBuilder, Source, Workload, merged, pods,
};

const PARENT: &str = "kubernetes-fleet.io/parent-CRP";

struct Hub<'a> {
    members: Vec<Member<'a>>,
    contents: Contents<'a>,
    overrides: Overrides<'a>,
    /// These three are by placement.
    bindings: BTreeMap<String, Vec<&'a Object>>,
    budgets: BTreeMap<String, &'a Object>,
    latest_snapshots: BTreeMap<String, &'a Object>,
}

fn scoped(object: &Object, name: String) -> String {
    if object.kind.starts_with("Cluster") { name } else { format!("{}/{name}", object.home()) }
}

/// A change of `numberOfClusters` alone leaves bindings as they are.
fn is_same_policy(one: &Value, other: &Value) -> bool {
    let plain = |it: &Value| {
        let kind = it["placementType"].word().unwrap_or_else(|| "PickAll".to_owned());
        merged(it.clone(), json!({ "numberOfClusters": null, "placementType": kind }))
    };
    plain(one).means_same(&plain(other))
}

/// Whether the policy has been edited since these bindings were picked.
fn is_edited(placement: &Object, bound: &[&Object], latest: Option<&Object>) -> bool {
    let (policy, snapshot) =
        (placement.at("spec.policy"), |it: &Object| it.at("spec.schedulingPolicySnapshotName").word());
    let is_unlisted = |it: &&Object| !policy["clusterNames"].items().contains(it.at("spec.targetCluster"));
    let is_behind = |it: &Value| {
        it["type"].text().ends_with("PlacementScheduled")
            && it["observedGeneration"]
                .number()
                .is_some_and(|seen| Some(seen) < placement.at("metadata.generation").number())
    };
    let newest = latest.map(|it| it.name.clone()).or_else(|| bound.iter().find_map(|it| snapshot(it)));
    placement.earlier_spec.as_ref().is_some_and(|earlier| !is_same_policy(&earlier["policy"], policy))
        || (policy["placementType"] == "PickFixed" && bound.iter().any(is_unlisted))
        || bound.iter().any(|it| snapshot(it).is_some_and(|own| Some(own) != newest))
        || match latest {
            Some(latest) => !is_same_policy(latest.at("spec.policy"), policy),
            None => placement.at("status.conditions").items().iter().any(is_behind),
        }
}

/// The clusters whose bindings name an earlier resource snapshot, `PLACEMENT-INDEX-snapshot`, than the latest.
fn outdated(placement: &Object, bound: &[&Object]) -> Vec<String> {
    let index = |it: &Object| {
        it.at("spec.resourceSnapshotName").text().strip_suffix("-snapshot")?.rsplit('-').next()?.parse::<u64>().ok()
    };
    let observed = placement.at("status.observedResourceIndex").text().parse::<u64>().ok();
    let latest = bound.iter().filter_map(|it| index(it)).chain(observed).max();
    let behind = bound.iter().filter(|it| index(it).is_some_and(|own| Some(own) < latest));
    // A staged update goes on only when somebody says so.
    let rolls = placement.at("spec.strategy.type") != "External";
    behind.filter(|_| rolls).map(|it| it.at("spec.targetCluster").text()).collect()
}

impl Hub<'_> {
    fn payload(
        &self,
        placement: &Object,
        manifests: Vec<Manifest<'_>>,
        builder: &mut ScenarioBuilder,
    ) -> Vec<Workload> {
        let mut workloads: Vec<Workload> = Vec::new();
        for Manifest { holder, body } in manifests {
            let name =
                format!("{}/{}", holder.home(), body.at("metadata.name").word().unwrap_or_else(|| holder.name.clone()));
            if let Some(why) = pods::why_none(body) {
                builder.summary.note(Heading::Skipped, why, &name);
                continue;
            }
            pods::note_left_out(body, &name, &mut builder.summary);
            let rules = self.overrides.rules_for(placement, holder.home(), body);
            let overrides = import::overrides::resolve(body, &name, &rules, &mut builder.summary);
            workloads.push(Workload { overrides, ..Workload::of(name, holder, body) });
        }
        workloads
    }

    fn add(&mut self, placement: &Object, builder: &mut ScenarioBuilder) {
        let name = scoped(placement, placement.name.clone());
        let (bindings, budget) = (self.bindings.remove(&name).unwrap_or_default(), self.budgets.remove(&name));
        let (bound, others): (Vec<&Object>, Vec<&Object>) =
            bindings.iter().partition(|it| it.at("spec.state") == "Bound" && !it.is_deleting());
        let Selection { workloads: manifests, error } = self.contents.selected(placement);
        let strategy = placement.at("spec.strategy");
        let why_skipped = match error {
            _ if placement.is_deleting() => Some("a placement that is being deleted".to_owned()),
            Some(why) if bound.is_empty() => Some(format!("a placement that KubeFleet fails, because {why}")),
            _ if strategy.at("applyStrategy.type") == "ReportDiff" => {
                Some("a placement that only reports differences".to_owned())
            }
            _ if strategy["type"] == "External" && bound.is_empty() => {
                Some("a placement that waits for a staged update".to_owned())
            }
            _ => None,
        };
        if let Some(why) = why_skipped {
            return builder.summary.note(Heading::Skipped, &why, &name);
        }
        error.iter().for_each(|why| {
            builder.summary.note(Heading::AlreadySo, &format!("KubeFleet fails the placement, because {why}"), &name)
        });
        others.iter().for_each(|it| {
            builder.summary.note(Heading::AlreadySo, "a binding on its way in or out, which is left out", &it.name)
        });
        let has_failed = |it: &Value| {
            ["Applied", "Available"].contains(&&*it["type"].text()) && it["status"].text().eq_ignore_ascii_case("false")
        };
        if bound.iter().flat_map(|it| it.at("status.conditions").items()).any(has_failed) {
            builder.summary.note(Heading::Assumed, FAILED_COPY_RUNS, &name);
        }
        builder.summary.note_other_fields(placement, "spec", &policy::KNOWN);

        let mut workloads = self.payload(placement, manifests, builder);
        if workloads.is_empty() {
            // The dump may merely lack what it places, and `placed` needs a replica to show.
            let is_empty = self.contents.has_workloads() && bound.is_empty();
            let what = if is_empty { "has no replicas" } else { "is one replica that takes no room" };
            builder.summary.note(Heading::Changed, &format!("a placement of no workload in the dump {what}"), &name);
            workloads.push(Workload { name: name.clone(), replicas: (!is_empty).into(), ..Workload::default() });
        }
        let namespace = (placement.kind == "ResourcePlacement").then(|| placement.home());
        let (rolling, limits) = (&strategy["rollingUpdate"], budget.map_or(&Value::Null, |it| it.at("spec")));
        let own = json!({
            "budget": { "min_available": limits["minAvailable"], "max_unavailable": limits["maxUnavailable"] },
            "rollout": { "max_unavailable": rolling["maxUnavailable"], "max_surge": rolling["maxSurge"] },
            "kubefleet": {
                "placement": (workloads.len() > 1).then_some(&name), "namespaced": namespace.map(|_| true),
            },
        });
        let policy = policy::keys(placement.at("spec.policy"), namespace, &self.members, builder);
        let keys = merged(merged(json!({ "mode": "duplicate" }), policy), own);
        let clusters: Vec<String> =
            bound.iter().map(|it| builder.mention(it.at("spec.targetCluster").text())).collect();
        let is_edited = !bound.is_empty() && is_edited(placement, &bound, self.latest_snapshots.get(&name).copied());
        for mut workload in workloads {
            workload.sources.push(Source::new(placement, policy::FIELDS));
            workload.sources.extend(budget.map(|it| Source::new(it, &[("budget", "spec")])));
            builder.workloads.push(Workload {
                comment: format!("Placement {name}."),
                keys: keys.clone(),
                placed: clusters.iter().map(|it| (it.clone(), workload.replicas)).collect(),
                outdated: outdated(placement, &bound),
                is_edited: is_edited.then_some(true),
                is_on_hub: !bindings.is_empty() || placement.is_stored(),
                ..workload
            });
        }
    }
}

pub fn read(dump: &Dump, members: &[&Object], builder: &mut ScenarioBuilder) {
    let placements = dump.take(GROUP, &["ClusterResourcePlacement", "ResourcePlacement"]);
    let mut selectors = placements.iter().flat_map(|it| it.at("spec.resourceSelectors").items());
    if dump.peek(&["Namespace"]).is_empty()
        && selectors.any(|it| selection::is_namespace(it) && !it["labelSelector"].is_blank())
    {
        builder.summary.note(
            Heading::Assumed,
            "namespaces have no labels but their names; add namespaces to `kubectl get`",
            "",
        );
    }
    let parent = |it: &Object| scoped(it, it.label(PARENT).text());
    let snapshots = dump.take(GROUP, &["ClusterSchedulingPolicySnapshot", "SchedulingPolicySnapshot"]).into_iter();
    let mut hub = Hub {
        members: members.iter().copied().map(Member::new).collect(),
        contents: Contents::new(dump),
        overrides: Overrides::new(dump, builder),
        bindings: BTreeMap::new(),
        budgets: dump
            .take(GROUP, &["ClusterResourcePlacementDisruptionBudget"])
            .into_iter()
            .map(|it| (it.name.clone(), it))
            .collect(),
        latest_snapshots: snapshots
            .filter(|it| it.label("kubernetes-fleet.io/is-latest-snapshot").is_true())
            .map(|it| (parent(it), it))
            .collect(),
    };
    for binding in dump.take(GROUP, &["ClusterResourceBinding", "ResourceBinding"]) {
        hub.bindings.entry(parent(binding)).or_default().push(binding);
    }
    placements.into_iter().for_each(|placement| hub.add(placement, builder));
    for unused in hub.bindings.values().flatten().chain(hub.budgets.values()) {
        builder.summary.note(Heading::Skipped, "a binding or budget whose placement is not in the dump", &unused.name);
    }
    for unselected in hub.contents.unread() {
        unselected.read.set(true);
        builder.summary.note(Heading::Skipped, "a workload that no placement selects", &unselected.key());
    }
}
