//! What a sweep varies.

use super::document::{Node, Setting, Span, Value};
use super::{Diagnostic, Result};

pub const MOST_RUNS: u64 = 100_000_000;

#[derive(Clone, Debug, Default)]
pub struct SweepKeys {
    pub seeds: Option<u64>,
    pub axes: Vec<Axis>,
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

    pub(super) fn new(path: &str, span: &Span, values: &[Node]) -> Result<Self> {
        let mut steps: Vec<Step> = Vec::new();
        let mut seen = std::collections::BTreeSet::new();
        for node in values {
            if !seen.insert(node.to_string()) {
                return Err(node.error("this value is listed twice").help("remove one"));
            }
            let written = match &node.value {
                Value::Text(text) if text.trim() == text && text.parse::<toml::Value>().is_err() => text.clone(),
                _ => node.to_string(),
            };
            steps.push(Step { setting: Setting::new(path, span, node.clone())?, value: json(node), written });
        }
        if steps.is_empty() {
            return Err(Diagnostic::at(span, format!("`{path}` has no values to take")));
        }
        Ok(Self { path: path.trim().to_owned(), steps })
    }
}
