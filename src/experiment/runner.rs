//! How trials are carried out, and how that can go wrong.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Trial;
use crate::results::RunResult;

/// Runs a trial, with whichever scheduler the user chose.
pub type Runner<'a> = &'a (dyn Fn(Trial<'_>) -> Result<RunResult, Breakdown> + Sync);

/// Why a trial has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Breakdown {
    /// Other runs can go on.
    #[error("the run panicked: {0}")]
    Panic(String),
    /// The scheduler's program failed, and no other run is likely to do better.
    #[error("{0}")]
    Scheduler(String),
}

pub fn guarded(trial: Trial<'_>) -> Result<RunResult, Breakdown> {
    catch_unwind(AssertUnwindSafe(|| trial.run())).map_err(|payload| {
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Breakdown::Panic(text.unwrap_or("no message").to_owned())
    })
}
