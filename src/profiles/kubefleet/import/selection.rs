//! Which of the hub's objects a placement selects.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::names::GROUP;
use crate::import::{Dump, Fields, Object, kube, merged, pods};

/// Every hub has these, whether or not the dump does.
const ALWAYS_THERE: [&str; 3] = ["default", "kube-system", "fleet-system"];

/// Common kinds that are namespaced, beside those that run pods.
const NAMESPACED: [&str; 6] = ["ConfigMap", "Secret", "Service", "ServiceAccount", "Ingress", "ResourceEnvelope"];

pub struct Contents<'a> {
    /// Those that run pods, and envelopes, by namespace.
    objects: BTreeMap<&'a str, Vec<&'a Object>>,
    /// With their labels.
    namespaces: BTreeMap<&'a str, Value>,
}

/// A workload that a member gets: the object itself, or a manifest in an envelope.
pub struct Manifest<'a> {
    pub holder: &'a Object,
    pub body: &'a Value,
}

#[derive(Default)]
pub struct Selection<'a> {
    pub workloads: Vec<Manifest<'a>>,
    /// Why KubeFleet fails the whole placement.
    pub error: Option<&'static str>,
}

fn is_envelope(object: &Object) -> bool {
    object.kind == "ResourceEnvelope" && object.group.ends_with(GROUP)
}

fn is_reserved(namespace: &str) -> bool {
    namespace == "default" || namespace.starts_with("kube-") || namespace.starts_with("fleet-")
}

pub fn is_namespace(selector: &Value) -> bool {
    selector["kind"] == "Namespace" && selector["group"].is_blank()
}

fn matches(selector: &Value, name: &str, labels: &Value) -> bool {
    selector["name"].word().map_or_else(|| kube::selects(&selector["labelSelector"], labels), |wanted| wanted == name)
}

fn is_of_kind(selector: &Value, object: &Object) -> bool {
    selector["kind"] == *object.kind && selector["group"].text() == object.group
}

impl<'a> Contents<'a> {
    pub fn new(dump: &'a Dump) -> Self {
        let mut contents = Self { objects: BTreeMap::new(), namespaces: BTreeMap::new() };
        for object in dump.all().filter(|it| (pods::is_workload(it) || is_envelope(it)) && !it.is_deleting()) {
            let is_owned = !object.at("metadata.ownerReferences").is_blank();
            if !(is_owned && pods::kind(&object.body) == Some(pods::Kind::ReplicaSet)) {
                contents.objects.entry(object.home()).or_default().push(object);
            }
        }
        let implied = dump.all().map(|it| &*it.namespace).filter(|it| !it.is_empty()).chain(ALWAYS_THERE);
        let implied: BTreeSet<&str> = implied.collect();
        let written =
            dump.all().filter(|it| it.kind == "Namespace" && it.group.is_empty()).inspect(|it| it.read.set(true));
        for (name, labels) in implied
            .into_iter()
            .map(|name| (name, &Value::Null))
            .chain(written.map(|it| (&*it.name, it.at("metadata.labels"))))
        {
            contents
                .namespaces
                .insert(name, merged(kube::labels(labels), json!({ "kubernetes.io/metadata.name": name })));
        }
        contents
    }

    pub fn has_workloads(&self) -> bool {
        !self.objects.is_empty()
    }

    /// Those that nothing has selected.
    pub fn unread(&self) -> impl Iterator<Item = &'a Object> {
        self.objects.values().flatten().copied().filter(|it| !it.read.get())
    }

    fn within(&self, namespace: &str) -> impl Iterator<Item = &'a Object> + use<'a, '_> {
        self.objects.get(namespace).into_iter().flatten().copied()
    }

    fn namespaces_for(&self, selector: &Value) -> Vec<&'a str> {
        match selector["name"].word() {
            Some(name) => self.namespaces.get_key_value(&*name).map(|(name, _)| *name).into_iter().collect(),
            None => self
                .namespaces
                .iter()
                .filter(|(name, labels)| matches(selector, name, labels))
                .map(|(name, _)| *name)
                .collect(),
        }
    }

    pub fn selected(&self, placement: &Object) -> Selection<'a> {
        let (of_namespaces, others): (Vec<&Value>, Vec<&Value>) =
            placement.at("spec.resourceSelectors").items().iter().partition(|it| is_namespace(it));
        let (mut objects, mut error): (Vec<&Object>, Option<&'static str>) = (Vec::new(), None);
        let mut home = (placement.kind == "ResourcePlacement").then(|| placement.home().to_owned());
        if home.is_some() && !of_namespaces.is_empty() {
            error = Some("it is namespaced, and selects a namespace");
        }
        let mut seen: BTreeSet<&str> = BTreeSet::new();
        for selector in of_namespaces.iter().filter(|_| placement.kind != "ResourcePlacement") {
            let (namespaces, scope) = (self.namespaces_for(selector), selector["selectionScope"].text());
            if scope != "NamespaceOnly"
                && (namespaces.iter().any(|it| is_reserved(it)) || is_reserved(&selector["name"].text()))
            {
                error = Some("it selects a reserved namespace: default, kube-* or fleet-*");
            }
            if !namespaces.iter().all(|it| seen.insert(it)) {
                error = Some("it selects an object twice");
            }
            match &*scope {
                "NamespaceOnly" => {}
                "NamespaceWithResourceSelectors" if of_namespaces.len() > 1 || selector["name"].is_blank() => {
                    error = Some("NamespaceWithResourceSelectors needs a name, and no other Namespace selector");
                }
                "NamespaceWithResourceSelectors" => home = selector["name"].word(),
                _ => objects.extend(namespaces.iter().flat_map(|it| self.within(it))),
            }
        }
        for selector in others {
            let version = format!("{}/{}", selector["group"].text(), selector["version"].text());
            let typed = json!({ "apiVersion": version.trim_start_matches('/'), "kind": selector["kind"] });
            match &home {
                Some(home) => objects
                    .extend(self.within(home).filter(|it| {
                        is_of_kind(selector, it) && matches(selector, &it.name, it.at("metadata.labels"))
                    })),
                None if pods::kind(&typed).is_some() || NAMESPACED.iter().any(|it| selector["kind"] == *it) => {
                    error = Some("it selects a namespaced kind without NamespaceWithResourceSelectors");
                }
                None => {}
            }
        }
        let count = objects.len();
        objects.sort_by_cached_key(|object| (object.key(), object.kind.clone()));
        objects.dedup_by(|one, other| std::ptr::eq(*one, *other));
        error = error.or((objects.len() < count).then_some("it selects an object twice"));
        let mut workloads: Vec<Manifest<'a>> = Vec::new();
        for holder in objects.into_iter().inspect(|it| it.read.set(true)) {
            let inside: Vec<&Value> =
                holder.at("data").entries().map(|(_, body)| body).filter(|_| is_envelope(holder)).collect();
            if inside.iter().any(|body| body.at("metadata.namespace") != holder.home()) {
                error = Some("an envelope holds an object of another namespace");
            }
            let bodies = inside.into_iter().chain([&holder.body]).filter(|body| pods::kind(body).is_some());
            workloads.extend(bodies.map(|body| Manifest { holder, body }));
        }
        Selection { workloads, error }
    }
}
