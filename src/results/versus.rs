//! How a run compares with the same run under another scheduler.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use crate::fleet::{Finding, Name, Replicas, Time};

/// Counted in runs. A run can be both worse and better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VersusCounts {
    pub worse: u64,
    pub better: u64,
    pub other_placement: u64,
}

impl VersusCounts {
    pub fn add(&mut self, other: Self) {
        self.worse = self.worse.saturating_add(other.worse);
        self.better = self.better.saturating_add(other.better);
        self.other_placement = self.other_placement.saturating_add(other.other_placement);
    }
}

/// A demand's replicas by target, on this side and on the other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Placements {
    pub subject: Name,
    pub here: BTreeMap<Name, Replicas>,
    pub there: BTreeMap<Name, Replicas>,
}

/// The moment from which the two sides hold a demand differently.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Parting {
    #[serde(rename = "at_ms")]
    pub at: Time,
    /// Whether this difference, and every other, was soon over.
    pub brief: bool,
    #[serde(flatten)]
    pub placements: Placements,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Versus {
    #[serde(flatten)]
    pub counts: VersusCounts,
    /// The other side's.
    pub digest: String,
    pub findings_only_there: Vec<Finding>,
    pub failures_only_there: Vec<Failure>,
    /// The demands that run differently at the end.
    pub placements: Vec<Placements>,
    pub parted: Option<Parting>,
}
