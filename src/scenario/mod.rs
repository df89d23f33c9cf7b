//! Scenario files: text becomes a document, which knows where each value came from, and then a plan.

mod action;
mod chaos;
mod diagnostic;
mod document;
mod draft;
mod expect;
mod plan;
mod read;
mod schema;
mod sweep;

use std::borrow::Cow;
use std::path::Path;

pub use action::{
    Action, Batch, ControlPlaneFault, DemandAction, PlannedEvent, TargetAction, TargetChange, TargetSelection, Waves,
};
pub use chaos::{Chaos, RangeTarget, RangedKey};
pub use diagnostic::{Diagnostic, nearest};
pub use document::{Setting, read_text};
pub use draft::{ChaosEvent, Draft, Simplification};
pub use expect::{Assertion, Bound, Expectations, FindingBound, Floor, Running, StateBounds};
pub use plan::{Plan, PlannedDemand, PlannedTarget};
pub use schema::schema;
pub use sweep::{Axis, MOST_RUNS, Step, SweepKeys};

use self::document::{Node, Source};
use self::read::Variant;
use crate::fleet::PolicyEdit;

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

    /// Those of [`Self::variants`] that are `wanted`, or all if none is.
    pub fn chosen_variants(&self, wanted: &[String]) -> Vec<Option<&str>> {
        let is_wanted = |name: &Option<&str>| wanted.is_empty() || wanted.iter().any(|it| Some(&**it) == *name);
        self.variants().into_iter().filter(is_wanted).collect()
    }

    pub fn has_sweep(&self) -> bool {
        self.root.get("sweep").is_some()
    }

    pub fn sweep(&self, settings: &[Setting]) -> Result<SweepKeys> {
        self.resolve(None, settings)?.get("sweep").map_or(Ok(SweepKeys::default()), read::sweep)
    }

    fn resolve(&self, variant: Option<&str>, settings: &[Setting]) -> Result<Cow<'_, Node>> {
        let mut root = Cow::Borrowed(&self.root);
        if let Some(variant) = self.variants.iter().find(|known| Some(&*known.name) == variant) {
            variant.apply(root.to_mut())?;
        }
        settings.iter().try_for_each(|setting| setting.apply(root.to_mut()))?;
        Ok(root)
    }

    /// `settings` are applied in order, after the variant's own.
    pub fn plan(&self, variant: Option<&str>, settings: &[Setting]) -> Result<Plan> {
        read::plan(&*self.resolve(variant, settings)?, &self.stem, variant.map(Into::into))
    }

    /// The same as one document that stands alone.
    pub fn draft(&self, variant: Option<&str>, settings: &[Setting]) -> Result<Draft> {
        Ok(Draft::new(self.resolve(variant, settings)?.into_owned()))
    }
}
