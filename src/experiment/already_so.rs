//! Tells what an imported hub had before any drill from what the drill did.

use std::collections::{BTreeMap, BTreeSet};

use crate::fleet::{DemandId, Duration, Finding, FindingKind, Name, Replicas, Time};
use crate::scenario::{AlreadySo, Plan};

/// The entry that covers just this finding.
pub fn entry(finding: &Finding) -> AlreadySo {
    let (kind, subject) = (finding.kind, finding.subject.clone());
    // Which of a demand's clusters is blamed for missing replicas depends on the seed.
    let target = finding.target.clone().filter(|_| !is_about_missing(kind));
    AlreadySo { kind, subject, target, replicas: size(finding) }
}

fn is_about_missing(kind: FindingKind) -> bool {
    matches!(kind, FindingKind::FailedScaleUp | FindingKind::LostReplicas | FindingKind::Disruption)
}

fn size(finding: &Finding) -> Replicas {
    match finding.kind {
        FindingKind::PolicyViolation | FindingKind::Leak => finding.detail.have.unwrap_or(0),
        _ => finding.missing,
    }
}

/// When the story first does something. Events at time 0 say what the fleet is like, and are not counted.
pub fn drill_begins(plan: &Plan) -> Option<Time> {
    let events = plan.script.iter().map(|event| event.at).filter(|at| *at > Time::ZERO);
    events.chain(plan.chaos.iter().map(|chaos| chaos.event.at.max(Time::ZERO + Duration::millis(1)))).min()
}

/// For each finding, whether it began before the drill and is no larger than the entries allow.
pub fn covered(plan: &Plan, findings: &[Finding]) -> Vec<bool> {
    let mut left: BTreeMap<(FindingKind, Name, Option<Name>), Replicas> = BTreeMap::new();
    for AlreadySo { kind, subject, target, replicas } in &plan.expect.already_so {
        let allowed = left.entry((*kind, subject.clone(), target.clone())).or_default();
        *allowed = allowed.saturating_add(*replicas);
    }
    let begins = drill_begins(plan);
    let mut is_covered = |finding: &Finding, target: Option<&Name>| {
        let left = left.get_mut(&(finding.kind, finding.subject.clone(), target.cloned()));
        left.filter(|left| **left >= size(finding)).map(|left| *left -= size(finding)).is_some()
    };
    findings
        .iter()
        .map(|it| begins.is_none_or(|at| it.since < at) && (is_covered(it, it.target.as_ref()) || is_covered(it, None)))
        .collect()
}

/// The demands that were short, or were being moved, before the drill.
pub fn short_demands(plan: &Plan) -> BTreeSet<DemandId> {
    let short = plan.expect.already_so.iter().filter(|it| is_about_missing(it.kind));
    let names: BTreeSet<&Name> = short.map(|it| &it.subject).collect();
    let demands = plan.catalog.demands.iter().take_while(|_| !names.is_empty());
    demands.filter(|(_, entry)| names.contains(&entry.name)).map(|(id, _)| id).collect()
}
