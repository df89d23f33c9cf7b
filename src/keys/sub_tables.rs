//! The formats whose words and keys come from the profiles.

use schemars::{Schema, SchemaGenerator};

use super::diagnostic::Result;
use super::format::{Field, Format, Keys, Reader, Section, Table};
use super::node::Node;
use super::schema::Placeholder;
use super::values::Text;
use super::written::Written;
use crate::fleet::{ControllerName, ProfileData};

fn one_of<T: Copy>(node: &Node, reader: Reader<'_>, noun: &str, all: &[T], word: fn(T) -> &'static str) -> Result<T> {
    let text = Text::read(node, reader)?;
    let unknown = || node.error(format!("unknown {noun} `{text}`")).suggest(&text, all.iter().copied().map(word));
    all.iter().copied().find(|it| word(*it) == &*text).ok_or_else(unknown)
}

pub struct ProfileName;

impl Format for ProfileName {
    type Value = &'static str;

    fn read(node: &Node, reader: Reader<'_>) -> Result<&'static str> {
        one_of(node, reader, "profile", &reader.vocabulary.profiles, |name| name)
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        Placeholder::Profiles.schema()
    }

    fn show(name: &&'static str) -> Option<serde_json::Value> {
        Some((*name).into())
    }
}

impl Format for ControllerName {
    type Value = Self;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        one_of(node, reader, "controller", &reader.vocabulary.controllers, Self::as_str)
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        Placeholder::Controllers.schema()
    }
}

/// The sub-tables that are written in one place. Each has its profile's name for its key.
pub type SubTableValues = Vec<Written<ProfileData>>;

macro_rules! sub_tables {
    ($($name:ident at $place:expr;)*) => {$(
        #[derive(Clone, Debug, Default)]
        pub struct $name(pub SubTableValues);

        impl Keys for $name {
            const FIELDS: &'static [Field] = &[Field::Computed {
                keys: |vocabulary| vocabulary.sub_tables_at($place).map(|(name, table)| (name, table.shape)).collect(),
                schema: |_| Placeholder::SubTables($place).schema(),
            }];

            fn read_keys(table: &Table<'_>, reader: Reader<'_>) -> Result<Self> {
                read($place, table, reader).map(Self)
            }
        }
    )*};
}

sub_tables! {
    SchedulerTables at Section::Scheduler;
    WorkloadTables at Section::Workload;
    ClusterTables at Section::Cluster;
    PurposeTables at Section::Purpose;
}

fn read(place: Section, table: &Table<'_>, reader: Reader<'_>) -> Result<SubTableValues> {
    // Only the shared keys take ranges.
    let reader = Reader { takes_ranges: false, ..reader };
    let declared = reader.vocabulary.sub_tables_at(place);
    declared
        .filter_map(|(name, own)| Written::under(table, name, |node| (own.read)(node, reader)).transpose())
        .collect()
}
