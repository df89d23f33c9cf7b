//! The clusters, workloads and other entries that an importer makes.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::kube::{self, Resources};
use super::object::Object;
use super::overrides::Override;
use super::pods;
use super::source::{KeyFields, Source};

const WORKLOAD_FIELDS: KeyFields =
    &[("name", "metadata.name"), ("replicas", "spec.replicas"), ("resources", "spec.template.spec")];

pub struct Target {
    /// As a scenario writes them. What is null or empty is left out.
    pub keys: Value,
    pub capacity: Resources,
    /// Both include what the imported workloads ask for.
    pub used: Resources,
    pub pending: Resources,
    pub terminating: bool,
    pub unreachable: bool,
    pub source: Source,
}

impl Target {
    pub fn of(object: &Object, fields: KeyFields, keys: Value) -> Self {
        let keys = merged(json!({ "labels": kube::labels(object.at("metadata.labels")) }), keys);
        let (capacity, used, pending) = Default::default();
        let (terminating, source) = (object.is_deleting(), Source::new(object, fields));
        Self { keys, capacity, used, pending, terminating, unreachable: false, source }
    }
}

#[derive(Default)]
pub struct Workload {
    pub name: String,
    pub comment: String,
    pub replicas: i64,
    /// What a member reserves for a pod.
    pub requests: Resources,
    /// What the scheduler takes that to be, if it may differ.
    pub scheduler_requests: Option<Resources>,
    pub keys: Value,
    pub overrides: Vec<Override>,
    pub placed: BTreeMap<String, i64>,
    /// The clusters that a release under way has yet to reach.
    pub outdated: Vec<String>,
    /// Whether its policy has been edited since `placed` was decided, where the dump shows that.
    pub is_edited: Option<bool>,
    /// Whether the hub has scheduled it, or has tried to. Otherwise it is only a manifest.
    pub is_on_hub: bool,
    pub sources: Vec<Source>,
}

impl Workload {
    /// With the count and requests of `template`, which is the object itself or is inside it.
    pub fn of(name: String, object: &Object, template: &Value) -> Self {
        let (replicas, requests) = (pods::count(template), pods::reserved(template));
        Self { name, replicas, requests, sources: vec![Source::new(object, WORKLOAD_FIELDS)], ..Self::default() }
    }
}

/// A purpose, a request or a workspace.
pub struct Entry {
    pub list: &'static str,
    pub keys: Value,
    /// As for a workload.
    pub is_on_hub: bool,
    pub source: Option<Source>,
}

/// The keys of both. Of a key that both have, the second's value counts.
pub fn merged(first: Value, second: Value) -> Value {
    match (first, second) {
        (Value::Object(mut first), Value::Object(second)) => {
            first.extend(second);
            first.into()
        }
        (Value::Object(only), _) | (_, Value::Object(only)) => only.into(),
        _ => json!({}),
    }
}
