//! How runs are carried out, and how that can go wrong.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{RunConfig, TooManyBindings};
use crate::results::{RunResult, label};
use crate::scenario::Plan;

/// Carries out a run, with whichever scheduler the user chose.
pub type Runner<'a> = &'a (dyn Fn(RunConfig<'_>) -> Result<RunResult, RunError> + Sync);

/// Why a run has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// Other runs can go on.
    #[error("the run panicked: {0}")]
    Panic(String),
    /// The scheduler's program failed, and no other run is likely to do better.
    #[error("{run}, seed {seed}: {why}")]
    Scheduler { run: String, seed: u64, why: String },
    #[error("{run}: {why}")]
    TooLarge { run: String, why: TooManyBindings },
}

impl RunError {
    /// For a report, which names the run itself and has no room for a program's last output.
    pub fn summary(&self) -> String {
        match self {
            Self::Scheduler { why, .. } => why.lines().next().unwrap_or_default().to_owned(),
            other => other.to_string(),
        }
    }

    /// All of it but the name of the run.
    pub fn reason(&self) -> String {
        match self {
            Self::Scheduler { why, .. } => why.clone(),
            other => other.to_string(),
        }
    }

    pub fn with_advice(mut self, advice: &str) -> Self {
        if let Self::Panic(why) | Self::Scheduler { why, .. } = &mut self {
            why.push_str(advice);
        }
        self
    }
}

pub fn run_catching_panics(config: RunConfig<'_>) -> Result<RunResult, RunError> {
    catch_panics(config.plan, || config.run())
}

pub fn catch_panics<T>(plan: &Plan, play: impl FnOnce() -> Result<T, TooManyBindings>) -> Result<T, RunError> {
    let too_large = |why: TooManyBindings| RunError::TooLarge { run: label(&plan.name, plan.variant.as_ref()), why };
    catch_unwind(AssertUnwindSafe(|| play().map_err(too_large))).map_err(|payload| {
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        RunError::Panic(text.unwrap_or("no message").to_owned())
    })?
}
