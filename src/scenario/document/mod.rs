//! A TOML tree in which every key and value knows where it was written.

mod include;
mod path;
mod source;
mod write;

use std::sync::Arc;

pub use include::with_includes;
pub use path::Setting;
pub use source::{Source, Span, read_text};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Diagnostic, Result};

/// Parsing takes some hundred bytes for each, however short its text.
const MOST_PARTS: usize = 3_000_000;

/// The top-level keys that hold lists of entries, written `[[cluster]]`.
pub const ENTRY_LISTS: [&str; 10] =
    ["cluster", "shard", "workload", "workspace", "purpose", "request", "event", "chaos", "assert", "variant"];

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
        if source.text().bytes().filter(|byte| b"\n,=[.".contains(byte)).count() > MOST_PARTS {
            let message = format!("the file is above the limit of {MOST_PARTS} lines, keys and values");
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
    fn convert(parsed: Spanned<DeValue<'_>>, source: &Arc<Source>, offset: usize) -> Result<Self> {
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

    /// Sets a key of this table. Tables merge key by key, down to `depth` levels.
    pub fn merge(&mut self, entry: Entry, depth: usize) {
        // A budget's two keys exclude each other, so a merged one could never be valid.
        let mergeable = depth > 0 && entry.key != "budget";
        match (self.get_mut(&entry.key), entry.node.value) {
            (Some(known), Value::Table(entries)) if mergeable && known.is_table() => {
                entries.into_iter().for_each(|entry| known.merge(entry, depth - 1));
            }
            (_, value) => self.put(Entry { node: Self { value, span: entry.node.span }, ..entry }),
        }
    }
}
