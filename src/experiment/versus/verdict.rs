//! What makes one side worse than the other.

use std::collections::{BTreeMap, BTreeSet};

use crate::fleet::{Cause, Finding, FindingKind, Name, Replicas};
use crate::results::{Failure, FindingStatus, Parting, Placements, RunResult, Versus, VersusCounts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    NoWorse,
    /// The run must also end in the same placement.
    Same,
}

/// For each finding of `one`: whether `other` lacks it, or stays within a bound on it that `one` exceeds.
fn lacked(one: &RunResult, other: &RunResult) -> Vec<bool> {
    let found: BTreeSet<(FindingKind, Cause, &Name)> =
        other.findings.iter().map(|it| (it.finding.kind, it.finding.cause, &it.finding.subject)).collect();
    let surprises = other.findings.iter().filter(|it| it.status == FindingStatus::Surprise);
    let exceeded: BTreeSet<(FindingKind, Cause)> = surprises.map(|it| (it.finding.kind, it.finding.cause)).collect();
    let is_lacked = |Finding { kind, cause, subject, .. }: &Finding, status: FindingStatus| {
        !found.contains(&(*kind, *cause, subject))
            || (status == FindingStatus::Surprise && !exceeded.contains(&(*kind, *cause)))
    };
    one.findings.iter().map(|it| is_lacked(&it.finding, it.status)).collect()
}

/// Counts of findings are left to [`lacked`], since to lack an expected finding is not worse.
fn unmet_only_by(one: &RunResult, other: &RunResult) -> Vec<Failure> {
    let unmet: BTreeSet<(&str, &str)> = other.failures.iter().map(|it| (&*it.check, &*it.expected)).collect();
    let is_own = |it: &&Failure| !it.is_about_findings() && !unmet.contains(&(&*it.check, &*it.expected));
    one.failures.iter().filter(is_own).cloned().collect()
}

fn other_placements(here: &RunResult, there: &RunResult) -> Vec<Placements> {
    let of = |run: &RunResult, subject: &Name| -> BTreeMap<Name, Replicas> {
        run.end.running.get(subject).cloned().unwrap_or_default()
    };
    let subjects: BTreeSet<&Name> = here.end.running.keys().chain(there.end.running.keys()).collect();
    let all =
        subjects.into_iter().map(|it| Placements { subject: it.clone(), here: of(here, it), there: of(there, it) });
    all.filter(|it| it.here != it.there).collect()
}

/// Names the first of `count` differences.
fn failure(check: &str, expected: &str, first: String, count: usize) -> Failure {
    let more = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
    Failure { check: check.to_owned(), expected: expected.to_owned(), actual: first + &more }
}

/// Leaves `here` with only the surprises and failures that `there` lacks.
pub fn judge(here: &mut RunResult, there: &RunResult, strictness: Strictness, parted: Option<Parting>) {
    let only_there = there.findings.iter().zip(lacked(there, here)).filter(|(_, is_lacked)| *is_lacked);
    let findings_only_there: Vec<Finding> = only_there.map(|(it, _)| it.finding.clone()).collect();
    let (failures_only_there, placements) = (unmet_only_by(there, here), other_placements(here, there));
    let (mut failures, only_here) = (unmet_only_by(here, there), lacked(here, there));
    for (reported, is_only_here) in here.findings.iter_mut().zip(only_here) {
        reported.status = match reported.status {
            _ if is_only_here => FindingStatus::Surprise,
            FindingStatus::Surprise => FindingStatus::Shared,
            status => status,
        };
    }
    let surprises: Vec<&Finding> =
        here.worst_findings().iter().filter(|it| it.status == FindingStatus::Surprise).map(|it| &it.finding).collect();
    failures.extend(surprises.first().map(|Finding { kind, cause, subject, .. }| {
        let first = format!("{kind}: {cause} for {subject}");
        failure(Failure::VERSUS, "no finding that the other side lacks", first, surprises.len())
    }));
    let counts = VersusCounts {
        worse: u64::from(!failures.is_empty()),
        better: u64::from(!findings_only_there.is_empty() || !failures_only_there.is_empty()),
        other_placement: u64::from(!placements.is_empty()),
    };
    failures.extend(placements.first().filter(|_| strictness == Strictness::Same).map(|it| {
        failure(Failure::SAME, "the other side's placement", format!("another for {}", it.subject), placements.len())
    }));
    (here.passed, here.failures) = (failures.is_empty(), failures);
    let digest = there.digest.clone();
    here.versus = Some(Versus { counts, digest, findings_only_there, failures_only_there, placements, parted });
}
