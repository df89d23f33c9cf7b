//! A scenario as one document, which can be rewritten and saved.

mod names;
mod simplify;
mod unroll;

use std::collections::BTreeMap;

pub use simplify::Simplification;
pub use unroll::ChaosEvent;

use super::document::{Entry, Node, Source, Value};
use super::{Plan, Result, read};
use crate::fleet::{Cause, Finding, FindingKind};

#[derive(Clone, Debug)]
pub struct Draft(Node);

impl Node {
    fn put_value(&mut self, key: &str, value: Value) {
        let span = self.span.clone();
        self.put(Entry { key: key.to_owned(), key_span: span.clone(), node: Self { value, span } });
    }

    fn put_text(&mut self, key: &str, text: impl ToString) {
        self.put_value(key, Value::Text(text.to_string()));
    }

    /// `toml` is one value.
    fn put_toml(&mut self, key: &str, toml: &str) {
        if let Some(node) =
            Self::parse(Source::new(String::new(), &format!("v = {toml}"))).ok().and_then(|mut it| it.remove("v"))
        {
            self.put_value(key, node.value);
        }
    }

    fn text_of(&self, key: &str) -> Option<String> {
        self.get(key)?.scalar().map(Into::into)
    }
}

impl Draft {
    pub(super) fn new(root: Node) -> Self {
        Self(root)
    }

    pub fn plan(&self) -> Result<Plan> {
        read::plan(&self.0, "draft", None)
    }

    pub fn to_toml(&self) -> String {
        self.0.to_file()
    }

    pub fn describe(&mut self, description: &str) {
        self.0.put_text("description", description);
    }

    /// Expects exactly these.
    pub fn expect<'a>(&mut self, findings: impl Iterator<Item = &'a Finding>) {
        let mut counts: BTreeMap<FindingKind, BTreeMap<Cause, usize>> = BTreeMap::new();
        findings.for_each(|finding| *counts.entry(finding.kind).or_default().entry(finding.cause).or_default() += 1);
        let keys = counts
            .iter()
            .flat_map(|(kind, causes)| causes.iter().map(move |(cause, count)| format!("{kind}.{cause} = {count}")));
        self.0.put_toml("expect", &format!("{{ {} }}", keys.collect::<Vec<_>>().join(", ")));
    }

    fn list(&self, key: &str) -> &[Node] {
        self.0.get(key).map_or(&[], Node::items)
    }

    fn list_mut(&mut self, key: &str) -> &mut [Node] {
        match self.0.get_mut(key).map(|list| &mut list.value) {
            Some(Value::List(entries)) => entries,
            _ => &mut [],
        }
    }

    fn set_list(&mut self, key: &str, entries: Vec<Node>) {
        self.0.put_value(key, Value::List(entries));
    }
}
