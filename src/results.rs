//! The outcomes of runs, as plain data.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::fleet::{Finding, Metrics, Name, Replicas, Stats};

/// How a finding stands with the run's expectations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reception {
    Surprise,
    Expected,
    /// Unavoidable, in a run with `ignore_unavoidable`.
    Ignored,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Judged {
    #[serde(flatten)]
    pub finding: Finding,
    pub status: Reception,
}

/// An expectation that did not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// The key in `[expect]` or `[[assert]]`.
    pub check: String,
    pub expected: String,
    pub actual: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct EndState {
    /// The members' truth, by demand and target, without zeros.
    pub running: BTreeMap<Name, BTreeMap<Name, Replicas>>,
    /// The hub's records.
    pub bindings: usize,
    pub clusters: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunResult {
    pub scenario: Name,
    pub variant: Option<Name>,
    pub seed: u64,
    pub passed: bool,
    pub digest: String,
    pub findings: Vec<Judged>,
    pub failures: Vec<Failure>,
    pub warnings: Vec<String>,
    pub metrics: Metrics,
    pub stats: Stats,
    pub end: EndState,
}

/// A file, or one of its variants, that could not be run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct InputError {
    pub file: String,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results {
    pub runs: Vec<RunResult>,
    pub errors: Vec<InputError>,
}
