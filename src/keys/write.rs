//! From a document back to TOML.
//!
//! The names of chaos streams and the fingerprints of sweeps are made from this text, so its spelling must not change.

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Key, Table};

use super::node::{Entry, Node, Value};

/// Text as a basic string on one line, if it needs escapes. The library would choose other quotes for it.
fn escaped(text: &str) -> Option<String> {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    };
    text.contains(|c: char| c == '"' || c == '\\' || c.is_control())
        .then(|| format!("\"{}\"", text.chars().map(escape).collect::<String>()))
}

fn value(node: &Node) -> toml_edit::Value {
    match &node.value {
        Value::Text(text) => escaped(text).and_then(|quoted| quoted.parse().ok()).unwrap_or_else(|| text.into()),
        Value::Integer(number) => (*number).into(),
        Value::Boolean(flag) => (*flag).into(),
        Value::Float(written) | Value::Date(written) => written.parse().unwrap_or_else(|_| written.into()),
        Value::List(items) => items.iter().map(value).collect(),
        Value::Table(entries) => entries.iter().map(pair).collect::<InlineTable>().into(),
    }
}

fn pair(Entry { key, node, .. }: &Entry) -> (Key, toml_edit::Value) {
    (escaped(key).and_then(|quoted| quoted.parse().ok()).unwrap_or_else(|| Key::new(key)), value(node))
}

/// As it would stand after a `=`.
pub fn inline(node: &Node) -> String {
    value(node).to_string()
}

/// Equal for two tables that differ only in the order of their keys.
pub fn sorted_leaves(table: &Node) -> Vec<String> {
    let leaves = table.leaves().unwrap_or_default();
    let mut lines: Vec<String> = leaves.iter().map(|(path, entry)| format!("{path}={}", inline(&entry.node))).collect();
    lines.sort_unstable();
    lines
}

/// A file of these top-level keys, in this order. Tables get headers, and so do the items of those that are `is_list`.
pub fn file<'a>(entries: impl Iterator<Item = &'a Entry>, is_list: impl Fn(&str) -> bool) -> String {
    let section = |node: &Node| {
        let mut table: Table = node.entries().unwrap_or_default().iter().map(pair).collect();
        table.decor_mut().set_prefix("\n");
        table
    };
    let mut document = DocumentMut::new();
    for Entry { key, node, .. } in entries {
        let item = match node.is_table() {
            _ if is_list(key) => Item::ArrayOfTables(node.items().iter().map(section).collect::<ArrayOfTables>()),
            true => Item::Table(section(node)),
            false => Item::Value(value(node)),
        };
        document.insert(key, item);
    }
    document.to_string()
}
