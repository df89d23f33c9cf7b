//! What a sweep is made of, and what it found.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::groups::FailureGroup;
use super::run::label;
use super::versus::VersusCounts;
use crate::fleet::{Cause, FindingKind, Metric, Metrics, Name, Stats, Tolerance};

/// One scenario, variant and combination of values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PointKey {
    pub scenario: Name,
    pub variant: Option<Name>,
    pub set: Map<String, Value>,
    pub first_seed: u64,
    /// The arguments that pick this point, for any command that takes a seed.
    pub arguments: String,
}

impl PointKey {
    pub fn show(value: &Value) -> String {
        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
    }

    pub fn label(&self) -> String {
        let values = self.set.iter().map(|(path, value)| format!("{path}={}", Self::show(value)));
        values.fold(label(&self.scenario, self.variant.as_ref()), |label, value| format!("{label} {value}"))
    }
}

/// The points of one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FilePoints {
    pub seeds: u64,
    pub points: Vec<(PointKey, Tolerance)>,
}

/// Numbers the runs: file by file, then seed by seed, then point by point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// Equal for two sweeps only if all their runs are.
    pub fingerprint: String,
    pub families: Vec<FilePoints>,
    /// Whether each run is compared with one under another scheduler.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub versus: bool,
    /// Whether failing runs are grouped and shrunk.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub groups: bool,
}

impl Layout {
    pub fn runs(&self) -> u64 {
        self.families
            .iter()
            .map(|family| family.seeds.saturating_mul(family.points.len() as u64))
            .fold(0, u64::saturating_add)
    }

    /// The run's point, counted over all families and as its key, and its seed.
    pub fn locate(&self, mut run: u64) -> Option<(usize, &PointKey, u64)> {
        let mut earlier_points = 0;
        for FilePoints { seeds, points } in &self.families {
            let count = points.len() as u64;
            if run < seeds.saturating_mul(count) {
                let (position, (key, _)) = ((run % count) as usize, &points[(run % count) as usize]);
                return Some((earlier_points + position, key, key.first_seed.wrapping_add(run / count)));
            }
            (run, earlier_points) = (run - seeds * count, earlier_points + points.len());
        }
        None
    }
}

/// The `index`th of `count` equal slices of the runs, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Partition {
    pub index: u32,
    pub count: u32,
}

impl Partition {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub fn of(self, runs: u64) -> Range<u64> {
        let boundary = |index: u32| (u128::from(runs) * u128::from(index) / u128::from(self.count.max(1))) as u64;
        boundary(self.index.saturating_sub(1))..boundary(self.index)
    }
}

impl FromStr for Partition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        let partition = numbers.map(|(index, count)| Self { index, count });
        partition.filter(|it| (1..=it.count).contains(&it.index)).ok_or("write K/N, with K from 1 to N")
    }
}

impl std::fmt::Display for Partition {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

/// How many findings of one kind and cause a run had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingCount {
    pub kind: FindingKind,
    pub cause: Cause,
    pub avoidable: bool,
    pub count: u64,
}

/// All that a sweep keeps of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub run: u64,
    pub passed: bool,
    pub digest: String,
    pub findings: Vec<FindingCount>,
    pub metrics: Metrics,
    pub stats: Stats,
    /// The run's first warning, not counting those about the scenario file.
    pub warning: Option<String>,
    /// The first expectation that failed, other than a count of findings.
    pub unmet: Option<String>,
    pub rerun: bool,
    /// Why it has no result that can be trusted.
    pub broken: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub versus: Option<VersusCounts>,
    /// The ids of its groups of failures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// What else is wrong with it that those may not explain, as `KIND.CAUSE` or `unmet.KEY`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub followers: BTreeSet<String>,
    /// Those groups of which it is the first run in its partition.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<FailureGroup>,
}

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Percentiles {
    pub mean: f64,
    pub p5: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

/// A point against the first of its file, seed by seed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Paired {
    pub against: String,
    pub pairs: u64,
    pub fails_only_here: u64,
    pub fails_only_there: u64,
    /// The mean of this point's value less the other's.
    pub differences: BTreeMap<Metric, Interval>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Point {
    #[serde(flatten)]
    pub key: PointKey,
    pub runs: u64,
    pub failed: u64,
    pub failure_rate: Interval,
    pub findings: BTreeMap<FindingKind, u64>,
    pub avoidable: BTreeMap<FindingKind, u64>,
    pub causes: BTreeMap<FindingKind, BTreeMap<Cause, u64>>,
    pub metrics: BTreeMap<Metric, Percentiles>,
    pub failing_seeds: Vec<u64>,
    /// The command that replays the first of them.
    pub replay: Option<String>,
    /// The first expectation that any run failed, other than a count of findings.
    pub unmet: Option<String>,
    pub paired: Option<Paired>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versus: Option<VersusCounts>,
    /// How many of its runs are in each group of failures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<BTreeMap<String, u64>>,
    /// Those of its rows.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub followers: BTreeSet<String>,
    /// Whether the baseline has all of those groups and followers, so that its failed runs fail nothing.
    #[serde(rename = "accepted", skip_serializing_if = "std::ops::Not::not")]
    pub is_accepted: bool,
    /// How many runs gave warnings, and the first of those.
    pub warned: u64,
    pub warning: Option<String>,
    /// Over the digests of its runs.
    pub digest: String,
    #[serde(skip)]
    pub tolerance: Tolerance,
    /// Equal for the points of one file. Names are not, since two files may share one.
    #[serde(skip)]
    pub family: usize,
}

impl Point {
    pub fn passed(&self) -> bool {
        self.failed == 0 || self.is_accepted
    }
}

/// Where along a numeric path every run passes, with the other paths fixed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Threshold {
    pub scenario: Name,
    pub variant: Option<Name>,
    pub set: Map<String, Value>,
    pub path: String,
    /// This value and all larger ones pass.
    pub passes_from: Option<Value>,
    /// This value and all smaller ones pass.
    pub passes_up_to: Option<Value>,
    pub passes_everywhere: bool,
}

/// A run that panicked, did not repeat, or lost its scheduler program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BrokenRun {
    pub run: String,
    pub seed: u64,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sweep {
    pub points: Vec<Point>,
    pub thresholds: Vec<Threshold>,
    /// How many runs were made twice, to see that they repeat.
    pub reruns: u64,
    /// It was interrupted, or a scheduler program failed.
    pub partial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition: Option<Partition>,
}
