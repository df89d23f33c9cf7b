//! How a later value is merged into a document. The declared shapes say which tables merge.

use crate::keys::{Entry, Node, Shape, Value, Vocabulary};
use crate::scenario::typed::SHAPE;

/// Whether the top-level key has a list of entries, written `[[cluster]]`.
pub fn is_entry_list(key: &str, vocabulary: &Vocabulary) -> bool {
    matches!(SHAPE.of_key(key, vocabulary), Shape::Entries(_))
}

/// Sets a key of a table that has this `shape`. Tables merge key by key, and anything else is replaced.
pub fn merge(table: &mut Node, shape: Shape, entry: Entry, vocabulary: &Vocabulary) {
    let shape = shape.of_key(&entry.key, vocabulary);
    match (table.get_mut(&entry.key), entry.node.value) {
        (Some(known), Value::Table(entries)) if known.is_table() && !matches!(shape, Shape::Exclusive) => {
            entries.into_iter().for_each(|entry| merge(known, shape, entry, vocabulary));
        }
        (_, value) => table.put(Entry { node: Node { value, span: entry.node.span }, ..entry }),
    }
}

/// Overrides `expect` key by key. Under `running` and its like, each name is a key.
pub fn merge_expectations(root: &mut Node, expect: Node, vocabulary: &Vocabulary) {
    let (Some(known), Value::Table(entries)) = (root.get_mut("expect").filter(|it| it.is_table()), &expect.value)
    else {
        return root.put(Entry { key: "expect".to_owned(), key_span: expect.span.clone(), node: expect });
    };
    let shape = SHAPE.of_key("expect", vocabulary);
    for entry in entries {
        match (known.get_mut(&entry.key), &entry.node.value, shape.of_key(&entry.key, vocabulary)) {
            (Some(known), Value::Table(names), Shape::Map) if known.is_table() => {
                names.iter().for_each(|name| known.put(name.clone()))
            }
            _ => known.put(entry.clone()),
        }
    }
}
