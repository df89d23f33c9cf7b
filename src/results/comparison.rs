//! How runs differ from a baseline.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BaselineStatus {
    Worse,
    /// In the baseline, but not run. That fails too.
    Missing,
    Better,
    New,
    Changed,
    /// Not run, and that was allowed.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub standing: BaselineStatus,
    pub run: String,
    pub what: String,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Comparison {
    pub compared: usize,
    /// Worst first.
    pub differences: Vec<Difference>,
}

impl Comparison {
    pub fn regressions(&self) -> impl Iterator<Item = &Difference> {
        self.differences.iter().filter(|it| it.standing <= BaselineStatus::Missing)
    }
}
