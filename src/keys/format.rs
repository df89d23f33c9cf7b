//! The traits behind a declaration: a [`Format`] for each value, and [`Keys`] for each table.

use schemars::{Schema, SchemaGenerator};

use std::cell::RefCell;

use super::diagnostic::{Diagnostic, Result};
use super::node::{Entry, Node};
use super::write;
use crate::fleet::{ControllerName, ProfileData};

/// How a value is written. A Rust type with one natural spelling is its own format; others have marker types.
pub trait Format {
    type Value;

    const SHAPE: Shape = Shape::Plain;
    /// Whether a key of this format may be left out even if it has no default.
    const IS_OPTIONAL: bool = false;
    /// For a format that is no key of its own, but adds keys to the table that it is declared in.
    const INLINE: Option<Field> = None;
    /// The name under which the schema defines it once. Absent: it is written out wherever it is used.
    const DEFINITION: Option<&'static str> = None;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value>;

    fn schema(generator: &mut SchemaGenerator) -> Schema;

    /// Absent if the key is left out.
    fn read_key(table: &Table<'_>, name: &'static str, reader: Reader<'_>) -> Result<Option<Self::Value>> {
        table.node.get(name).map(|node| Self::read(node, reader)).transpose()
    }

    /// A default as the schema shows it, if it is worth showing.
    fn show(_value: &Self::Value) -> Option<serde_json::Value> {
        None
    }
}

/// The keys of a table. [`keys!`](super::keys) implements it.
pub trait Keys: Sized {
    const FIELDS: &'static [Field];

    /// From a table that may have other keys too.
    fn read_keys(table: &Table<'_>, reader: Reader<'_>) -> Result<Self>;
}

/// What code that edits a document has to know of a value.
#[derive(Clone, Copy)]
pub enum Shape {
    Plain,
    /// Names, groups or globs of the entries of this top-level list.
    Names(&'static str),
    /// A table whose keys are such names.
    ByName(&'static str),
    /// A table in which each key is a setting of its own, made up by the user or taken from a list of words.
    Map,
    /// A table whose keys exclude each other, so that a new one replaces the old and is not merged with it.
    Exclusive,
    /// A table with these keys, or a list of such tables.
    Table(&'static [Field]),
    /// The same as a top-level list, written `[[name]]`.
    Entries(&'static [Field]),
}

impl Shape {
    /// The shape under one key of this table.
    pub fn of_key(self, name: &str, vocabulary: &Vocabulary) -> Self {
        match self {
            Self::Table(fields) | Self::Entries(fields) => Field::find(fields, name, vocabulary).unwrap_or(Self::Plain),
            _ => Self::Plain,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub help: &'static str,
    pub shape: Shape,
    pub is_required: bool,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    pub default: fn() -> Option<serde_json::Value>,
}

/// One field of a declared table.
#[derive(Clone, Copy)]
pub enum Field {
    Key(Key),
    /// The keys of another declaration.
    Group(&'static [Field]),
    /// Keys that are listed at run time. `schema` gives an object that has them as its properties.
    Computed {
        keys: fn(&Vocabulary) -> Vec<(&'static str, Shape)>,
        schema: fn(&mut SchemaGenerator) -> Schema,
    },
}

impl Field {
    /// Every key with its shape, in the order of their declaration.
    pub fn keys(fields: &[Self], vocabulary: &Vocabulary) -> Vec<(&'static str, Shape)> {
        let keys = |field: &Self| match field {
            Self::Key(key) => vec![(key.name, key.shape)],
            Self::Group(fields) => Self::keys(fields, vocabulary),
            Self::Computed { keys, .. } => keys(vocabulary),
        };
        fields.iter().flat_map(keys).collect()
    }

    pub fn find(fields: &[Self], name: &str, vocabulary: &Vocabulary) -> Option<Shape> {
        fields.iter().find_map(|field| match field {
            Self::Key(key) => (key.name == name).then_some(key.shape),
            Self::Group(fields) => Self::find(fields, name, vocabulary),
            Self::Computed { keys, .. } => {
                keys(vocabulary).into_iter().find(|(key, _)| *key == name).map(|(_, shape)| shape)
            }
        })
    }
}

/// A table that has been checked for unknown keys.
pub struct Table<'a> {
    pub node: &'a Node,
    /// What messages call it.
    title: &'a str,
}

impl<'a> Table<'a> {
    pub fn open(node: &'a Node, title: &'a str, fields: &[Field], reader: Reader<'_>) -> Result<Self> {
        match node.entries()?.iter().find(|entry| Field::find(fields, &entry.key, reader.vocabulary).is_none()) {
            Some(Entry { key, key_span, .. }) => {
                let valid = Field::keys(fields, reader.vocabulary).into_iter().map(|(name, _)| name);
                Err(Diagnostic::at(key_span, format!("unknown key `{key}` in {title}")).suggest(key, valid))
            }
            None => Ok(Self { node, title }),
        }
    }

    pub fn missing(&self, key: &str) -> Diagnostic {
        self.node.error(format!("{} needs `{key}`", self.title))
    }
}

/// What reading a value may depend on, beside its text.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub vocabulary: &'a Vocabulary,
    /// Inside `[[chaos]]`, a number may be a range.
    pub takes_ranges: bool,
    /// Where doubts about a valid value go, if anybody listens.
    pub warnings: Option<&'a RefCell<Vec<Diagnostic>>>,
}

impl<'a> Reader<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        Self { vocabulary, takes_ranges: false, warnings: None }
    }

    pub fn warn(self, doubt: Diagnostic) {
        if let Some(warnings) = self.warnings {
            warnings.borrow_mut().push(doubt.into_warning());
        }
    }
}

/// The part of the scenario format that the profiles add.
#[derive(Default)]
pub struct Vocabulary {
    pub profiles: Vec<&'static str>,
    pub controllers: Vec<ControllerName>,
    /// Each with its profile's name, which is its key.
    pub sub_tables: Vec<(&'static str, &'static SubTable)>,
}

impl Vocabulary {
    pub fn sub_tables_at(&self, place: Section) -> impl Iterator<Item = (&'static str, &'static SubTable)> {
        self.sub_tables.iter().copied().filter(move |(_, table)| table.place == place)
    }
}

/// Where a profile may have keys of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
pub enum Section {
    Scheduler,
    Workload,
    Cluster,
    Purpose,
}

/// A profile's own keys in one place.
pub struct SubTable {
    pub place: Section,
    pub shape: Shape,
    pub read: fn(&Node, Reader<'_>) -> Result<ProfileData>,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

impl SubTable {
    pub const fn of<F: Format<Value: Send + Sync + 'static>>(place: Section) -> Self {
        Self {
            place,
            shape: F::SHAPE,
            read: |node, reader| {
                F::read(node, reader).map(|keys| ProfileData::compared_by(write::sorted_leaves(node), keys))
            },
            schema: F::schema,
        }
    }
}
