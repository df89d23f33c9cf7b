//! What is learnt by watching a run: one subject's story, and the figures behind the charts.

use serde::Serialize;

use crate::fleet::{Finding, Name, Replicas, Time, Verb};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    #[serde(rename = "at_ms")]
    pub at: Time,
    pub by: &'static str,
    pub text: String,
    /// How often it happened in all, and when last.
    pub times: u64,
    #[serde(rename = "last_ms")]
    pub last: Time,
    /// Whether it is a cause or a decision, and not a detail.
    #[serde(skip)]
    pub is_key: bool,
}

/// A finding, and the steps that led to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Explanation {
    pub finding: Finding,
    pub because: Vec<String>,
}

/// One demand and one target. The subject is the one, and `name` the other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct VerdictRow {
    pub name: Name,
    pub verdict: String,
    pub figures: Vec<String>,
    pub share: Option<Replicas>,
    pub running: Replicas,
    /// Where the decision's view differed from the truth, and what has changed since.
    pub differences: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdicts {
    #[serde(rename = "at_ms")]
    pub at: Time,
    pub heading: String,
    pub rows: Vec<VerdictRow>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Story {
    pub subject: Name,
    pub lines: Vec<Line>,
    pub endings: Vec<Explanation>,
    pub verdicts: Option<Verdicts>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    pub at: Time,
    pub wanted: Replicas,
    /// By layer.
    pub running: Vec<Replicas>,
}

/// What was wanted and what ran, over time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReplicaHistory {
    /// Absent: all demands together.
    pub subject: Option<Name>,
    /// Targets, and perhaps last a word for all the others.
    pub layers: Vec<Name>,
    pub samples: Vec<Sample>,
}

/// Of several that hold, the greatest is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum LaneState {
    Up,
    Cordoned,
    Draining,
    RefusingDeletes,
    Misreporting,
    ZoneLost,
    Terminating,
    Degraded,
    Partitioned,
    Crashed,
    /// It is down on purpose.
    Upgrading,
    #[default]
    Absent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lane {
    pub target: Name,
    pub states: Vec<(Time, LaneState)>,
}

/// What a report shows of one run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunDetails {
    pub description: Option<Name>,
    pub end: Time,
    pub histories: Vec<ReplicaHistory>,
    pub faults: Vec<(Time, Verb)>,
    pub lanes: Vec<Lane>,
    pub lanes_left_out: usize,
    pub stories: Vec<Story>,
}
