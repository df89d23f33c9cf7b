//! `kubectl apply` and `kubectl delete`, on a dump.

use serde_json::{Value, json};

use super::admit::admit;
use super::dump::{Dump, ObjectKey};
use super::importer::Importer;
use super::merge::three_way;
use super::object::{Fields, Object};
use crate::keys::Diagnostic;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Created,
    Changed,
    Unchanged,
    Deleted,
    /// There was nothing to delete.
    Absent,
}

/// What became of one manifest.
pub struct Applied {
    pub outcome: Outcome,
    /// The [`Object::id`] of the object, and of those that were deleted with it.
    pub ids: Vec<String>,
    pub has_new_template: bool,
    /// The fields of `spec` that it leaves out and that stay, since nothing shows who set them.
    pub kept: Vec<String>,
}

impl Applied {
    fn new(outcome: Outcome, object: &Object) -> Self {
        Self { outcome, ids: vec![object.id()], has_new_template: false, kept: Vec::new() }
    }
}

/// A manifest may leave out the default namespace, and the annotation that scopes it.
fn find(dump: &Dump, manifest: &Object) -> Option<ObjectKey> {
    let key = dump.key_of(manifest);
    if dump.objects.contains_key(&key) {
        return Some(key);
    }
    let of_kind = dump.objects.range([key[0].clone(), key[1].clone(), String::new(), String::new()]..);
    let mut of_kind = of_kind.take_while(|(other, _)| other[..2] == key[..2]);
    let is_unscoped = key[2] == manifest.namespace;
    of_kind.find(|(_, it)| is_unscoped && it.key() == manifest.key()).map(|(key, _)| key.clone())
}

/// What a manifest can set.
fn written(body: &Value) -> Value {
    let own = body.entries().filter(|(key, _)| !["apiVersion", "status", "metadata"].contains(&key.as_str()));
    let mut written: Value = own.map(|(key, value)| (key.clone(), value.clone())).collect();
    let entries = |key: &str| {
        body["metadata"][key]
            .entries()
            .filter(|(key, _)| *key != LAST_APPLIED)
            .map(|(key, it)| (key.clone(), it.clone()))
            .collect::<Value>()
    };
    written["metadata"] = json!({ "labels": entries("labels"), "annotations": entries("annotations") });
    written
}

/// Without a record of the last apply, each field of `spec` that the manifest names is taken to be wholly its own. The
/// pod template is not, since the API server fills in much of it.
fn assumed_last(live: &Object, manifest: &Object) -> Value {
    let named = manifest.at("spec").entries().filter(|(key, _)| *key != "template");
    json!({ "spec": named.map(|(key, _)| (key.clone(), live.at("spec")[key].clone())).collect::<Value>() })
}

pub fn apply(dump: &mut Dump, manifest: &Object, importer: &Importer) -> Result<Applied, Diagnostic> {
    let Some(live) = find(dump, manifest).and_then(|key| dump.objects.get_mut(&key)) else {
        admit(&Value::Null, manifest, manifest, importer)?;
        dump.objects.insert(dump.key_of(manifest), manifest.clone());
        return Ok(Applied::new(Outcome::Created, manifest));
    };
    let recorded = serde_json::from_str::<Value>(&live.annotation(LAST_APPLIED).text()).ok().filter(Value::is_object);
    let last = recorded.as_ref().map_or_else(|| assumed_last(live, manifest), written);
    let mut body = three_way("", &live.body, &last, &written(&manifest.body));
    if let Some(spec) = body.get_mut("spec").and_then(Value::as_object_mut)
        && live.group == "apps"
        && !live.at("spec.replicas").is_null()
    {
        // The API server's default, for a count that was applied last and is now left out.
        spec.entry("replicas").or_insert(1.into());
    }
    let is_kept = |(key, value): &(&String, &Value)| {
        let is_default = importer.defaults.contains(&(key.as_str(), &value.text()));
        manifest.at("spec").get(key).is_none() && !value.is_blank() && !is_default
    };
    let is_in_doubt = recorded.is_none() && live.group.ends_with(importer.group) && !manifest.at("spec").is_null();
    let kept = live
        .at("spec")
        .entries()
        .filter(|it| is_in_doubt && is_kept(it))
        .map(|(key, _)| format!("spec.{key}"))
        .collect();
    if body.means_same(&live.body) {
        return Ok(Applied { kept, ..Applied::new(Outcome::Unchanged, live) });
    }
    let has_new_template = !body.at("spec.template").means_same(live.at("spec.template"));
    let earlier_spec = live.earlier_spec.clone().or(has_new_template.then(|| live.at("spec").clone()));
    let had = live.at("metadata.labels").entries().map(|(key, _)| key.clone());
    let removed_labels = had.filter(|key| body.at("metadata.labels").get(key).is_none()).collect();
    let new = Object { file: manifest.file.clone(), body, earlier_spec, removed_labels, ..live.clone() };
    admit(&live.body, &new, manifest, importer)?;
    *live = new;
    Ok(Applied { has_new_template, kept, ..Applied::new(Outcome::Changed, live) })
}

/// An object that `stays` is left in the dump, for the others that name it. A namespace takes its objects with it.
pub fn delete(dump: &mut Dump, manifest: &Object, stays: impl Fn(&Object) -> bool) -> Applied {
    let (key, is_namespace) = (find(dump, manifest), manifest.group.is_empty() && manifest.kind == "Namespace");
    let mut ids: Vec<String> = Vec::new();
    dump.objects.retain(|own, it| {
        let goes = Some(own) == key.as_ref() || (is_namespace && it.namespace == manifest.name);
        ids.extend(goes.then(|| it.id()));
        !goes || stays(it)
    });
    match ids.is_empty() {
        true => Applied::new(Outcome::Absent, manifest),
        false => Applied { ids, ..Applied::new(Outcome::Deleted, manifest) },
    }
}
