//! Failures that are taken for one bug, and how far a search for them got.

use serde::{Deserialize, Serialize};

use super::run::label;
use crate::fleet::{Cause, FindingKind, Name};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FailureGroup {
    /// Absent if it is no finding, but an expectation or a placement.
    pub kind: Option<FindingKind>,
    pub cause: Option<Cause>,
    /// For `explore`: the fewest that show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deviations: Option<usize>,
    pub runs: u64,
    pub seed: u64,
    /// Where its story is, under `--out`.
    pub file: Option<String>,
    pub id: String,
    pub sentence: String,
    /// Those of its first run.
    pub scenario: Name,
    pub variant: Option<Name>,
    /// Each deviation in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pinned: Vec<String>,
    /// Whether the baseline has it, wherever it came up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accepted: bool,
    /// A scenario that shows it.
    pub story: Option<String>,
}

/// How far the search of one story got.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Explored {
    pub scenario: Name,
    pub variant: Option<Name>,
    pub runs: u64,
    /// The most deviations that it set out to try in one run.
    pub depth: u32,
    pub exhaustive: bool,
    /// Nothing was left out up to this depth.
    pub exhausted_depth: u32,
    /// One deeper than that: how many runs were given every further deviation, and how many there were.
    pub extended: u64,
    pub extendable: u64,
    /// How many deviations of the run with none were tried, and how many there are.
    #[serde(skip)]
    pub tried_singles: u64,
    #[serde(skip)]
    pub singles: u64,
    /// A random pick had too many results to try them all.
    pub has_wide_pick: bool,
    /// How many runs had no failure, but broke another expectation, and the first of those.
    pub unmet_runs: u64,
    pub unmet: Option<String>,
    /// How many runs had no failure, but ended before a held event came or what was wrong could be judged.
    pub too_short_runs: u64,
    /// Those of the run with no deviation, not counting those about the scenario file.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub is_strict: bool,
    #[serde(skip)]
    pub is_interrupted: bool,
    /// Why the search stopped, if a run broke down. Its first line can stand alone.
    #[serde(skip)]
    pub error: Option<String>,
}

impl FailureGroup {
    pub fn is_unavoidable(&self) -> bool {
        self.id.ends_with(".unavoidable")
    }

    pub fn shares_story(&self, other: &Self) -> bool {
        self.story.is_some() && self.story == other.story
    }
}

impl Explored {
    pub fn label(&self) -> String {
        label(&self.scenario, self.variant.as_ref())
    }

    pub fn has(&self, failure: &FailureGroup) -> bool {
        (&failure.scenario, &failure.variant) == (&self.scenario, &self.variant)
    }

    /// Whether `--strict` fails it.
    pub fn is_in_doubt(&self) -> bool {
        self.is_strict && (!self.exhaustive || self.unmet_runs > 0 || !self.warnings.is_empty())
    }

    pub fn fails(&self, failures: &[FailureGroup]) -> bool {
        self.is_in_doubt() || failures.iter().any(|it| self.has(it))
    }
}
