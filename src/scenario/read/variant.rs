//! `[[variant]]`: the same story with some values changed.

use super::table::{self, Table};
use crate::fleet::Name;
use crate::scenario::document::{Entry, Node};
use crate::scenario::{Result, Setting};

const MOST_VARIANTS: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Name,
    set: Vec<Setting>,
    expect: Option<Entry>,
}

impl Variant {
    pub fn apply(&self, root: &mut Node) -> Result<()> {
        self.set.iter().try_for_each(|setting| setting.apply(root))?;
        self.expect.iter().for_each(|expect| root.merge_expectations(expect.clone()));
        Ok(())
    }
}

pub fn variants(list: Option<&Node>) -> Result<Vec<Variant>> {
    let mut variants: Vec<Variant> = Vec::new();
    for node in list.map_or(&[][..], Node::items) {
        if variants.len() == MOST_VARIANTS {
            return Err(node.error(format!("this is above the limit of {MOST_VARIANTS} variants")).help("use a sweep"));
        }
        let table = Table::open(node, "[[variant]]", &[&["name", "description", "set", "expect"]])?;
        table.optional("description", table::text)?;
        let name = table.required("name", |node| match table::name(node)? {
            name if variants.iter().any(|known| known.name == name) => {
                Err(node.error(format!("a variant is already named `{name}`")).help("rename one of the two"))
            }
            name => Ok(name),
        })?;
        let paths = table.optional("set", Node::entries)?.unwrap_or_default();
        let set = paths.iter().map(|path| Setting::new(&path.key, &path.key_span, path.node.clone()));
        variants.push(Variant { name, set: set.collect::<Result<_>>()?, expect: table.entry("expect").cloned() });
    }
    Ok(variants)
}
