//! The worst thing that happened in a run, in a few words.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::counted;
use crate::fleet::{Finding, FindingKind, Time};
use crate::results::{Failure, FindingStatus, LowPoint, ReportedFinding, RunResult};

/// Like `for 5m20s`, or `from 10m on`.
pub fn span(since: Time, until: Option<Time>) -> String {
    match until {
        Some(until) => format!("for {}", (until - since).to_the_second()),
        None => format!("from {} on", since.to_the_second()),
    }
}

fn brief(finding: &Finding) -> String {
    let (subject, when) = (&finding.subject, span(finding.since, finding.until));
    let [is, has] = if finding.until.is_some() { ["was", "had"] } else { ["is", "has"] };
    match finding.kind {
        FindingKind::FailedScaleUp | FindingKind::LostReplicas | FindingKind::Disruption => {
            format!("{subject} {is} {} short {when}", counted(finding.missing, "replica"))
        }
        FindingKind::OrphanedBinding => format!("{subject} {has} an orphaned binding {when}"),
        FindingKind::Misplacement => format!("{subject} was placed where it must not go"),
        FindingKind::Leak if finding.target.is_some() => format!("{subject} {has} a leaked copy {when}"),
        FindingKind::Leak => format!("{subject} {is} unused {when}"),
        FindingKind::Overcommit => format!("{subject} was given more than it has room for"),
        FindingKind::BudgetViolation => format!("an eviction broke the budget of {subject}"),
        FindingKind::StuckDrain => format!("the drain of {subject} {is} stuck {when}"),
        FindingKind::NoConvergence => format!("{subject} does not settle"),
        FindingKind::PolicyViolation => format!("{subject} {is} outside its policy {when}"),
        FindingKind::StalledEvent => format!("the story stalled, waiting for {subject}"),
        FindingKind::StuckRollout => format!("the rollout of {subject} {is} stuck {when}"),
    }
}

/// The worst finding, and how many other demands were short with the same standing.
fn leading(all: &[&ReportedFinding]) -> Option<String> {
    let (first, rest) = all.split_first()?;
    let short = rest.iter().filter(|it| it.status == first.status && it.finding.missing > 0);
    let others: BTreeSet<_> = short.map(|it| &it.finding.subject).filter(|it| **it != first.finding.subject).collect();
    Some(match others.len() {
        count if count == 0 || first.finding.missing == 0 => brief(&first.finding),
        count => format!("{}, and {count} more fell short", brief(&first.finding)),
    })
}

/// The demand that ran nothing for longest, and how many others ran nothing.
fn blackout(run: &RunResult, counts: impl Fn(&LowPoint) -> bool) -> Option<String> {
    let down: Vec<&LowPoint> = run.dips.iter().filter(|it| it.running == 0 && counts(it)).collect();
    let worst = down.iter().min_by_key(|it| Reverse((it.lowest_until.unwrap_or(run.ended_at) - it.at, it.wanted)))?;
    let others = if down.len() > 1 { format!(", and {} more went down", down.len() - 1) } else { String::new() };
    let verb = if worst.lowest_until.is_some() { "ran" } else { "runs" };
    Some(format!("{} {verb} nothing {}{others}", worst.subject, span(worst.at, worst.lowest_until)))
}

/// Absent if nothing went wrong.
pub fn worst(run: &RunResult) -> Option<String> {
    let all = run.findings_by_damage();
    let first = all.first().filter(|it| it.status != FindingStatus::AlreadySo);
    let surprising: BTreeSet<_> =
        all.iter().filter(|it| it.status == FindingStatus::Surprise).map(|it| &it.finding.subject).collect();
    let dip = |it: &LowPoint| {
        format!("{} dipped to {} of {}, and was short {}", it.subject, it.running, it.wanted, span(it.since, it.until))
    };
    let unmet = || {
        run.failures
            .iter()
            .find(|it| !it.check.starts_with("min_running") && it.check != Failure::STRICT)
            .map(|it| format!("`{}` is not as expected", it.check))
    };
    blackout(run, |it| surprising.contains(&it.subject))
        .or_else(|| first.filter(|it| it.status == FindingStatus::Surprise).and_then(|_| leading(&all)))
        .or_else(unmet)
        .or_else(|| blackout(run, |_| true))
        .or_else(|| first.and_then(|_| leading(&all)))
        .or_else(|| run.dips.first().filter(|_| run.is_drill || !run.passed).map(dip))
        .or_else(|| run.failures.iter().find(|it| it.check != Failure::STRICT).map(ToString::to_string))
}

pub fn of_run(run: &RunResult) -> String {
    let (count, is_surprise) =
        (run.new_findings().count(), run.findings.iter().any(|it| it.status == FindingStatus::Surprise));
    match (worst(run), count) {
        (None, _) if !run.passed => "nothing went wrong, but it has a warning".to_owned(),
        (None, _) if run.findings.is_empty() => "nothing went wrong".to_owned(),
        (None, _) => "nothing went wrong that was not already so".to_owned(),
        (Some(worst), 0) => format!("{worst}; no finding"),
        (Some(worst), _) => {
            format!("{worst}; {}{}", counted(count, "finding"), if is_surprise { "" } else { ", allowed for" })
        }
    }
}
