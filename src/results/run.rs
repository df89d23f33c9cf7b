//! The outcome of one run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::failure::Failure;
use super::versus::Versus;
use crate::fleet::{Finding, Metrics, Name, Replicas, RevisionNumber, Stats, Time, Tolerance};

/// Whether the run's expectations allow a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingStatus {
    Surprise,
    /// It would be a surprise, but the other side of `--versus` has it too.
    Shared,
    Expected,
    /// Unavoidable, in a run with `ignore_unavoidable`.
    Ignored,
    /// The imported hub had it before the story did anything.
    AlreadySo,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReportedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    pub status: FindingStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct EndState {
    /// The members' truth, by demand and target, without zeros.
    pub running: BTreeMap<Name, BTreeMap<Name, Replicas>>,
    /// The hub's records.
    pub bindings: usize,
    pub clusters: Vec<Name>,
    /// The one that each copy of a workload was last given.
    pub revisions: BTreeMap<Name, BTreeMap<Name, RevisionNumber>>,
}

/// The worst moment of a demand that had been met and then ran less.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LowPoint {
    pub subject: Name,
    #[serde(rename = "at_ms")]
    pub at: Time,
    pub running: Replicas,
    pub wanted: Replicas,
    /// From when until when it was short, around that moment. Absent: until the end.
    #[serde(rename = "since_ms")]
    pub since: Time,
    #[serde(rename = "until_ms")]
    pub until: Option<Time>,
    /// What runs at the end.
    pub end: Replicas,
    /// When it first ran more than at its worst.
    #[serde(skip)]
    pub lowest_until: Option<Time>,
    /// When it was last made whole. Absent if it is short at the end.
    #[serde(skip)]
    pub recovered_at: Option<Time>,
}

/// How a demand's running replicas at the end differ from those just before the first event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Move {
    pub subject: Name,
    pub from: BTreeMap<Name, Replicas>,
    pub to: BTreeMap<Name, Replicas>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunResult {
    pub scenario: Name,
    pub variant: Option<Name>,
    pub seed: u64,
    pub passed: bool,
    pub digest: String,
    #[serde(rename = "duration_ms")]
    pub ended_at: Time,
    pub findings: Vec<ReportedFinding>,
    pub failures: Vec<Failure>,
    pub warnings: Vec<String>,
    /// Replicas that break their policy for a good reason. They never fail a run.
    pub notes: Vec<Finding>,
    pub metrics: Metrics,
    pub stats: Stats,
    pub end: EndState,
    pub dips: Vec<LowPoint>,
    pub moves: Vec<Move>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versus: Option<Versus>,
    /// Whether the scenario is a drill on a running fleet. Then reports show dips and moves.
    #[serde(skip)]
    pub is_drill: bool,
    /// Whether it ended while something was wrong that was not yet a finding.
    #[serde(skip)]
    pub is_too_short: bool,
    #[serde(skip)]
    pub tolerance: Tolerance,
}

impl RunResult {
    pub fn label(&self) -> String {
        label(&self.scenario, self.variant.as_ref())
    }

    /// All but those that are already so.
    pub fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.status != FindingStatus::AlreadySo).map(|it| &it.finding)
    }

    /// The replicas that it misses, times for how long. One that counts none counts as one.
    pub fn damage(&self, finding: &Finding) -> i64 {
        finding.missing.max(1).saturating_mul((finding.until.unwrap_or(self.ended_at) - finding.since).as_millis())
    }

    /// For a reader: surprises first, then by damage.
    pub fn findings_by_damage(&self) -> Vec<&ReportedFinding> {
        let mut findings: Vec<&ReportedFinding> = self.findings.iter().collect();
        findings.sort_by_key(|it| (it.status, it.finding.missing == 0, Reverse(self.damage(&it.finding))));
        findings
    }

    /// Surprises first, then the avoidable, then those that miss the most.
    pub fn worst_findings(&self) -> Vec<&ReportedFinding> {
        let mut findings: Vec<&ReportedFinding> = self.findings.iter().collect();
        findings.sort_by_key(|it| (it.status, !it.finding.avoidable, Reverse(it.finding.missing)));
        findings
    }

    /// Makes its warnings fail it.
    pub fn fail_on_warnings(&mut self) {
        if !self.warnings.is_empty() {
            let (expected, actual) = ("no warnings".to_owned(), self.warnings.len().to_string());
            self.failures.push(Failure { check: Failure::STRICT.to_owned(), expected, actual });
            self.passed = false;
        }
    }
}

/// `scenario / variant`.
pub fn label(scenario: &Name, variant: Option<&Name>) -> String {
    variant.map_or(scenario.to_string(), |variant| format!("{scenario} / {variant}"))
}
