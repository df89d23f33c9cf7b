//! What a change adds to a run, given the same run without it.

use std::collections::BTreeMap;

use super::{already_so, expectations};
use crate::fleet::{Cause, Duration, Finding, FindingKind, Name, Time};
use crate::results::{Failure, RunResult};
use crate::scenario::Plan;

/// One that began before the change is the same whatever cause was read later.
fn covers(old: &Finding, new: &Finding, changed_at: Time, slack: Duration) -> bool {
    let is_same = match old.since < changed_at || new.since < changed_at {
        true => old.since == new.since && (old.target == new.target || new.missing > 0),
        false => (old.cause, &old.target) == (new.cause, &new.target),
    };
    let lasts_longer = old.until.is_some_and(|ended| new.until.is_none_or(|until| until > ended + slack));
    // A run that was cut short has not tested the change.
    is_same && already_so::size(new) <= already_so::size(old) && !lasts_longer && new.cause != Cause::EventLimit
}

/// Takes out the findings, dips, moves and broken floors that `without` has too, and judges the rest.
pub fn subtract(mut run: RunResult, without: &RunResult, plan: &Plan, changed_at: Time) -> RunResult {
    let mut old: BTreeMap<(FindingKind, &Name), Vec<&Finding>> = BTreeMap::new();
    for finding in without.findings.iter().map(|it| &it.finding) {
        old.entry((finding.kind, &finding.subject)).or_default().push(finding);
    }
    let all: Vec<Finding> = run.findings.drain(..).map(|it| it.finding).collect();
    let mut new: Vec<Finding> = Vec::new();
    for finding in &all {
        let alike = old.entry((finding.kind, &finding.subject)).or_default();
        match alike.iter().position(|it| covers(it, finding, changed_at, plan.deadlines.orphan_grace)) {
            Some(position) => drop(alike.remove(position)),
            None => new.push(finding.clone()),
        }
    }
    let (findings, mut failures) = expectations::of_findings(plan, new);
    run.dips.retain(|it| !without.dips.contains(it));
    // A floor that is broken anyway counts only if its demand dips.
    let is_worse = |it: &Failure| match it.check.strip_prefix("min_running.") {
        Some(name) if without.failures.iter().any(|old| old.check == it.check) => {
            run.dips.iter().any(|dip| *dip.subject == *name)
        }
        _ => !without.failures.contains(it),
    };
    failures.extend(run.failures.iter().filter(|it| !it.is_about_findings() && is_worse(it)).cloned());
    run.moves.retain(|it| !without.moves.contains(it));
    run.notes.retain(|it| !without.notes.contains(it));
    RunResult { passed: failures.is_empty(), findings, failures, ..run }
}
