//! The objects in a dump: a List, several documents, or a single object.

use std::collections::BTreeMap;

use serde_json::Value;

use super::object::{Fields, Object};
use super::text::documents;
use crate::scenario::Diagnostic;

const NAMELESS: [&str; 3] = ["Kustomization", "Component", "Config"];

#[derive(Default)]
pub struct Dump {
    /// By API group, kind, namespace and name. Of an object that is given twice, the later counts.
    objects: BTreeMap<[String; 4], Object>,
    pub(super) repeated: usize,
}

impl Dump {
    pub fn add(&mut self, name: &str, text: &str) -> Result<(), Diagnostic> {
        let added = documents(text)
            .and_then(|documents| documents.into_iter().try_for_each(|document| self.add_value(document, None)));
        added.map_err(|why| Diagnostic::new(format!("cannot import {name}: {why}")))
    }

    /// The items of a typed list, such as a `ClusterList`, leave their `apiVersion` and kind to the list.
    fn add_value(&mut self, mut value: Value, inherited: Option<(&str, &str)>) -> Result<(), String> {
        let own = |key: &str| Some(value[key].text()).filter(|text| !text.is_empty());
        let version = own("apiVersion").or(inherited.map(|it| it.0.to_owned())).unwrap_or_default();
        let kind = own("kind").or(inherited.map(|it| it.1.to_owned())).unwrap_or_default();
        match (&mut value, kind.strip_suffix("List")) {
            (Value::Null, _) => Ok(()),
            (Value::Array(items), _) => std::mem::take(items).into_iter().try_for_each(|item| self.add_value(item, inherited)),
            (Value::Object(list), Some(of)) if list.contains_key("items") => {
                self.add_value(list.remove("items").unwrap_or_default(), Some((&version, of)))
            }
            (Value::Object(list), _) if kind.is_empty() && list.contains_key("items") => {
                Err("it is truncated: its items are not followed by `kind: List`".to_owned())
            }
            (Value::Object(fields), _) if kind.is_empty() && fields.contains_key("scheduler") => self.keep(Object::new("", "configuration", value)),
            (Value::Object(fields), _) if kind.is_empty() && fields.contains_key("resources") => {
                self.keep(Object::new("", "Kustomization", value))
            }
            (Value::Object(fields), _) if kind == "Status" => {
                let reason = fields.get("reason").map(Fields::text).unwrap_or_default();
                Err(format!("it is an API server's refusal ({reason:.60}), and not a dump"))
            }
            (Value::Object(_), _) if !kind.is_empty() && !version.is_empty() => {
                let object = Object::new(&version, &kind, value);
                if object.name.is_empty() && !NAMELESS.contains(&&*kind) {
                    return Err(format!("a {kind:.60} has no name, so the text may be truncated"));
                }
                self.keep(object)
            }
            _ => Err("it holds something without an `apiVersion` and a `kind`; write it with `kubectl get -o yaml` or `-o json`".to_owned()),
        }
    }

    fn keep(&mut self, object: Object) -> Result<(), String> {
        // kcp's workspaces are named within their parents.
        let scope = format!("{}{}", object.namespace, object.annotation("kcp.io/cluster").text());
        let key = [object.group.clone(), object.kind.clone(), scope, object.name.clone()];
        self.repeated += usize::from(self.objects.insert(key, object).is_some());
        Ok(())
    }

    pub(super) fn has_group(&self, suffix: &str) -> bool {
        self.objects.values().any(|object| object.group.ends_with(suffix))
    }

    /// They count as read from here on.
    pub(super) fn take(&self, group: &str, kinds: &[&str]) -> Vec<&Object> {
        let is_wanted = |object: &&Object| object.group.ends_with(group) && kinds.contains(&&*object.kind);
        self.objects.values().filter(is_wanted).inspect(|object| object.read.set(true)).collect()
    }

    pub(super) fn taken(&self) -> impl Iterator<Item = &Object> {
        self.objects.values().filter(|object| object.read.get())
    }

    pub(super) fn peek(&self, kinds: &[&str]) -> Vec<&Object> {
        self.objects.values().filter(|object| kinds.contains(&&*object.kind)).collect()
    }

    pub(super) fn kinds(&self, counts: impl Fn(&Object) -> bool) -> BTreeMap<&str, usize> {
        let mut kinds: BTreeMap<&str, usize> = BTreeMap::new();
        self.objects
            .values()
            .filter(|object| counts(object))
            .for_each(|object| *kinds.entry(&object.kind).or_default() += 1);
        kinds
    }
}
