//! Squares what clusters report with what the imported workloads ask for.

use std::collections::{BTreeMap, BTreeSet};

use super::entries::{Target, Workload};
use super::kube::{self, Resources};
use super::summary::{Heading, Summary};
use crate::fleet::ResourceId;

/// What it means that a cluster reports some resources and not another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unlisted {
    /// It has none. Pods are the exception, since every node has room for some.
    Zero,
    Unknown,
}

fn is_built_in(name: &str) -> bool {
    ResourceId::BUILT_IN.contains(&name)
}

/// Drops the resources that nothing asks for. Returns, by cluster, those that it is taken to have without limit.
pub fn match_resources(
    targets: &mut BTreeMap<String, Target>,
    workloads: &[Workload],
    unlisted: Unlisted,
    summary: &mut Summary,
) -> BTreeMap<String, Vec<String>> {
    let overridden = workloads.iter().flat_map(|it| &it.overrides).filter_map(|it| it.requests.as_ref());
    let requested: BTreeSet<&String> =
        workloads.iter().map(|it| &it.requests).chain(overridden).flat_map(Resources::keys).collect();
    let mut unlimited: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (name, Target { capacity, .. }) in targets.iter_mut().filter(|(_, it)| !it.capacity.is_empty()) {
        capacity.retain(|resource, amount| {
            is_built_in(resource) || requested.contains(resource) || (*amount > 0 && resource.contains("gpu"))
        });
        for resource in requested.iter().filter(|it| **it != "pods") {
            match (capacity.contains_key(*resource), unlisted, is_built_in(resource)) {
                (true, ..) | (_, Unlisted::Zero, false) => {}
                (_, Unlisted::Zero, true) => _ = capacity.insert(String::clone(resource), 0),
                (_, Unlisted::Unknown, _) => {
                    summary.note(
                        Heading::Assumed,
                        &format!("a cluster that does not report {resource} has enough"),
                        name,
                    );
                    unlimited.entry(name.clone()).or_default().push(String::clone(resource));
                }
            }
        }
    }
    unlimited
}

pub fn note_unplaced(targets: &BTreeMap<String, Target>, workloads: &[Workload], summary: &mut Summary) {
    let is_loaded = targets.values().any(|target| target.used.values().any(|amount| *amount > 0));
    if is_loaded && !workloads.is_empty() && workloads.iter().all(|workload| workload.placed.is_empty()) {
        let remark = "no workload runs yet. If some do, they count twice: add their bindings or federated objects";
        summary.note(Heading::Assumed, remark, "");
    }
}

/// By cluster.
pub type Load = BTreeMap<String, Resources>;

pub fn of_workloads(workloads: &[Workload]) -> Load {
    let mut explained = Load::new();
    for workload in workloads {
        for (target, count) in &workload.placed {
            let patched = workload.overrides.iter().find(|it| it.clusters.binary_search(target).is_ok());
            let each = patched.and_then(|it| it.requests.as_ref()).unwrap_or(&workload.requests);
            let (count, total) =
                (patched.and_then(|it| it.replicas).unwrap_or(*count), explained.entry(target.clone()).or_default());
            kube::add(total, each, count);
            *total.entry("pods".to_owned()).or_default() += 1000 * i128::from(count);
        }
    }
    explained
}

/// Leaves in `used` and `pending` only the load that no imported workload explains.
pub fn subtract(targets: &mut BTreeMap<String, Target>, explained: &Load) {
    for (name, Target { capacity, used, pending, .. }) in targets {
        let of = |amounts: Option<&Resources>, resource: &String| {
            amounts.and_then(|it| it.get(resource)).map_or(0, |it| *it.max(&0))
        };
        let (mut foreign, mut waiting) = (Resources::new(), Resources::new());
        for (resource, limit) in capacity.iter() {
            let (own, taken) = (of(explained.get(name), resource), of(Some(used), resource));
            // One system counts pending pods as using room, so that more than all of it is used.
            let running = taken.min(*limit).saturating_sub(own).max(0);
            let rest = taken.saturating_add(of(Some(pending), resource)).saturating_sub(own).saturating_sub(running);
            foreign.extend((running > 0).then(|| (resource.clone(), running)));
            waiting.extend((rest > 0).then(|| (resource.clone(), rest)));
        }
        (*used, *pending) = (foreign, waiting);
    }
}
