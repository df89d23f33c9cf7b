//! A scenario file with its includes, before a variant is chosen.

use std::borrow::Cow;
use std::path::Path;

use super::document::{self, Setting, Variant};
use super::draft::Draft;
use super::plan::Plan;
use super::sweep::Sweep;
use super::{planner, typed};
use crate::keys::{Node, Result, Source};
use crate::profile::Registry;

#[derive(Clone, Debug)]
pub struct Scenario {
    root: Node,
    stem: String,
    variants: Vec<Variant>,
    registry: &'static Registry,
}

impl Scenario {
    pub fn load(path: &Path, registry: &'static Registry) -> Result<Self> {
        Self::from_source(document::read_source(path)?, path, registry)
    }

    /// Reads `text` as if it were the file at `path`.
    pub fn parse(text: &str, path: &Path, registry: &'static Registry) -> Result<Self> {
        Self::from_source(Source::new(path.display().to_string(), text), path, registry)
    }

    fn from_source(source: Source, path: &Path, registry: &'static Registry) -> Result<Self> {
        let mut root = document::with_includes(source, path, &registry.vocabulary)?;
        let variants = document::variants(root.remove("variant").as_ref(), &registry.vocabulary)?;
        Ok(Self { root, variants, registry, stem: path.file_stem().unwrap_or_default().to_string_lossy().into_owned() })
    }

    /// What there is to run: each variant's name, or one `None` if there are no variants.
    pub fn variants(&self) -> Vec<Option<&str>> {
        if self.variants.is_empty() { vec![None] } else { self.variants.iter().map(|it| Some(&*it.name)).collect() }
    }

    /// Those of [`Self::variants`] that are `wanted`, or all if none is.
    pub fn chosen_variants(&self, wanted: &[String]) -> Vec<Option<&str>> {
        let is_wanted = |name: &Option<&str>| wanted.is_empty() || wanted.iter().any(|it| Some(&**it) == *name);
        self.variants().into_iter().filter(is_wanted).collect()
    }

    pub fn has_sweep(&self) -> bool {
        self.root.get("sweep").is_some()
    }

    pub fn sweep(&self, settings: &[Setting]) -> Result<Sweep> {
        Sweep::read(self.document(None, settings)?.get("sweep"), &self.registry.vocabulary)
    }

    fn document(&self, variant: Option<&str>, settings: &[Setting]) -> Result<Cow<'_, Node>> {
        let (mut root, vocabulary) = (Cow::Borrowed(&self.root), &self.registry.vocabulary);
        if let Some(variant) = self.variants.iter().find(|known| Some(&*known.name) == variant) {
            variant.apply(root.to_mut(), vocabulary)?;
        }
        settings.iter().try_for_each(|setting| setting.apply(root.to_mut(), vocabulary))?;
        Ok(root)
    }

    /// `settings` are applied in order, after the variant's own.
    pub fn plan(&self, variant: Option<&str>, settings: &[Setting]) -> Result<Plan> {
        let (typed, warnings) = typed::read(&*self.document(variant, settings)?, &self.registry.vocabulary)?;
        planner::plan(&typed, warnings, &self.stem, variant.map(Into::into), self.registry)
    }

    /// The same as one document that stands alone.
    pub fn draft(&self, variant: Option<&str>, settings: &[Setting]) -> Result<Draft> {
        Ok(Draft { root: self.document(variant, settings)?.into_owned(), registry: self.registry })
    }
}
