//! Values that know where they were written, for the errors and warnings that only planning can find.

use std::ops::Deref;

use schemars::{Schema, SchemaGenerator};

use super::diagnostic::{Diagnostic, Result};
use super::format::{Format, Reader, Shape, Table};
use super::node::{Entry, Node};
use super::schema;
use super::span::Span;

/// As a format, wraps the value of another.
#[derive(Clone, Debug)]
pub struct Written<T>(Box<Parts<T>>);

#[derive(Clone, Debug)]
struct Parts<T> {
    value: T,
    span: Span,
    /// Empty for an item of a list.
    key: &'static str,
    key_span: Span,
    position: usize,
}

impl<T> Written<T> {
    pub fn item(value: T, span: &Span) -> Self {
        Self(Box::new(Parts { value, span: span.clone(), key: "", key_span: span.clone(), position: 0 }))
    }

    /// Reads the key of that name, if the table has it.
    pub fn under(table: &Table<'_>, key: &'static str, read: impl FnOnce(&Node) -> Result<T>) -> Result<Option<Self>> {
        let mut entries = table.node.entries()?.iter().enumerate();
        let Some((position, Entry { key_span, node, .. })) = entries.find(|(_, entry)| entry.key == key) else {
            return Ok(None);
        };
        Ok(Some(Self(Box::new(Parts {
            value: read(node)?,
            span: node.span.clone(),
            key,
            key_span: key_span.clone(),
            position,
        }))))
    }

    pub fn span(&self) -> &Span {
        &self.0.span
    }

    pub fn key(&self) -> &'static str {
        self.0.key
    }

    pub fn key_span(&self) -> &Span {
        &self.0.key_span
    }

    /// How many keys come before it in its table.
    pub fn position(&self) -> usize {
        self.0.position
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.span(), message)
    }
}

impl<T> Deref for Written<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<F: Format> Format for Written<F> {
    type Value = Written<F::Value>;

    const SHAPE: Shape = F::SHAPE;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        Ok(Written::item(F::read(node, reader)?, &node.span))
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::of::<F>(generator)
    }

    fn read_key(table: &Table<'_>, name: &'static str, reader: Reader<'_>) -> Result<Option<Self::Value>> {
        Written::under(table, name, |node| F::read(node, reader))
    }
}

/// As [`Written`], for a key that has a default.
#[derive(Clone, Debug)]
pub enum Defaulted<T> {
    Written(Written<T>),
    Default(T),
}

impl<T> Defaulted<T> {
    pub fn written(&self) -> Option<&Written<T>> {
        if let Self::Written(written) = self { Some(written) } else { None }
    }
}

impl<T> From<T> for Defaulted<T> {
    fn from(default: T) -> Self {
        Self::Default(default)
    }
}

impl<T> Deref for Defaulted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Written(written) => written,
            Self::Default(default) => default,
        }
    }
}

impl<F: Format> Format for Defaulted<F> {
    type Value = Defaulted<F::Value>;

    const SHAPE: Shape = F::SHAPE;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        Written::<F>::read(node, reader).map(Defaulted::Written)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::of::<F>(generator)
    }

    fn read_key(table: &Table<'_>, name: &'static str, reader: Reader<'_>) -> Result<Option<Self::Value>> {
        Ok(Written::<F>::read_key(table, name, reader)?.map(Defaulted::Written))
    }

    fn show(value: &Self::Value) -> Option<serde_json::Value> {
        F::show(value)
    }
}
