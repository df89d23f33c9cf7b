//! Reading a table whose keys are known, and the plain values in it.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use strum::VariantNames;

use crate::fleet::{Delay, Duration, Name, Quantity, Time};
use crate::scenario::document::{Entry, Node, Span, Value};
use crate::scenario::{Diagnostic, Result};

const LONGEST_NAME: usize = 512;

#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub node: &'a Node,
    what: &'a str,
}

impl<'a> Table<'a> {
    /// Refuses any key that is in none of the `keys`. `what` names the table in messages.
    pub fn open(node: &'a Node, what: &'a str, keys: &[&[&str]]) -> Result<Self> {
        let known = || keys.iter().flat_map(|group| group.iter().copied());
        match node.entries()?.iter().find(|entry| !known().any(|key| key == entry.key)) {
            Some(Entry { key, key_span, .. }) => {
                Err(Diagnostic::at(key_span, format!("unknown key `{key}` in {what}")).suggest(key, known()))
            }
            None => Ok(Self { node, what }),
        }
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.node.get(key)
    }

    pub fn entry(&self, key: &str) -> Option<&'a Entry> {
        self.node.entries().ok()?.iter().find(|entry| entry.key == key)
    }

    pub fn optional<T>(&self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn required<T>(&self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<T> {
        read(self.get(key).ok_or_else(|| self.node.error(format!("{} needs `{key}`", self.what)))?)
    }

    /// Leaves `setting` as it is if the key is absent.
    pub fn update<T>(&self, key: &str, setting: &mut T, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<()> {
        if let Some(value) = self.optional(key, read)? {
            *setting = value;
        }
        Ok(())
    }

    /// The entries of a `[[key]]` list.
    pub fn list(&self, key: &str, what: &'a str, keys: &[&[&str]]) -> Result<Vec<Table<'a>>> {
        self.get(key).map_or(&[][..], Node::items).iter().map(|node| Self::open(node, what, keys)).collect()
    }
}

pub fn each<T, C: FromIterator<T>>(node: &Node, read: impl FnMut(&Node) -> Result<T>) -> Result<C> {
    node.items().iter().map(read).collect()
}

pub fn text(node: &Node) -> Result<Name> {
    node.scalar().map(Name::from).ok_or_else(|| node.expected("text"))
}

/// The name of something that events and paths can refer to.
pub fn name(node: &Node) -> Result<Name> {
    let name = text(node)?;
    if name.is_empty() || name.len() > LONGEST_NAME {
        return Err(node.error(format!("a name needs from 1 to {LONGEST_NAME} bytes")));
    }
    if name.contains(['*', '?']) {
        return Err(node.error("a name cannot contain `*` or `?`, because they would read as a glob"));
    }
    Ok(name)
}

pub fn flag(node: &Node) -> Result<bool> {
    match node.value {
        Value::Boolean(flag) => Ok(flag),
        _ => Err(node.expected("true or false, without quotes")),
    }
}

pub fn whole(node: &Node, range: RangeInclusive<i64>) -> Result<i64> {
    match node.value {
        Value::Integer(number) if range.contains(&number) => Ok(number),
        Value::Integer(number) if number < *range.start() => {
            Err(node.error(format!("must be at least {}", range.start())))
        }
        Value::Integer(number) => Err(node.error(format!("{number} is above the limit of {}", range.end()))),
        Value::Text(ref text) if text.parse::<i64>().is_ok() => {
            Err(node.expected("a whole number").help("remove the quotes"))
        }
        _ => Err(node.expected("a whole number")),
    }
}

pub fn parsed<T: FromStr<Err: Display>>(node: &Node) -> Result<T> {
    let text = node.scalar().ok_or_else(|| node.expected("a single value"))?;
    text.parse().map_err(|error| node.error(format!("`{text}`: {error}")))
}

pub fn quantity(node: &Node) -> Result<Quantity> {
    parsed(node)
}

fn with_unit(node: &Node) -> Result<&Node> {
    match (&node.value, node.scalar()) {
        (Value::Integer(_) | Value::Float(_), Some(number)) if number != "0" => {
            Err(node.error(format!("{number} has no unit")).help(format!(r#"write "{number}s" or "{number}m""#)))
        }
        _ => Ok(node),
    }
}

pub fn duration(node: &Node) -> Result<Duration> {
    parsed(with_unit(node)?)
}

/// The time between repeats of something, which would never end if it were zero.
pub fn period(node: &Node) -> Result<Duration> {
    Some(duration(node)?).filter(|period| *period > Duration::ZERO).ok_or_else(|| node.error("must be longer than 0s"))
}

pub fn delay(node: &Node) -> Result<Delay> {
    parsed(with_unit(node)?)
}

pub fn time(node: &Node) -> Result<Time> {
    duration(node).map(|since_start| Time::ZERO + since_start)
}

/// `None` if the value is that word.
pub fn unless<T>(word: &str, node: &Node, read: impl FnOnce(&Node) -> Result<T>) -> Result<Option<T>> {
    if node.scalar().is_some_and(|text| text == word) { Ok(None) } else { read(node).map(Some) }
}

pub fn word<T: FromStr + VariantNames>(text: &str, span: &Span, what: &str) -> Result<T> {
    let unknown =
        || Diagnostic::at(span, format!("unknown {what} `{text}`")).suggest(text, T::VARIANTS.iter().copied());
    text.parse().map_err(|_| unknown())
}

pub fn choice<T: FromStr + VariantNames>(node: &Node, what: &str) -> Result<T> {
    word(&text(node)?, &node.span, what)
}

/// A table's leaves. TOML splits an unquoted `nvidia.com` at its dot, so nested keys are joined again.
pub fn leaves(node: &Node) -> Result<Vec<(Name, &Entry)>> {
    let mut leaves: Vec<(Name, &Entry)> = Vec::new();
    for entry in node.entries()? {
        if entry.node.is_table() {
            let inner = self::leaves(&entry.node)?;
            leaves.extend(inner.into_iter().map(|(key, leaf)| (format!("{}.{key}", entry.key).into(), leaf)));
        } else {
            leaves.push((entry.key.as_str().into(), entry));
        }
    }
    Ok(leaves)
}
