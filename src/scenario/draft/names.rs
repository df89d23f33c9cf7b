//! Every place where a scenario refers to a target or a demand by name.

use super::document::Draft;
use crate::keys::{Entry, Node, Shape, Value, Vocabulary};
use crate::scenario::typed::SHAPE;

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
}

/// From a list and a name, group or glob to the names that take its place.
pub type Rename<'a> = &'a dyn Fn(&str, &str) -> Vec<String>;

fn rename_in(node: &mut Node, shape: Shape, namespace: Namespace, rename: Rename<'_>, vocabulary: &Vocabulary) {
    match shape {
        Shape::Names(list) if namespace.lists().contains(&list) => rename_items(node, list, rename),
        Shape::ByName(list) if namespace.lists().contains(&list) => rename_keys(node, list, rename),
        Shape::Table(_) | Shape::Entries(_) => {
            for item in node.items_mut() {
                let Value::Table(entries) = &mut item.value else { continue };
                for Entry { key, node, .. } in entries {
                    rename_in(node, shape.of_key(key, vocabulary), namespace, rename, vocabulary);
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
    let mut renamed = Node::empty_table(&node.span);
    let mut leaves: Vec<_> =
        node.leaves().unwrap_or_default().into_iter().map(|(name, leaf)| (rename(list, &name), name, leaf)).collect();
    // A cluster's own name beats a group or a glob, so it is put last.
    leaves.sort_by_key(|(names, name, _)| names[..] == [&**name]);
    for (names, _, leaf) in leaves {
        names.into_iter().for_each(|key| renamed.put(Entry { key, ..leaf.clone() }));
    }
    *node = renamed;
}

/// An event that is left with nothing to act on goes too.
pub fn rename(draft: &mut Draft, namespace: Namespace, rename: Rename<'_>) {
    rename_in(&mut draft.root, SHAPE, namespace, rename, &draft.registry.vocabulary);
    let is_empty = |entry: &Node, key: &str| entry.get(key).is_some_and(|names| names.items().is_empty());
    for owner in ["workspace", "request"] {
        draft.list_mut(owner).iter_mut().filter(|it| is_empty(it, "placed")).for_each(|it| drop(it.remove("placed")));
    }
    draft.list_mut("event").iter_mut().filter(|it| is_empty(it, "fails_on")).for_each(|it| drop(it.remove("fails_on")));
    let has_subject = |event: &&Node| !namespace.lists().iter().chain(&["cluster_of"]).any(|key| is_empty(event, key));
    draft.set_list("event", draft.list("event").iter().filter(has_subject).cloned().collect());
}
