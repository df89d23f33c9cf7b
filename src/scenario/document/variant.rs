//! `[[variant]]`: the same story with some values changed.

use super::merge::merge_expectations;
use super::path::Setting;
use crate::fleet::Name;
use crate::keys::{Format, Node, Reader, Result, Vocabulary};
use crate::scenario::typed::VariantKeys;

const MAX_VARIANTS: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Name,
    set: Vec<Setting>,
    expect: Option<Node>,
}

impl Variant {
    pub fn apply(&self, root: &mut Node, vocabulary: &Vocabulary) -> Result<()> {
        self.set.iter().try_for_each(|setting| setting.apply(root, vocabulary))?;
        self.expect.iter().for_each(|expect| merge_expectations(root, expect.clone(), vocabulary));
        Ok(())
    }
}

pub fn variants(list: Option<&Node>, vocabulary: &Vocabulary) -> Result<Vec<Variant>> {
    let mut variants: Vec<Variant> = Vec::new();
    for node in list.map_or(&[][..], Node::items) {
        if variants.len() == MAX_VARIANTS {
            return Err(node.error(format!("this is above the limit of {MAX_VARIANTS} variants")).help("use a sweep"));
        }
        let VariantKeys { name, set, expect, .. } = VariantKeys::read(node, Reader::new(vocabulary))?;
        if variants.iter().any(|known| known.name == *name) {
            return Err(name.error(format!("a variant is already named `{}`", *name)).help("rename one of the two"));
        }
        let paths = set.as_ref().map_or(Ok(&[][..]), Node::entries)?;
        let set = paths.iter().map(|path| Setting::new(&path.key, &path.key_span, path.node.clone()));
        variants.push(Variant { name: Name::clone(&name), set: set.collect::<Result<_>>()?, expect });
    }
    Ok(variants)
}
