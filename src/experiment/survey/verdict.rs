//! What one run of an outage showed, and what all its runs add up to.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::domains::Loss;
use crate::fleet::{Cause, Duration, Finding, FindingKind, Name, Replicas, Time};
use crate::report::sentence;
use crate::results::{Failure, LowPoint, Outage, OutageDip, RunResult, Short};

/// So that a report grows with the outages, and not with the fleet too.
const KEPT_DIPS: usize = 40;

pub struct Verdict {
    pub seed: u64,
    pub survived: bool,
    pub worst: Option<Finding>,
    pub broken_floor: Option<Failure>,
    pub short: Vec<Short>,
    dips: Vec<OutageDip>,
    missing_replica_seconds: u64,
}

impl Verdict {
    /// `run` has only what the outage added to `undisturbed`.
    pub fn new(run: &RunResult, undisturbed: &RunResult, began: Time) -> Self {
        let findings: Vec<&Finding> = run.findings_by_damage().into_iter().map(|it| &it.finding).collect();
        let mut causes: BTreeMap<&Name, Cause> = BTreeMap::new();
        let is_shortfall = |it: &Finding| matches!(it.kind, FindingKind::FailedScaleUp | FindingKind::LostReplicas);
        for finding in findings.iter().sorted_by_key(|it| (!is_shortfall(it), it.until.is_some())) {
            causes.entry(&finding.subject).or_insert(finding.cause);
        }
        let short = |it: &LowPoint| Short {
            subject: it.subject.clone(),
            wanted: it.wanted,
            lowest: it.running,
            end: it.end,
            cause: causes.get(&it.subject).copied(),
        };
        let dip = |it: &LowPoint| OutageDip {
            subject: it.subject.clone(),
            wanted: it.wanted,
            lowest: it.running,
            recovery: it.recovered_at.map(|at| at - began),
        };
        let short: Vec<Short> = run.dips.iter().filter(|it| it.recovered_at.is_none()).map(short).collect();
        Self {
            seed: run.seed,
            survived: run.passed && short.is_empty(),
            worst: findings.first().map(|it| (*it).clone()),
            broken_floor: run.failures.iter().find(|it| !it.is_about_findings()).cloned(),
            short,
            dips: run.dips.iter().map(dip).collect(),
            missing_replica_seconds: run
                .metrics
                .missing_replica_seconds
                .saturating_sub(undisturbed.metrics.missing_replica_seconds),
        }
    }

    pub fn why(&self) -> Option<String> {
        let late =
            || self.short.first().map(|it| format!("{}: {} of {} running at the end", it.subject, it.end, it.wanted));
        self.worst.as_ref().map(sentence).or(self.broken_floor.as_ref().map(ToString::to_string)).or_else(late)
    }

    fn badness(&self) -> (bool, Replicas, u64) {
        (!self.survived, self.short.iter().map(|it| it.wanted - it.end).sum(), self.missing_replica_seconds)
    }
}

/// `None` is for ever.
fn longer(one: Option<Duration>, other: Option<Duration>) -> Option<Duration> {
    one.zip(other).map(|(one, other)| one.max(other))
}

/// Each figure is the worst of any run. `verdicts` are in the order of their seeds.
pub fn summary(loss: &Loss, verdicts: &[&Verdict]) -> Outage {
    let mut dips: BTreeMap<&Name, OutageDip> = BTreeMap::new();
    for dip in verdicts.iter().flat_map(|it| &it.dips) {
        let worst = dips.entry(&dip.subject).or_insert_with(|| dip.clone());
        (worst.lowest, worst.recovery) = (worst.lowest.min(dip.lowest), longer(worst.recovery, dip.recovery));
    }
    let worst = verdicts.iter().rev().max_by_key(|it| it.badness());
    // Who is left short differs between seeds, so adding the runs up would overstate the loss.
    let short = worst
        .iter()
        .flat_map(|it| &it.short)
        .sorted_by_key(|it| (it.end > 0, Reverse(it.wanted - it.end), &it.subject));
    let badness = |it: &&OutageDip| (it.recovery.is_some(), it.lowest * 1000 / it.wanted.max(1), Reverse(it.recovery));
    let failed = verdicts.iter().filter(|it| !it.survived).count() as u64;
    Outage {
        each: loss.each.clone(),
        values: loss.values.clone(),
        clusters: loss.whole.iter().chain(&loss.partly).map(|it| it.name.clone()).sorted().collect(),
        partly: loss.partly.iter().map(|it| it.name.clone()).collect(),
        survived: failed == 0,
        runs: verdicts.len() as u64,
        failed,
        recovery: dips.values().map(|it| it.recovery).try_fold(Duration::ZERO, |most, it| Some(most.max(it?))),
        short: short.cloned().collect(),
        why: worst.and_then(|it| it.why()),
        missing_replica_seconds: verdicts.iter().map(|it| it.missing_replica_seconds).max().unwrap_or(0),
        dipped: dips.len(),
        dips: dips.values().sorted_by_key(badness).take(KEPT_DIPS).cloned().collect(),
        seed: worst.map_or(0, |it| it.seed),
        ..Outage::default()
    }
}
