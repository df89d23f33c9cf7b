//! What a sweep varies.

use super::document::Setting;
use super::typed::SweepKeys;
use crate::keys::{Diagnostic, Entry, Format, Node, Reader, Result, Span, Value, Vocabulary, write};

/// What `[sweep]` asks for.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub seeds: u64,
    pub axes: Vec<Axis>,
}

impl Sweep {
    pub(super) fn read(table: Option<&Node>, vocabulary: &Vocabulary) -> Result<Self> {
        let keys = table.map(|node| SweepKeys::read(node, Reader::new(vocabulary))).transpose()?.unwrap_or_default();
        let mut axes: Vec<Axis> = Vec::new();
        keys.vary.iter().try_for_each(|paths| add_axes("", paths, &mut axes))?;
        Ok(Self { seeds: keys.seeds, axes })
    }
}

/// A path may be one quoted key, or spelt out as nested tables.
fn add_axes(prefix: &str, node: &Node, axes: &mut Vec<Axis>) -> Result<()> {
    for Entry { key, key_span, node } in node.entries()? {
        let quoted = !prefix.is_empty() && key.contains(['.', '"', '\'']);
        let path =
            if quoted { format!("{prefix}{}", toml::Value::from(key.as_str())) } else { format!("{prefix}{key}") };
        if node.is_table() {
            add_axes(&format!("{path}."), node, axes)?;
        } else {
            axes.push(Axis::new(&path, key_span, node.items())?);
        }
    }
    Ok(())
}

/// One path, and the values that it takes in turn.
#[derive(Clone, Debug)]
pub struct Axis {
    pub path: String,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub setting: Setting,
    pub value: serde_json::Value,
    /// As `--set` takes it.
    pub written: String,
}

fn json(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::Text(text) | Value::Date(text) => text.as_str().into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(text) => text.parse::<f64>().map_or_else(|_| text.as_str().into(), Into::into),
        Value::Boolean(flag) => (*flag).into(),
        Value::List(items) => items.iter().map(json).collect(),
        Value::Table(entries) => entries.iter().map(|entry| (entry.key.clone(), json(&entry.node))).collect(),
    }
}

impl Axis {
    /// Reads `PATH=A,B,C` or `PATH=[A, B, C]`.
    pub fn parse(flag: &str, text: &str) -> Result<Self> {
        let (path, span, values) = Setting::parse_list(flag, text)?;
        Self::new(&path, &span, &values)
    }

    fn new(path: &str, span: &Span, values: &[Node]) -> Result<Self> {
        let mut steps: Vec<Step> = Vec::new();
        let mut seen = std::collections::BTreeSet::new();
        for node in values {
            if !seen.insert(write::inline(node)) {
                return Err(node.error("this value is listed twice").help("remove one"));
            }
            let written = match &node.value {
                Value::Text(text) if text.trim() == text && text.parse::<toml::Value>().is_err() => text.clone(),
                _ => write::inline(node),
            };
            steps.push(Step { setting: Setting::new(path, span, node.clone())?, value: json(node), written });
        }
        if steps.is_empty() {
            return Err(Diagnostic::at(span, format!("`{path}` has no values to take")));
        }
        Ok(Self { path: path.trim().to_owned(), steps })
    }
}
