//! One Kubernetes object, read forgivingly: whatever is absent is empty.

use std::cell::Cell;

use serde_json::Value;

pub trait Fields {
    /// Follows keys with dots between them.
    fn at(&self, path: &str) -> &Value;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// Numbers and booleans too, which hand-written YAML leaves unquoted.
    fn text(&self) -> String;
    fn number(&self) -> Option<i64>;
    fn is_true(&self) -> bool;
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

    fn texts(&self) -> Vec<String> {
        self.items().iter().map(Fields::text).collect()
    }
}

pub struct Object {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub body: Value,
    /// Whether an importer has looked at it.
    pub read: Cell<bool>,
}

impl Object {
    pub fn new(api_version: &str, kind: &str, body: Value) -> Self {
        let group = api_version.split_once('/').map_or("", |(group, _)| group).to_owned();
        let [namespace, name] = ["metadata.namespace", "metadata.name"].map(|path| body.at(path).text());
        let name = if name.is_empty() { body.at("metadata.generateName").text() } else { name };
        Self { group, kind: kind.to_owned(), namespace, name, body, read: Cell::new(false) }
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
