//! An expectation that did not hold.

use serde::Serialize;

use crate::fleet::FindingKind;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// The key in `[expect]` or `[[assert]]`.
    pub check: String,
    pub expected: String,
    pub actual: String,
}

impl Failure {
    pub const VERSUS: &str = "--versus";
    pub const SAME: &str = "--same";
    pub const STRICT: &str = "--strict";
    /// With a demand's name after it.
    pub const PLACED: &str = "placed.";

    pub fn is_about_findings(&self) -> bool {
        self.check.split('.').next().is_some_and(|key| key.parse::<FindingKind>().is_ok())
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}: expected {}, found {}", self.check, self.expected, self.actual)
    }
}
