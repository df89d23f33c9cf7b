//! The objects in a dump: a List, several documents, or a single object.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Map, Value};

use super::object::{Fields, Object};
use super::text::{self, SkippedField, Unread};
use crate::keys::Diagnostic;

const NAMELESS: [&str; 3] = ["Kustomization", "Component", "Config"];

/// The kind that a system's configuration file is given, since it has none.
pub const CONFIGURATION: &str = "configuration";

/// What reading a dump has to know of a system, before it is known which system the dump is of.
pub struct DumpRules {
    /// Large fields that are never of use, and so are not kept.
    pub skipped_fields: &'static [SkippedField],
    /// The same for conditions, by the ends of their types.
    pub skipped_conditions: &'static [&'static str],
    /// An annotation that tells objects of one name apart, as a namespace does.
    pub scope_annotation: Option<&'static str>,
    /// A top-level key that marks a document without a kind as the system's configuration file.
    pub configuration_key: Option<&'static str>,
}

impl DumpRules {
    pub const NONE: Self =
        Self { skipped_fields: &[], skipped_conditions: &[], scope_annotation: None, configuration_key: None };
}

/// An API group, a kind, a namespace and a name.
pub type ObjectKey = [String; 4];

#[derive(Clone)]
pub struct Dump {
    rules: Vec<&'static DumpRules>,
    /// Of an object that is given twice, the later counts.
    pub(super) objects: BTreeMap<ObjectKey, Object>,
    /// What those that were edited were like at first.
    unedited: BTreeMap<ObjectKey, Object>,
    pub repeated: usize,
    /// Whether it keeps the fields that only a comparison with a manifest needs.
    pub keeps_manifests: bool,
    /// The one that is being read.
    file: Rc<str>,
}

impl Dump {
    pub fn new(rules: Vec<&'static DumpRules>) -> Self {
        Self {
            rules,
            objects: BTreeMap::new(),
            unedited: BTreeMap::new(),
            repeated: 0,
            keeps_manifests: false,
            file: Rc::default(),
        }
    }

    pub fn add(&mut self, name: &str, text: &str) -> Result<(), Diagnostic> {
        self.file = name.into();
        let unread = Unread {
            fields: self.rules.iter().flat_map(|it| it.skipped_fields).copied().collect(),
            conditions: self.rules.iter().flat_map(|it| it.skipped_conditions).copied().collect(),
        };
        let added = text::read(text, unread, self.keeps_manifests)
            .and_then(|documents| documents.into_iter().try_for_each(|document| self.add_value(document, None)));
        added.map_err(|why| Diagnostic::new(format!("cannot import {name}: {why}")))
    }

    /// The items of a typed list, such as a `ClusterList`, leave their `apiVersion` and kind to the list.
    fn add_value(&mut self, mut value: Value, inherited: Option<(&str, &str)>) -> Result<(), String> {
        let own = |key: &str| value[key].word();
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
            (Value::Object(fields), _) if kind.is_empty() && self.is_configuration(fields) => {
                self.keep(Object::new(&self.file, "", CONFIGURATION, value))
            }
            (Value::Object(fields), _) if kind.is_empty() && fields.contains_key("resources") => {
                self.keep(Object::new(&self.file, "", "Kustomization", value))
            }
            (Value::Object(fields), _) if kind == "Status" => {
                let reason = fields.get("reason").map(Fields::text).unwrap_or_default();
                Err(format!("it is an API server's refusal ({reason:.60}), and not a dump"))
            }
            (Value::Object(_), _) if !kind.is_empty() && !version.is_empty() => {
                let object = Object::new(&self.file, &version, &kind, value);
                if object.name.is_empty() && !NAMELESS.contains(&&*kind) {
                    return Err(format!("a {kind:.60} has no name, so the text may be truncated"));
                }
                self.keep(object)
            }
            _ => Err("it holds something without an `apiVersion` and a `kind`; write it with `kubectl get -o yaml` or `-o json`".to_owned()),
        }
    }

    fn is_configuration(&self, fields: &Map<String, Value>) -> bool {
        self.rules.iter().filter_map(|it| it.configuration_key).any(|key| fields.contains_key(key))
    }

    pub(super) fn key_of(&self, object: &Object) -> ObjectKey {
        let scopes = self.rules.iter().filter_map(|it| it.scope_annotation).map(|key| object.annotation(key).text());
        let scope = object.namespace.clone() + &scopes.collect::<String>();
        [object.group.clone(), object.kind.clone(), scope, object.name.clone()]
    }

    fn keep(&mut self, mut object: Object) -> Result<(), String> {
        let key = self.key_of(&object);
        let (key, earlier) = match self.objects.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert(object);
                return Ok(());
            }
            Entry::Occupied(entry) => entry.remove_entry(),
        };
        self.repeated += 1;
        let spec = earlier.earlier_spec.as_ref().or(earlier.body.get("spec"));
        object.earlier_spec = spec.filter(|spec| !spec.means_same(object.at("spec"))).cloned();
        // Another resource version is no edit, but a later look at the hub.
        let version = object.at("metadata.resourceVersion");
        if !version.is_blank() && version != earlier.at("metadata.resourceVersion") {
            self.unedited.remove(&key);
        } else if earlier.body != object.body {
            self.unedited.entry(key.clone()).or_insert(earlier);
        }
        self.objects.insert(key, object);
        Ok(())
    }

    /// The hub without the edits, and without the files that hold only manifests. Absent if there are none of either.
    pub fn before_edits(&self) -> Option<Self> {
        let first = || self.objects.iter().map(|(key, object)| (key, self.unedited.get(key).unwrap_or(object)));
        let from_hub: BTreeSet<&str> = first().filter(|(_, it)| it.is_stored()).map(|(_, it)| &*it.file).collect();
        // In a dump that was written or cleaned by hand, nothing tells a manifest from the rest.
        let is_verbatim = first().any(|(_, it)| !it.at("metadata.resourceVersion").is_blank());
        let is_from_hub = |it: &Object| !is_verbatim || it.kind == CONFIGURATION || from_hub.contains(&*it.file);
        if self.unedited.is_empty() && self.objects.values().all(is_from_hub) {
            return None;
        }
        let objects = first().filter(|(_, it)| is_from_hub(it)).map(|(key, it)| (key.clone(), it.clone())).collect();
        Some(Self { objects, ..Self::new(self.rules.clone()) })
    }

    pub fn has_group(&self, suffix: &str) -> bool {
        self.objects.values().any(|object| object.group.ends_with(suffix))
    }

    /// They count as read from here on.
    pub fn take(&self, group: &str, kinds: &[&str]) -> Vec<&Object> {
        let is_wanted = |object: &&Object| object.group.ends_with(group) && kinds.contains(&&*object.kind);
        self.objects.values().filter(is_wanted).inspect(|object| object.read.set(true)).collect()
    }

    pub fn taken(&self) -> impl Iterator<Item = &Object> {
        self.objects.values().filter(|object| object.read.get())
    }

    pub fn peek(&self, kinds: &[&str]) -> Vec<&Object> {
        self.objects.values().filter(|object| kinds.contains(&&*object.kind)).collect()
    }

    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    pub fn kinds(&self, counts: impl Fn(&Object) -> bool) -> BTreeMap<&str, usize> {
        let mut kinds: BTreeMap<&str, usize> = BTreeMap::new();
        self.objects
            .values()
            .filter(|object| counts(object))
            .for_each(|object| *kinds.entry(&object.kind).or_default() += 1);
        kinds
    }
}
