//! Formats that are built on a declared table.

use std::marker::PhantomData;
use std::ops::Deref;

use schemars::{Schema, SchemaGenerator};

use super::diagnostic::Result;
use super::format::{Field, Format, Keys, Reader, Shape, Table};
use super::node::Node;
use super::values::Text;
use super::{schema, write};

/// The keys of another declaration, as if they were declared here.
pub struct Flatten<K>(PhantomData<K>);

impl<K: Keys> Format for Flatten<K> {
    type Value = K;

    const INLINE: Option<Field> = Some(Field::Group(K::FIELDS));

    fn read(node: &Node, reader: Reader<'_>) -> Result<K> {
        K::read_keys(&Table::open(node, "this table", K::FIELDS, reader)?, reader)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::table(K::FIELDS, generator)
    }

    fn read_key(table: &Table<'_>, _: &'static str, reader: Reader<'_>) -> Result<Option<K>> {
        K::read_keys(table, reader).map(Some)
    }
}

/// Keys together with their text, which is equal for two tables only if these keys are written alike in both.
#[derive(Clone, Debug)]
pub struct WithSourceText<K> {
    keys: K,
    /// Empty if none is written.
    pub text: String,
}

impl<K> Deref for WithSourceText<K> {
    type Target = K;

    fn deref(&self) -> &K {
        &self.keys
    }
}

impl<K: Keys> Keys for WithSourceText<K> {
    const FIELDS: &'static [Field] = K::FIELDS;

    fn read_keys(table: &Table<'_>, reader: Reader<'_>) -> Result<Self> {
        let own =
            table.node.entries()?.iter().filter(|it| Field::find(K::FIELDS, &it.key, reader.vocabulary).is_some());
        let mut lines: Vec<String> = own.map(|it| format!("{}={}\n", it.key, write::inline(&it.node))).collect();
        lines.sort_unstable();
        Ok(Self { keys: K::read_keys(table, reader)?, text: lines.concat() })
    }
}

/// A table for whose main key plain text can stand.
pub trait TextShorthand: Format<Value = Self> + Sized {
    const KEY: &'static str;
}

/// Such a table, or that text.
pub struct TextOr<K>(PhantomData<K>);

impl<K: TextShorthand> Format for TextOr<K> {
    type Value = K;

    const SHAPE: Shape = K::SHAPE;

    fn read(node: &Node, reader: Reader<'_>) -> Result<K> {
        if node.is_table() {
            return K::read(node, reader);
        }
        let mut table = Node::empty_table(&node.span);
        table.put_value(K::KEY, node.value.clone());
        K::read(&table, reader)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::either(Text::schema(generator), K::schema(generator))
    }
}

/// Kept as it is written, to be read as an `F` later.
pub struct Unread<F>(PhantomData<F>);

impl<F: Format> Format for Unread<F> {
    type Value = Node;

    fn read(node: &Node, _: Reader<'_>) -> Result<Node> {
        Ok(node.clone())
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::of::<F>(generator)
    }
}

/// A key that is valid in its table, but is read by other code than the table's own.
pub struct ReadElsewhere<F>(PhantomData<F>);

impl<F: Format> Format for ReadElsewhere<F> {
    type Value = ();

    const SHAPE: Shape = F::SHAPE;

    fn read(_: &Node, _: Reader<'_>) -> Result<()> {
        Ok(())
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::of::<F>(generator)
    }
}
