//! From a document back to TOML.

use std::fmt::{self, Write};

use super::{ENTRY_LISTS, Entry, Node, Value};

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// `key = value`.
impl fmt::Display for Entry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare = !self.key.is_empty() && self.key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        write!(out, "{} = {}", if is_bare { self.key.clone() } else { quoted(&self.key) }, self.node)
    }
}

/// Inline TOML.
impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::Text(text) => out.write_str(&quoted(text)),
            Value::List(items) => write!(out, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
            Value::Table(entries) if entries.is_empty() => out.write_str("{}"),
            Value::Table(entries) => {
                write!(out, "{{ {} }}", entries.iter().map(Entry::to_string).collect::<Vec<_>>().join(", "))
            }
            _ => out.write_str(&self.scalar().unwrap_or_default()),
        }
    }
}

impl Node {
    /// As a file, laid out as people write scenarios: plain keys, settings, entries, and last what is expected.
    pub fn to_file(&self) -> String {
        let place = |entry: &&Entry| match ENTRY_LISTS.iter().position(|list| *list == entry.key) {
            Some(position) => 2 + position,
            None if entry.key == "expect" => usize::MAX,
            None => usize::from(entry.node.is_table()),
        };
        let mut entries: Vec<&Entry> = self.entries().unwrap_or_default().iter().collect();
        entries.sort_by_key(place);
        let mut text = String::new();
        for entry in entries {
            let (key, is_list) = (&entry.key, ENTRY_LISTS.contains(&&*entry.key));
            if !is_list && !entry.node.is_table() {
                let _ = writeln!(text, "{entry}");
                continue;
            }
            for table in entry.node.items() {
                let _ = if is_list { writeln!(text, "\n[[{key}]]") } else { writeln!(text, "\n[{key}]") };
                text.extend(table.entries().unwrap_or_default().iter().map(|entry| format!("{entry}\n")));
            }
        }
        text
    }
}
