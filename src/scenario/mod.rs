//! Scenario files: text becomes a document, which knows where each value came from, and then a plan.

mod action;
mod diagnostic;
mod document;
mod expect;
mod plan;
mod read;

use std::path::Path;

pub use action::{Action, Alteration, DemandAct, Disturbance, PolicyEdit, Scripted, TargetAct, Targets};
pub use diagnostic::{Diagnostic, nearest};
pub use document::Setting;
pub use expect::{Assertion, Bound, Expectations, FindingBound, Floor, Running, StateBounds};
pub use plan::{Plan, PlannedDemand, PlannedTarget};

use self::document::{Node, Source};
use self::read::Variant;

type Result<T> = std::result::Result<T, Diagnostic>;

/// A file with its includes, before a variant is chosen.
#[derive(Clone, Debug)]
pub struct Scenario {
    root: Node,
    stem: String,
    variants: Vec<Variant>,
}

impl Scenario {
    pub fn load(path: &Path) -> Result<Self> {
        Self::from_source(Source::read(path)?, path)
    }

    /// Reads `text` as if it were the file at `path`.
    #[cfg(any(test, feature = "internals"))]
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        Self::from_source(Source::new(path.display().to_string(), text), path)
    }

    fn from_source(source: Source, path: &Path) -> Result<Self> {
        let mut root = document::with_includes(source, path)?;
        let variants = read::variants(root.remove("variant").as_ref())?;
        Ok(Self { root, variants, stem: path.file_stem().unwrap_or_default().to_string_lossy().into_owned() })
    }

    /// What there is to run: each variant's name, or one `None` if there are no variants.
    pub fn variants(&self) -> Vec<Option<&str>> {
        if self.variants.is_empty() { vec![None] } else { self.variants.iter().map(|it| Some(&*it.name)).collect() }
    }

    /// `settings` are applied in order, after the variant's own.
    pub fn plan(&self, variant: Option<&str>, settings: &[Setting]) -> Result<Plan> {
        let variant = self.variants.iter().find(|known| Some(&*known.name) == variant);
        let mut root = std::borrow::Cow::Borrowed(&self.root);
        if let Some(variant) = variant {
            variant.apply(root.to_mut())?;
        }
        for setting in settings {
            setting.apply(root.to_mut())?;
        }
        read::plan(&root, &self.stem, variant.map(|variant| variant.name.clone()))
    }
}
