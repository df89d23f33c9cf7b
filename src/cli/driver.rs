//! Carries trials out with the scheduler that the command line asks for.

use super::args::Selection;
use super::exit::Stop;
use crate::experiment::{Breakdown, Trial, guarded};
use crate::results::RunResult;

pub struct Driver;

impl Driver {
    pub fn new(_selection: &Selection) -> Result<Self, Stop> {
        Ok(Self)
    }

    pub fn run(&self, trial: Trial<'_>) -> Result<RunResult, Breakdown> {
        guarded(trial)
    }
}
