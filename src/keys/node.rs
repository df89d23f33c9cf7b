//! A TOML tree in which every key and value knows where it was written.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::diagnostic::{Diagnostic, Result};
use super::span::{Source, Span};
use crate::fleet::Name;

/// Parsing takes some hundred bytes for each, however short its text.
const MAX_PARTS: usize = 3_000_000;

#[derive(Clone, Debug)]
pub enum Value {
    Text(String),
    Integer(i64),
    /// As written, so that no digit is lost.
    Float(String),
    Boolean(bool),
    Date(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub node: Node,
}

impl Node {
    pub fn parse(source: Source) -> Result<Self> {
        let source = Arc::new(source);
        if source.text().bytes().filter(|byte| b"\n,=[.".contains(byte)).count() > MAX_PARTS {
            let message = format!("the file is above the limit of {MAX_PARTS} lines, keys and values");
            return Err(Diagnostic::new(message).help("write groups with `count`, or split it with `include`"));
        }
        let table = DeTable::parse(source.text()).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let is_odd_space = |c: char| c.is_whitespace() && !c.is_ascii();
            let line = source
                .text()
                .get(..span.start)
                .and_then(|before| source.text().lines().nth(before.matches('\n').count()));
            let refusal = Diagnostic::at(&Span::new(&source, span), format!("bad TOML: {}", error.message()));
            match error.message() {
                message if message.contains("recurs") => refusal.help("values may nest up to the limit of 80 levels"),
                _ if line.is_some_and(|line| line.contains(is_odd_space)) => {
                    refusal.help("this line has a no-break space or the like; type a plain space")
                }
                _ => refusal,
            }
        })?;
        Self::convert(Spanned::new(0..0, DeValue::Table(table.into_inner())), &source, 0)
    }

    /// `offset` is where in the source the parsed text began.
    pub fn convert(parsed: Spanned<DeValue<'_>>, source: &Arc<Source>, offset: usize) -> Result<Self> {
        let locate = |range: std::ops::Range<usize>| Span::new(source, range.start + offset..range.end + offset);
        let span = locate(parsed.span());
        let value = match parsed.into_inner() {
            DeValue::String(text) => Value::Text(text.into_owned()),
            DeValue::Integer(number) => Value::Integer(
                i64::from_str_radix(number.as_str(), number.radix())
                    .map_err(|_| Diagnostic::at(&span, "this number does not fit in 64 bits"))?,
            ),
            DeValue::Float(number) => Value::Float(number.as_str().to_owned()),
            DeValue::Boolean(flag) => Value::Boolean(flag),
            DeValue::Datetime(date) => Value::Date(date.to_string()),
            DeValue::Array(items) => {
                Value::List(items.into_iter().map(|item| Self::convert(item, source, offset)).collect::<Result<_>>()?)
            }
            DeValue::Table(table) => {
                let entries = table.into_iter().map(|(key, value)| {
                    let (key_span, node) = (locate(key.span()), Self::convert(value, source, offset)?);
                    Ok(Entry { key: key.into_inner().into_owned(), key_span, node })
                });
                Value::Table(entries.collect::<Result<_>>()?)
            }
        };
        Ok(Self { value, span })
    }

    pub fn empty_table(span: &Span) -> Self {
        Self { value: Value::Table(Vec::new()), span: span.clone() }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(&self.span, message)
    }

    /// The error for a value of the wrong type.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.value {
            Value::Text(_) => "text",
            Value::Integer(_) => "a whole number",
            Value::Float(_) => "a decimal number",
            Value::Boolean(_) => "true or false",
            Value::Date(_) => "a date or time of day",
            Value::List(_) => "a list",
            Value::Table(_) => "a table",
        };
        self.error(format!("expected {what}, found {found}"))
    }

    pub fn entries(&self) -> Result<&[Entry]> {
        match &self.value {
            Value::Table(entries) => Ok(entries),
            _ => Err(self.expected("a table")),
        }
    }

    /// A list's items. Anything else is a list of one.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn items_mut(&mut self) -> &mut [Self] {
        match self {
            Self { value: Value::List(items), .. } => items,
            one => std::slice::from_mut(one),
        }
    }

    /// A scalar's text, whether or not it was quoted.
    pub fn scalar(&self) -> Option<std::borrow::Cow<'_, str>> {
        match &self.value {
            Value::Text(text) | Value::Float(text) | Value::Date(text) => Some(text.into()),
            Value::Integer(number) => Some(number.to_string().into()),
            Value::Boolean(flag) => Some(flag.to_string().into()),
            Value::List(_) | Value::Table(_) => None,
        }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Table(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Value::Table(entries) = &mut self.value else { return None };
        entries.iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.node)
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let Value::Table(entries) = &mut self.value else { return None };
        entries.iter().position(|entry| entry.key == key).map(|index| entries.remove(index).node)
    }

    /// Sets a key of this table, whatever it held.
    pub fn put(&mut self, entry: Entry) {
        if let Value::Table(entries) = &mut self.value {
            match entries.iter_mut().find(|known| known.key == entry.key) {
                Some(known) => *known = entry,
                None => entries.push(entry),
            }
        }
    }

    /// As [`Self::put`], for a value that was written nowhere.
    pub fn put_value(&mut self, key: &str, value: Value) {
        let span = self.span.clone();
        self.put(Entry { key: key.to_owned(), key_span: span.clone(), node: Self { value, span } });
    }

    pub fn put_text(&mut self, key: &str, text: impl ToString) {
        self.put_value(key, Value::Text(text.to_string()));
    }

    /// `toml` is one value.
    pub fn put_toml(&mut self, key: &str, toml: &str) {
        if let Some(node) =
            Self::parse(Source::new(String::new(), &format!("v = {toml}"))).ok().and_then(|mut it| it.remove("v"))
        {
            self.put_value(key, node.value);
        }
    }

    pub fn text_of(&self, key: &str) -> Option<String> {
        self.get(key)?.scalar().map(Into::into)
    }

    /// A table's leaves. TOML splits an unquoted `nvidia.com` at its dot, so nested keys are joined again.
    pub fn leaves(&self) -> Result<Vec<(Name, &Entry)>> {
        let mut leaves: Vec<(Name, &Entry)> = Vec::new();
        for entry in self.entries()? {
            if entry.node.is_table() {
                let inner = entry.node.leaves()?;
                leaves.extend(inner.into_iter().map(|(key, leaf)| (format!("{}.{key}", entry.key).into(), leaf)));
            } else {
                leaves.push((entry.key.as_str().into(), entry));
            }
        }
        Ok(leaves)
    }
}
