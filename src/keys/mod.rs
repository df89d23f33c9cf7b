//! How a scenario key is declared, once: with [`keys!`], as a name, a [`Format`], a default and one line of help.
//!
//! Reading, the JSON Schema, "did you mean", merging by path and renaming all follow from the declaration. This module
//! also has the keys that profiles have to know: those of a policy, and of a term.

mod collections;
mod declare;
mod diagnostic;
mod directory;
mod file;
mod format;
mod node;
mod policy;
mod ranged;
mod resolver;
mod resources;
pub mod schema;
mod span;
mod sub_tables;
mod table;
mod terms;
mod values;
mod warnings;
pub mod write;
mod written;

pub use collections::{ByCluster, ByWord, Entries, Leaf, Map};
pub(crate) use declare::{choice, keys, settings};
pub use diagnostic::{Diagnostic, Result, nearest};
pub use directory::{Directory, Group};
pub use file::{read_file, read_text};
pub use format::{Field, Format, Key, Keys, Reader, Section, Shape, SubTable, Table, Vocabulary};
pub use node::{Entry, Node, Value};
pub use policy::{ClusterCount, PolicyKeys, RolloutKeys, WrittenWorkload};
pub use ranged::{Ranged, range_ends};
pub use resolver::Resolver;
pub use resources::Resources;
pub use span::{Source, Span};
pub use sub_tables::{ClusterTables, ProfileName, PurposeTables, SchedulerTables, SubTableValues};
pub use table::{Flatten, ReadElsewhere, TextOr, TextShorthand, Unread, WithSourceText};
pub use terms::{TermKeys, TermOrSelector};
pub use values::{
    All, Choice, Clusters, Forever, Identifier, Limit, Never, Off, Or, Period, ReplicaCount, Requests, Shards, Text,
    Whole, Workloads, Workspaces, parse,
};
pub use warnings::Warnings;
pub use written::{Defaulted, Written};
