//! How many pods an object runs, and what each asks for.

use serde_json::Value;

use super::kube::{self, Resources};
use super::object::{Fields, Object, condition};
use super::summary::{Heading, Summary};

/// The fields of a pod that bear on which node takes it, or on which pod gives way.
const NODE_FIELDS: [&str; 9] = [
    "priorityClassName",
    "priority",
    "nodeName",
    "nodeSelector",
    "affinity",
    "topologySpreadConstraints",
    "runtimeClassName",
    "schedulingGates",
    "resourceClaims",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Deployment,
    StatefulSet,
    ReplicaSet,
    Job,
    Pod,
    /// Its pods come and go, or their number depends on the nodes.
    Uncounted,
}

pub fn kind(object: &Value) -> Option<Kind> {
    Some(match (object["apiVersion"].as_str()?.split('/').next()?, object["kind"].as_str()?) {
        ("apps", "Deployment") => Kind::Deployment,
        ("apps", "StatefulSet") => Kind::StatefulSet,
        ("apps", "ReplicaSet") => Kind::ReplicaSet,
        ("batch", "Job") => Kind::Job,
        ("v1", "Pod") => Kind::Pod,
        ("apps", "DaemonSet") | ("batch", "CronJob") => Kind::Uncounted,
        _ => return None,
    })
}

pub fn is_workload(object: &Object) -> bool {
    kind(&object.body).is_some()
}

/// Whether it is a workload, or an object of another kind with a pod template.
pub fn runs_pods(object: &Object) -> bool {
    is_workload(object) || !spec(&object.body).is_blank()
}

/// As a JSON pointer.
pub fn count_path(object: &Value) -> &'static str {
    if kind(object) == Some(Kind::Job) { "/spec/parallelism" } else { "/spec/replicas" }
}

/// The pods of one copy.
pub fn count(object: &Value) -> i64 {
    let written = object.pointer(count_path(object)).and_then(Fields::number).unwrap_or(1);
    match kind(object) {
        Some(Kind::Job) => written.min(object.at("spec.completions").number().unwrap_or(written)),
        _ => written,
    }
}

/// Why it has no pods to simulate, if it has none.
pub fn why_none(object: &Value) -> Option<&'static str> {
    let has_ended = |state: &str| condition(object.at("status.conditions"), state) == Some(true);
    match kind(object)? {
        Kind::Uncounted => Some("a DaemonSet or CronJob, which has no fixed number of pods"),
        Kind::Job if object.at("spec.suspend").is_true() || has_ended("Complete") || has_ended("Failed") => {
            Some("a Job that is suspended or has finished")
        }
        _ => None,
    }
}

pub fn spec(object: &Value) -> &Value {
    object.at(if kind(object) == Some(Kind::Pod) { "spec" } else { "spec.template.spec" })
}

fn requests(container: &Value) -> Resources {
    kube::resources(container.at("resources.requests"))
}

/// A limit stands in for a request that is not written.
fn requests_or_limits(container: &Value) -> Resources {
    kube::resources(container.at("resources.limits")).into_iter().chain(requests(container)).collect()
}

fn raise(total: &mut Resources, least: Resources) {
    for (name, amount) in least {
        total.entry(name).and_modify(|total| *total = amount.max(*total)).or_insert(amount);
    }
}

fn of_containers(pod: &Value) -> Resources {
    let mut total = Resources::new();
    pod["containers"].items().iter().for_each(|it| kube::add(&mut total, &requests_or_limits(it), 1));
    total
}

/// What a member reserves for one pod.
pub fn reserved(object: &Value) -> Resources {
    let (pod, mut sidecars, mut starting) = (spec(object), Resources::new(), Resources::new());
    for container in pod["initContainers"].items() {
        let mut need = sidecars.clone();
        kube::add(&mut need, &requests_or_limits(container), 1);
        if container["restartPolicy"] == "Always" {
            sidecars = need;
        } else {
            raise(&mut starting, need);
        }
    }
    let mut total = of_containers(pod);
    kube::add(&mut total, &sidecars, 1);
    raise(&mut total, starting);
    let is_pod_level = |name: &String| name == "cpu" || name == "memory" || name.starts_with("hugepages-");
    for (name, limit) in kube::resources(pod.at("resources.limits")).into_iter().filter(|(name, _)| is_pod_level(name))
    {
        total.entry(name).or_insert(limit);
    }
    total.extend(requests(pod).into_iter().filter(|(name, _)| is_pod_level(name)));
    kube::add(&mut total, &kube::resources(&pod["overhead"]), 1);
    total
}

/// Whether an init container's limit stands in for its request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InitLimits {
    Count,
    Ignored,
}

/// What a fleet scheduler takes one pod to ask for. It knows of neither sidecars nor pod-level resources.
pub fn estimated(object: &Value, init_limits: InitLimits) -> Resources {
    let (pod, need) = (spec(object), if init_limits == InitLimits::Count { requests_or_limits } else { requests });
    let mut total = of_containers(pod);
    pod["initContainers"].items().iter().for_each(|it| raise(&mut total, need(it)));
    kube::add(&mut total, &kube::resources(&pod["overhead"]), 1);
    total
}

/// Notes what the simulation leaves out of its pods.
pub fn note_left_out(object: &Value, name: &str, summary: &mut Summary) {
    let pod = spec(object);
    for field in NODE_FIELDS.into_iter().filter(|field| !pod[field].is_blank() && pod[field] != 0) {
        summary.note(Heading::NoEquivalent, &format!("a pod's {field}, since members have no nodes"), name);
    }
    let has_claim = pod["volumes"].items().iter().any(|it| !it["persistentVolumeClaim"].is_null());
    if has_claim || !object.at("spec.volumeClaimTemplates").is_blank() {
        summary.note(Heading::NoEquivalent, "persistent volumes, whose data does not move with a workload", name);
    }
    let strategy = object.at("spec.strategy");
    let limits = ["maxUnavailable", "maxSurge"].map(|key| &strategy["rollingUpdate"][key]);
    if strategy["type"] == "Recreate" || limits.iter().any(|it| !it.is_null() && **it != "25%") {
        summary.note(Heading::NoEquivalent, "a Deployment's own strategy; a release uses the default one", name);
    }
    if kind(object) == Some(Kind::Job) {
        summary.note(Heading::Assumed, "a Job that runs never finishes", name);
    }
}
