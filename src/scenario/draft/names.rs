//! Every place where a scenario refers to a target or a demand by name.

use super::Draft;
use crate::scenario::document::{Entry, Node, Value};
use crate::scenario::read::leaves;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    Targets,
    Demands,
}

impl Namespace {
    pub fn lists(self) -> &'static [&'static str] {
        match self {
            Self::Targets => &["cluster", "shard"],
            Self::Demands => &["workload", "workspace", "request"],
        }
    }

    /// The list in which the names under this key are declared.
    fn list_for(self, key: &str, owner: &str) -> Option<&'static str> {
        match (self, key) {
            (Self::Targets, "placed") if owner == "workspace" => Some("shard"),
            (Self::Targets, "only" | "except" | "placed" | "weights" | "min" | "max" | "priorities" | "limits") => {
                Some("cluster")
            }
            (Self::Demands, "cluster_of") => Some("request"),
            _ => self.lists().iter().copied().find(|list| *list == key),
        }
    }
}

/// From a list and a name, group or glob to the names that take its place.
pub type Rename<'a> = &'a dyn Fn(&str, &str) -> Vec<String>;

fn rename_in(node: &mut Node, namespace: Namespace, owner: &str, rename: Rename<'_>) {
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| rename_in(item, namespace, owner, rename)),
        Value::Table(entries) => {
            for Entry { key, node, .. } in entries.iter_mut().filter(|it| !["labels", "selector"].contains(&&*it.key)) {
                let is_name = |item: &Node| item.scalar().is_some();
                match namespace.list_for(key, owner) {
                    Some(list) if node.is_table() => rename_keys(node, list, rename),
                    Some(list) if node.items().iter().all(is_name) && !["min", "max"].contains(&&**key) => {
                        rename_items(node, list, rename)
                    }
                    _ => rename_in(node, namespace, owner, rename),
                }
            }
        }
        _ => {}
    }
}

fn rename_items(node: &mut Node, list: &str, rename: Rename<'_>) {
    let mut names: Vec<String> =
        node.items().iter().filter_map(Node::scalar).flat_map(|name| rename(list, &name)).collect();
    names.sort_unstable();
    names.dedup();
    let mut items: Vec<Node> =
        names.into_iter().map(|name| Node { value: Value::Text(name), span: node.span.clone() }).collect();
    node.value = if items.len() == 1 { items.remove(0).value } else { Value::List(items) };
}

fn rename_keys(node: &mut Node, list: &str, rename: Rename<'_>) {
    let mut renamed = Node { value: Value::Table(Vec::new()), span: node.span.clone() };
    let mut leaves: Vec<_> =
        leaves(node).unwrap_or_default().into_iter().map(|(name, leaf)| (rename(list, &name), name, leaf)).collect();
    // A cluster's own name beats a group or a glob, so it is put last.
    leaves.sort_by_key(|(names, name, _)| names[..] == [&**name]);
    for (names, _, leaf) in leaves {
        names.into_iter().for_each(|key| renamed.put(Entry { key, ..leaf.clone() }));
    }
    *node = renamed;
}

impl Draft {
    /// An event that is left with nothing to act on goes too.
    pub(super) fn rename(&mut self, namespace: Namespace, rename: Rename<'_>) {
        for owner in ["workload", "workspace", "request", "event"] {
            self.list_mut(owner).iter_mut().for_each(|entry| rename_in(entry, namespace, owner, rename));
        }
        self.0
            .get_mut("scheduler")
            .into_iter()
            .for_each(|settings| rename_in(settings, namespace, "scheduler", rename));
        let is_empty = |entry: &Node, key: &str| entry.get(key).is_some_and(|names| names.items().is_empty());
        for owner in ["workspace", "request"] {
            self.list_mut(owner)
                .iter_mut()
                .filter(|it| is_empty(it, "placed"))
                .for_each(|it| drop(it.remove("placed")));
        }
        let has_aim = |event: &&Node| !namespace.lists().iter().chain(&["cluster_of"]).any(|key| is_empty(event, key));
        self.set_list("event", self.list("event").iter().filter(has_aim).cloned().collect());
    }
}
