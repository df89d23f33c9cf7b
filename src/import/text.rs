//! YAML or JSON text as values.

use std::cell::{Cell, RefCell};
use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

pub const MAX_DUMP_MIB: u64 = 256;
const MAX_DEPTH: usize = 64;
/// Each takes up to about 200 bytes.
const MAX_KEPT_VALUES: usize = 4_000_000;
const MAX_NODES: usize = 40_000_000;
const MAX_REPLAYED_BY_ALIASES: usize = 500_000;
/// Much of a dump, and never of use.
const SKIPPED_FIELDS: [SkippedField; 26] = [
    ("metadata", "managedFields"),
    ("annotations", "kubectl.kubernetes.io/last-applied-configuration"),
    ("ownerReferences", "apiVersion"),
    ("ownerReferences", "blockOwnerDeletion"),
    ("ownerReferences", "controller"),
    ("ownerReferences", "name"),
    ("ownerReferences", "uid"),
    ("conditions", "lastTransitionTime"),
    ("conditions", "lastProbeTime"),
    ("conditions", "lastUpdateTime"),
    ("conditions", "message"),
    ("conditions", "reason"),
    ("containers", "env"),
    ("containers", "image"),
    ("containers", "imagePullPolicy"),
    ("containers", "livenessProbe"),
    ("containers", "readinessProbe"),
    ("containers", "terminationMessagePath"),
    ("containers", "terminationMessagePolicy"),
    ("spec", "dnsPolicy"),
    ("spec", "progressDeadlineSeconds"),
    ("spec", "revisionHistoryLimit"),
    ("spec", "selector"),
    ("spec", "terminationGracePeriodSeconds"),
    ("schema", "openAPIV3Schema"),
    ("validation", "openAPIV3Schema"),
];

/// The key of a table, or of a list of tables, and a field in it.
pub type SkippedField = (&'static str, &'static str);

/// What some system's dumps have, and no importer reads.
#[derive(Default)]
pub struct Unread {
    pub fields: Vec<SkippedField>,
    /// The ends of the types of conditions.
    pub conditions: Vec<&'static str>,
}

impl Unread {
    fn has_condition(&self, condition: &Value) -> bool {
        condition["type"].as_str().is_some_and(|own| self.conditions.iter().any(|end| own.ends_with(end)))
    }
}

thread_local! {
    // State of one parse. It is thread-local because the YAML library cannot pass a `DeserializeSeed` to each document.
    static KEPT_VALUES: Cell<usize> = const { Cell::new(0) };
    static KEEPS_MANIFESTS: Cell<bool> = const { Cell::new(false) };
    static UNREAD: RefCell<Unread> = RefCell::default();
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Json,
    Yaml,
    /// Values are kept as they are written, so that an unquoted `1.10` does not become `1.1`.
    YamlLabels,
}

/// Reads a value without the skipped fields.
#[derive(Clone, Copy)]
struct ValueReader<'a> {
    syntax: Syntax,
    /// The key that the value is under.
    key: &'a str,
}

impl ValueReader<'_> {
    fn under(self, key: &str) -> ValueReader<'_> {
        let syntax = match (self.syntax, self.key, key) {
            (Syntax::Json, ..) => Syntax::Json,
            (_, "metadata", "labels") | (_, _, "matchLabels") => Syntax::YamlLabels,
            _ => Syntax::Yaml,
        };
        ValueReader { syntax, key }
    }

    fn skips(self, field: &str) -> bool {
        let is_it = |it: &SkippedField| (self.key, field) == *it;
        let is_written = || matches!(self.key, "annotations" | "containers" | "spec") && KEEPS_MANIFESTS.get();
        (SKIPPED_FIELDS.iter().any(is_it) && !is_written()) || UNREAD.with_borrow(|it| it.fields.iter().any(is_it))
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for ValueReader<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut kept: Vec<Value> =
            std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect::<Result<_, _>>()?;
        if self.key == "conditions" {
            UNREAD.with_borrow(|unread| kept.retain(|it| !unread.has_condition(it)));
        }
        // Most lists have one item, and would keep room for four.
        kept.shrink_to_fit();
        Ok(kept.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut kept: Vec<(String, Value)> = Vec::new();
        while let Some(key) = entries.next_key::<Option<String>>()?.map(Option::unwrap_or_default) {
            if self.skips(&key) {
                entries.next_value::<IgnoredAny>()?;
                continue;
            }
            let value = match self.syntax {
                Syntax::YamlLabels => entries.next_value::<Option<String>>()?.into(),
                _ => entries.next_value_seed(self.under(&key))?,
            };
            kept.push((key, value));
        }
        Ok(Value::from_iter(kept))
    }
}

impl<'de> DeserializeSeed<'de> for ValueReader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        KEPT_VALUES.set(KEPT_VALUES.get() + 1);
        if KEPT_VALUES.get() > MAX_KEPT_VALUES {
            return Err(D::Error::custom("too many values"));
        }
        deserializer.deserialize_any(self)
    }
}

struct Document<const YAML: bool>(Value);

impl<'de, const YAML: bool> Deserialize<'de> for Document<YAML> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ValueReader { syntax: if YAML { Syntax::Yaml } else { Syntax::Json }, key: "" }
            .deserialize(deserializer)
            .map(Self)
    }
}

fn yaml(text: &str) -> Result<Vec<Value>, String> {
    KEPT_VALUES.set(0);
    let budget = serde_saphyr::budget! {
        max_depth: MAX_DEPTH, max_nodes: MAX_NODES, max_events: 2 * MAX_NODES, max_documents: MAX_NODES,
        max_total_scalar_bytes: (MAX_DUMP_MIB << 20) as usize, enforce_alias_anchor_ratio: false,
    };
    let alias_limits = serde_saphyr::alias_limits! { max_total_replayed_events: MAX_REPLAYED_BY_ALIASES };
    let options = serde_saphyr::options! {
        budget: budget, alias_limits: alias_limits, strict_booleans: true, with_snippet: false, emit_comments: false,
    };
    match serde_saphyr::from_multiple_with_options::<Document<true>>(text, options) {
        Ok(documents) => Ok(documents.into_iter().map(|document| document.0).collect()),
        Err(serde_saphyr::Error::DuplicateMappingKey { location, .. }) => Err(format!(
            "line {} repeats a key; if two outputs were appended, put a line `---` between them",
            location.line()
        )),
        Err(serde_saphyr::Error::Budget { .. } | serde_saphyr::Error::AliasReplayLimitExceeded { .. }) => Err(format!(
            "it is above the limit of {MAX_DEPTH} levels of nesting, {MAX_REPLAYED_BY_ALIASES} nodes repeated by aliases, \
             or {MAX_DUMP_MIB} MiB with its aliases written out"
        )),
        Err(error) => {
            Err(format!("it is not valid YAML, is truncated, or is past a limit: {:.200}", error.to_string()))
        }
    }
}

/// An error never quotes the text, which may hold secrets.
pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    read(text, Unread::default(), false)
}

/// `keeps_manifests` keeps all that people write, such as images, so that a manifest can be compared with it.
pub fn read(text: &str, unread: Unread, keeps_manifests: bool) -> Result<Vec<Value>, String> {
    KEEPS_MANIFESTS.set(keeps_manifests);
    UNREAD.set(unread);
    KEPT_VALUES.set(0);
    json_or_yaml(text).map_err(|why| match KEPT_VALUES.get() > MAX_KEPT_VALUES {
        true => format!("it is above the limit of {MAX_KEPT_VALUES} values; dump each kind into a file of its own"),
        false => why,
    })
}

fn json_or_yaml(text: &str) -> Result<Vec<Value>, String> {
    if !text.trim_start().starts_with(['{', '[']) {
        return yaml(text);
    }
    let json = serde_json::Deserializer::from_str(text).into_iter::<Document<false>>();
    match json.map(|document| document.map(|document| document.0)).collect::<Result<Vec<Value>, _>>() {
        Ok(documents) => Ok(documents),
        Err(error) if error.is_eof() => Err(format!("it is truncated: {error}")),
        Err(error) if KEPT_VALUES.get() > MAX_KEPT_VALUES => Err(error.to_string()),
        Err(error) if error.to_string().contains("recursion") => {
            Err("it is above the limit of 128 levels of nesting".to_owned())
        }
        Err(error) => yaml(text).map_err(|_| format!("it is not valid JSON: {error}")),
    }
}
