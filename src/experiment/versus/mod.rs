//! Plays a run under two schedulers, and judges the first by how it differs from the second.

mod parting;
mod verdict;

use super::{RunConfig, RunError, Runner};
use crate::results::RunResult;

pub use verdict::Strictness;

pub struct Sides<'a> {
    pub here: Runner<'a>,
    pub there: Runner<'a>,
    pub strictness: Strictness,
}

impl Sides<'_> {
    /// The result is that of `here`, which alone is observed.
    pub fn run(&self, config: RunConfig<'_>) -> Result<RunResult, RunError> {
        let RunConfig { plan, seed, pins, summary_only, on_progress, .. } = config;
        let mut here = (self.here)(RunConfig { keep_end: true, ..config })?;
        // A progress bar follows one side. A sweep's callback only tells a run to stop, so both sides need it.
        let on_progress = on_progress.filter(|_| summary_only);
        let there =
            (self.there)(RunConfig { seed, pins, summary_only, keep_end: true, on_progress, ..RunConfig::new(plan) })?;
        let parted = if summary_only || here.digest == there.digest {
            None
        } else {
            parting::find(plan, seed, self.here, self.there)?
        };
        verdict::judge(&mut here, &there, self.strictness, parted);
        Ok(here)
    }
}
