//! The objects in YAML or JSON text: a List, several documents, or a single object.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::object::{Fields, Object};
use crate::scenario::Diagnostic;

pub const LARGEST_MIB: u64 = 256;
const DEEPEST: usize = 64;
const MOST_NODES: usize = 20_000_000;
const MOST_REPLAYED_BY_ALIASES: usize = 500_000;
/// Much of a dump, and never of use.
const BULK: [&str; 3] = ["managedFields", "kubectl.kubernetes.io/last-applied-configuration", "aggregatedStatus"];

#[derive(Default)]
pub struct Dump {
    /// By API group, kind, namespace and name. Of an object that is given twice, the later counts.
    objects: BTreeMap<[String; 4], Object>,
    pub(super) repeated: usize,
}

/// A value without its [`BULK`].
struct Slim(Value);

struct SlimVisitor;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Slim, E> {
            Ok(Slim(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for SlimVisitor {
    type Value = Slim;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Slim, E> {
        Ok(Slim(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Slim, E> {
        Ok(Slim(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Slim, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|item| item.map(|Slim(value)| value))
            .collect::<Result<_, _>>()
            .map(Slim)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Slim, A::Error> {
        let mut kept: Vec<(String, Value)> = Vec::new();
        while let Some(Slim(key)) = entries.next_key()? {
            match key.text() {
                key if BULK.contains(&&*key) => drop(entries.next_value::<IgnoredAny>()?),
                key => kept.push((key, entries.next_value::<Slim>()?.0)),
            }
        }
        Ok(Slim(Value::from_iter(kept)))
    }
}

impl<'de> Deserialize<'de> for Slim {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SlimVisitor)
    }
}

/// An error never quotes the text, which may hold secrets.
pub(super) fn documents(text: &str) -> Result<Vec<Value>, String> {
    let as_json = text
        .trim_start()
        .starts_with(['{', '['])
        .then(|| serde_json::Deserializer::from_str(text).into_iter().collect());
    let as_yaml = || {
        let budget = serde_saphyr::budget! {
            max_depth: DEEPEST, max_nodes: MOST_NODES, max_events: 2 * MOST_NODES, max_documents: MOST_NODES,
            max_total_scalar_bytes: (LARGEST_MIB << 20) as usize, enforce_alias_anchor_ratio: false,
        };
        let alias_limits = serde_saphyr::alias_limits! { max_total_replayed_events: MOST_REPLAYED_BY_ALIASES };
        let options = serde_saphyr::options! { budget: budget, alias_limits: alias_limits, strict_booleans: true, with_snippet: false };
        serde_saphyr::from_multiple_with_options(text, options)
    };
    let parsed: Vec<Slim> = match as_json {
        Some(Ok(parsed)) => parsed,
        Some(Err::<_, serde_json::Error>(error)) if error.is_eof() => return Err(format!("it is truncated: {error}")),
        Some(Err(error)) => as_yaml().map_err(|_| format!("it is not valid JSON: {error}"))?,
        None => as_yaml().map_err(|error| {
            format!("it is not valid YAML, is truncated, or is past a limit: {error:.200}", error = error.to_string())
        })?,
    };
    Ok(parsed.into_iter().map(|Slim(value)| value).collect())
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
            (Value::Object(_), _) if !kind.is_empty() && !version.is_empty() => match Object::new(&version, &kind, value) {
                object if object.name.is_empty() && kind != "Kustomization" && kind != "Config" => {
                    Err(format!("a {kind:.60} has no name, so the text may be truncated"))
                }
                object => self.keep(object),
            },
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
