//! One Kubernetes object, read forgivingly: whatever is absent is empty.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::Value;

/// Tables in which a key with an empty value still counts.
pub(super) const LABEL_MAPS: [&str; 4] = ["labels", "matchLabels", "nodeSelector", "clusterSelector"];

pub(super) fn is_blank_field(key: &str, value: &Value) -> bool {
    if LABEL_MAPS.contains(&key) { value.entries().next().is_none() } else { value.is_blank() }
}

pub(super) fn has_same_labels(key: &str, one: &Value, other: &Value) -> bool {
    let is_within = |one: &Value, other: &Value| one.entries().all(|(label, _)| other.get(label).is_some());
    !LABEL_MAPS.contains(&key) || (is_within(one, other) && is_within(other, one))
}

pub trait Fields {
    /// Follows keys with dots between them.
    fn at(&self, path: &str) -> &Value;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// Numbers and booleans too, which hand-written YAML leaves unquoted.
    fn text(&self) -> String;
    fn number(&self) -> Option<i64>;
    fn is_true(&self) -> bool;
    /// Absent or empty, which to Kubernetes are the same.
    fn is_blank(&self) -> bool;
    /// Its text, unless that is empty.
    fn word(&self) -> Option<String>;
    /// Whether the two are equal but for what is blank.
    fn means_same(&self, other: &Value) -> bool;
    fn texts(&self) -> Vec<String>;
}

impl Fields for Value {
    fn at(&self, path: &str) -> &Value {
        path.split('.').fold(self, |value, key| &value[key])
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn text(&self) -> String {
        match self {
            Self::String(text) => text.clone(),
            Self::Number(_) | Self::Bool(_) => self.to_string(),
            _ => String::new(),
        }
    }

    fn number(&self) -> Option<i64> {
        self.as_i64().or_else(|| self.as_str()?.parse().ok())
    }

    fn is_true(&self) -> bool {
        self.text().eq_ignore_ascii_case("true")
    }

    fn is_blank(&self) -> bool {
        match self {
            Self::Null => true,
            Self::String(text) => text.is_empty(),
            Self::Array(items) => items.is_empty(),
            Self::Object(fields) => fields.iter().all(|(key, value)| is_blank_field(key, value)),
            Self::Bool(_) | Self::Number(_) => false,
        }
    }

    fn word(&self) -> Option<String> {
        Some(self.text()).filter(|text| !text.is_empty())
    }

    fn means_same(&self, other: &Value) -> bool {
        match (self, other) {
            (Self::Object(one), Self::Object(two)) => {
                one.iter().all(|(key, value)| value.means_same(&other[key]) && has_same_labels(key, value, &other[key]))
                    && two.iter().all(|(key, value)| one.contains_key(key) || is_blank_field(key, value))
            }
            (Self::Array(one), Self::Array(two)) => {
                one.len() == two.len() && one.iter().zip(two).all(|(one, two)| one.means_same(two))
            }
            _ => self.is_blank() == other.is_blank() && self.text() == other.text(),
        }
    }

    fn texts(&self) -> Vec<String> {
        self.items().iter().map(Fields::text).collect()
    }
}

#[derive(Clone)]
pub struct Object {
    /// What it was read from.
    pub file: Rc<str>,
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub body: Value,
    /// The `spec` of an earlier copy that this one replaces, if that differs.
    pub earlier_spec: Option<Value>,
    /// The labels that a manifest has taken off it. Objects that follow it still have them.
    pub removed_labels: Vec<String>,
    /// Whether an importer has looked at it.
    pub read: Cell<bool>,
}

impl Object {
    pub fn new(file: &Rc<str>, api_version: &str, kind: &str, mut body: Value) -> Self {
        // The items of a typed list leave these to the list.
        if let Some(fields) = body.as_object_mut() {
            for (key, value) in [("apiVersion", api_version), ("kind", kind)] {
                if fields.get(key).is_none_or(|own| own != value) {
                    fields.insert(key.to_owned(), value.into());
                }
            }
        }
        let group = api_version.split_once('/').map_or("", |(group, _)| group).to_owned();
        let [namespace, name] = ["metadata.namespace", "metadata.name"].map(|path| body.at(path).text());
        let name = if name.is_empty() { body.at("metadata.generateName").text() } else { name };
        Self {
            file: Rc::clone(file),
            group,
            kind: kind.to_owned(),
            namespace,
            name,
            body,
            earlier_spec: None,
            removed_labels: Vec::new(),
            read: Cell::new(false),
        }
    }

    pub fn at(&self, path: &str) -> &Value {
        self.body.at(path)
    }

    pub fn label(&self, key: &str) -> &Value {
        &self.at("metadata.labels")[key]
    }

    pub fn annotation(&self, key: &str) -> &Value {
        &self.at("metadata.annotations")[key]
    }

    /// Whether an API server has had it, so that it is no mere manifest.
    pub fn is_stored(&self) -> bool {
        ["status", "metadata.resourceVersion", "metadata.creationTimestamp"]
            .iter()
            .any(|path| !self.at(path).is_blank())
    }

    /// How a message names it.
    pub fn origin(&self) -> String {
        format!("{}: {} {}", self.file, self.kind, self.title()).trim_end().to_owned()
    }

    /// Equal for two copies of one object.
    pub fn id(&self) -> String {
        format!("{} {} {}", self.group, self.kind, self.key())
    }

    pub fn is_deleting(&self) -> bool {
        !self.at("metadata.deletionTimestamp").is_null()
    }

    /// For an object of a namespaced kind. A hand-written one may leave its namespace out.
    pub fn home(&self) -> &str {
        if self.namespace.is_empty() { "default" } else { &self.namespace }
    }

    /// With its namespace only if it names one.
    pub fn title(&self) -> String {
        if self.namespace.is_empty() { self.name.clone() } else { self.key() }
    }

    /// `namespace/name`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.home(), self.name)
    }
}

/// Whether the condition of that type is true. Absent if there is none.
pub fn condition(conditions: &Value, of_type: &str) -> Option<bool> {
    conditions
        .items()
        .iter()
        .find(|condition| condition["type"] == of_type)
        .map(|condition| condition["status"].is_true())
}
