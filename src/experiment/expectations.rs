//! Holds a run against `[expect]` and `[[assert]]`.

use std::collections::BTreeMap;
use std::fmt::Display;

use strum::VariantArray;

use super::{already_so, state};
use crate::checks::Dip;
use crate::fleet::{Cause, DemandId, Finding, FindingKind, IdMap, IntOrPercent, Metrics, Name, Replicas, Stats};
use crate::results::{Failure, FindingStatus, ReportedFinding};
use crate::scenario::{Bound, Expectations, FindingBound, Plan, Running, StateBounds};
use crate::world::Truth;

fn failure(check: impl Display, expected: impl Display, actual: impl Display) -> Failure {
    Failure { check: check.to_string(), expected: expected.to_string(), actual: actual.to_string() }
}

fn check(key: impl Display, bound: Bound, actual: f64) -> Option<Failure> {
    (!bound.admits(actual)).then(|| failure(key, bound, actual))
}

/// `when` follows each key in the failures.
pub fn of_state(bounds: &StateBounds, truth: Truth<'_>, when: &str) -> Vec<Failure> {
    let list = |counts: &BTreeMap<Name, Replicas>| match counts.len() {
        0 => "nothing".to_owned(),
        _ => counts.iter().map(|(name, count)| format!("{count} on {name}")).collect::<Vec<_>>().join(", "),
    };
    let running = bounds.running.iter().filter_map(|(name, demands, expected)| {
        let (key, actual) = (format!("running.{name}{when}"), state::running(truth, demands));
        match expected {
            Running::Total(bound) => check(key, *bound, actual.values().sum::<Replicas>() as f64),
            Running::ByTarget(expected) => (*expected != actual).then(|| failure(key, list(expected), list(&actual))),
        }
    });
    let bindings =
        bounds.bindings.and_then(|bound| check(format!("bindings{when}"), bound, truth.hub.binding_count() as f64));
    let updated = bounds.updated.iter().filter_map(|(name, workloads, bound)| {
        let copies: usize = workloads.iter().map(|id| state::updated(truth, *id)).sum();
        check(format!("updated.{name}{when}"), *bound, copies as f64)
    });
    running.chain(updated).chain(bindings).collect()
}

/// A finding that is already so can meet a lower bound, and never breaks an upper one.
pub fn of_findings(plan: &Plan, findings: Vec<Finding>) -> (Vec<ReportedFinding>, Vec<Failure>) {
    let (expect, covered) = (&plan.expect, already_so::covered(plan, &findings));
    let receive = |(finding, is_covered): (Finding, bool)| {
        // After either of these, the rest of the story was never tested.
        let cuts_short = finding.kind == FindingKind::StalledEvent || finding.cause == Cause::EventLimit;
        let ignored = expect.ignore_unavoidable && !finding.avoidable && !cuts_short;
        let status = if ignored { FindingStatus::Ignored } else { FindingStatus::Expected };
        ReportedFinding { finding, status: if is_covered { FindingStatus::AlreadySo } else { status } }
    };
    let mut reported: Vec<ReportedFinding> = findings.into_iter().zip(covered).map(receive).collect();
    let mut failures: Vec<Failure> = Vec::new();
    let mut count = |kind: FindingKind, cause: Option<Cause>, bound: Bound| {
        let is_about =
            |it: &ReportedFinding| it.finding.kind == kind && cause.is_none_or(|cause| it.finding.cause == cause);
        let counted = |it: &ReportedFinding| it.status == FindingStatus::Expected && is_about(it);
        let actual = reported.iter().filter(|it| counted(it)).count() as f64;
        let old = reported.iter().filter(|it| it.status == FindingStatus::AlreadySo && is_about(it)).count();
        if bound.is_exceeded_by(actual) {
            reported.iter_mut().filter(|it| counted(it)).for_each(|it| it.status = FindingStatus::Surprise);
        }
        if !(0..=old).any(|old| bound.admits(actual + old as f64)) {
            failures.push(failure(cause.map_or(kind.to_string(), |cause| format!("{kind}.{cause}")), bound, actual));
        }
    };
    for kind in FindingKind::VARIANTS {
        match expect.findings.get(kind) {
            None => count(*kind, None, Bound::NONE),
            Some(FindingBound::Total(bound)) => count(*kind, None, *bound),
            Some(FindingBound::ByCause(bounds)) => {
                kind.causes()
                    .iter()
                    .for_each(|it| count(*kind, Some(*it), bounds.get(it).copied().unwrap_or(Bound::NONE)));
            }
        }
    }
    (reported, failures)
}

/// A demand that is already short is held to what it ran when the drill began.
pub fn of_floors(plan: &Plan, dips: &IdMap<DemandId, Option<Dip>>, findings: &[ReportedFinding]) -> Vec<Failure> {
    let (floors, catalog, short) = (&plan.expect.floors, &plan.catalog, already_so::short_as_imported(plan, findings));
    let each = floors.iter().flat_map(|floor| floor.demands.iter().map(|id| (*id, floor.least)));
    each.filter_map(|(id, least)| {
        let actual =
            match dips[id].map(|dip| if let IntOrPercent::Count(_) = least { dip.fewest } else { dip.lowest_share }) {
                worst if short.contains(&id) && worst.is_none_or(|it| it.running >= it.wanted) => return None,
                None if least.of(1) == 0 => return None,
                None => "that it was never fully running".to_owned(),
                Some(worst) if worst.running >= least.of(worst.wanted) => return None,
                Some(worst) => format!("{} of {} at {}", worst.running, worst.wanted, worst.at),
            };
        Some(failure(format!("min_running.{}", catalog.demands[id].name), format!("at least {least}"), actual))
    })
    .collect()
}

pub fn of_measures(expect: &Expectations, metrics: &Metrics, stats: &Stats) -> Vec<Failure> {
    let metrics = expect.metrics.iter().map(|(key, bound)| check(format!("metrics.{key}"), *bound, metrics.get(*key)));
    let stats = expect.stats.iter().map(|(key, bound)| check(format!("stats.{key}"), *bound, stats.get(*key) as f64));
    metrics.chain(stats).flatten().collect()
}
