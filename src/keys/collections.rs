//! The formats of optional keys, lists, and tables whose keys the user makes up.

use std::marker::PhantomData;

use schemars::{Schema, SchemaGenerator, json_schema};

use super::diagnostic::Result;
use super::format::{Format, Reader, Shape, Table};
use super::node::Node;
use super::schema;
use super::span::Span;
use super::values::{Choice, Text, parse};
use super::written::Written;

use crate::fleet::{Labels, Name, Requirement, Selector};

impl<F: Format> Format for Option<F> {
    type Value = Option<F::Value>;

    const SHAPE: Shape = F::SHAPE;
    const IS_OPTIONAL: bool = true;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        F::read(node, reader).map(Some)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::of::<F>(generator)
    }

    fn read_key(table: &Table<'_>, name: &'static str, reader: Reader<'_>) -> Result<Option<Self::Value>> {
        F::read_key(table, name, reader).map(Some)
    }
}

/// A list of one needs no brackets.
impl<F: Format> Format for Vec<F> {
    type Value = Vec<F::Value>;

    const SHAPE: Shape = F::SHAPE;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        node.items().iter().map(|item| F::read(item, reader)).collect()
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::either(schema::array::<F>(generator), schema::of::<F>(generator))
    }

    fn show(items: &Self::Value) -> Option<serde_json::Value> {
        items.iter().map(F::show).collect()
    }
}

/// A top-level list of tables, written `[[name]]`.
pub struct Entries<F>(PhantomData<F>);

impl<F: Format> Format for Entries<F> {
    type Value = Vec<Written<F::Value>>;

    const SHAPE: Shape = if let Shape::Table(fields) = F::SHAPE { Shape::Entries(fields) } else { F::SHAPE };

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        <Vec<Written<F>>>::read(node, reader)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::array::<F>(generator)
    }
}

/// One key of a [`Map`], and its value.
#[derive(Clone, Debug)]
pub struct Leaf<T> {
    pub name: Name,
    pub key_span: Span,
    pub value: T,
}

/// A table whose keys the user makes up. They may have dots in them without quotes.
pub struct Map<F>(PhantomData<F>);

impl<F: Format> Format for Map<F> {
    type Value = Vec<Leaf<F::Value>>;

    const SHAPE: Shape = Shape::Map;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        let leaves = node.leaves()?.into_iter();
        leaves
            .map(|(name, entry)| {
                Ok(Leaf { name, key_span: entry.key_span.clone(), value: F::read(&entry.node, reader)? })
            })
            .collect()
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::map(schema::of::<F>(generator))
    }
}

/// A [`Map`] whose keys are clusters' names, groups or globs.
pub struct ByCluster<F>(PhantomData<F>);

impl<F: Format> Format for ByCluster<F> {
    type Value = Vec<Leaf<F::Value>>;

    const SHAPE: Shape = Shape::ByName("cluster");

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        Map::<F>::read(node, reader)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Map::<F>::schema(generator)
    }
}

/// A table whose keys are some of an enum's words.
pub struct ByWord<K, F>(PhantomData<(K, F)>);

impl<K: Choice, F: Format> Format for ByWord<K, F> {
    type Value = Vec<(K, F::Value)>;

    const SHAPE: Shape = Shape::Map;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        node.entries()?
            .iter()
            .map(|it| Ok((K::from_word(&it.key, &it.key_span)?, F::read(&it.node, reader)?)))
            .collect()
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        let value = schema::of::<F>(generator);
        let help = value.get("description").and_then(|help| help.as_str()).unwrap_or_default();
        schema::object(K::VARIANTS.iter().map(|word| (*word, value.clone(), help)))
    }
}

impl Format for Labels {
    type Value = Self;

    const SHAPE: Shape = Shape::Map;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        Ok(Map::<Text>::read(node, reader)?.into_iter().map(|leaf| (leaf.name, leaf.value)).collect())
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Map::<Text>::schema(generator)
    }
}

/// A selector's text, or a table of labels that must all be there.
impl Format for Selector {
    type Value = Self;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        let selector: Self = if node.is_table() { Labels::read(node, reader)?.into() } else { parse(node)? };
        if let Some(word) = selector.0.iter().flat_map(Requirement::words).find(|word| word.contains(['*', '?'])) {
            let doubt = node.error(format!("selectors have no wildcards, so `{word}` stands only for that very text"));
            reader.warn(doubt.help("list the values, as in `key in (a,b)` or `key notin (a,b)`"));
        }
        Ok(selector)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::either(json_schema!({ "type": "string" }), Labels::schema(generator))
    }
}
