//! Tells what an imported hub had before any drill from what the drill did.

use std::collections::{BTreeMap, BTreeSet};

use crate::fleet::{DemandId, Duration, Finding, FindingKind, Name, Replicas, Time};
use crate::results::{FindingStatus, ReportedFinding};
use crate::scenario::{AlreadySo, Plan};

/// Chaos may strike at once, when the hub has not yet shown what it does by itself.
const FIRST_MOVES: Duration = Duration::minutes(1);

/// The entry that covers just this finding.
pub fn entry(finding: &Finding) -> AlreadySo {
    let (kind, subject) = (finding.kind, finding.subject.clone());
    // Which of a demand's clusters is blamed for missing replicas depends on the seed.
    let target = finding.target.clone().filter(|_| !is_about_missing(kind));
    AlreadySo {
        kind,
        cause: Some(finding.cause),
        subject,
        target,
        replicas: size(finding),
        ends: finding.until.is_some(),
    }
}

fn is_about_missing(kind: FindingKind) -> bool {
    matches!(kind, FindingKind::FailedScaleUp | FindingKind::LostReplicas | FindingKind::Disruption)
}

/// How many replicas it is about.
pub fn size(finding: &Finding) -> Replicas {
    match finding.kind {
        FindingKind::PolicyViolation | FindingKind::Leak => finding.detail.have.unwrap_or(0),
        _ => finding.missing,
    }
}

/// When the story first does something. Events at time 0 say what the fleet is like, and are not counted.
pub fn drill_begins(plan: &Plan) -> Option<Time> {
    first_event(plan, Duration::millis(1))
}

/// Chaos counts from `chaos_after` at the earliest.
fn first_event(plan: &Plan, chaos_after: Duration) -> Option<Time> {
    let events = plan.script.iter().map(|event| event.at).filter(|at| *at > Time::ZERO);
    events.chain(plan.chaos.iter().map(|chaos| chaos.event.at.max(Time::ZERO + chaos_after))).min()
}

/// Whether replicas never started or were stopped first can depend on the seed.
fn family(kind: FindingKind) -> FindingKind {
    if kind == FindingKind::LostReplicas { FindingKind::FailedScaleUp } else { kind }
}

/// An entry, and how many more replicas it may cover. A finding that counts none takes one.
type Allowance<'a> = (&'a AlreadySo, Replicas);

/// Takes the finding out of the entries that `applies` to, if together they are large enough.
fn take(allowances: &mut [Allowance<'_>], finding: &Finding, applies: impl Fn(&AlreadySo) -> bool) -> bool {
    let fits = |entry: &AlreadySo| {
        applies(entry)
            && (entry.target.is_none() || entry.target == finding.target)
            && (!entry.ends || finding.until.is_some())
    };
    let mut needed = size(finding).max(1);
    let available =
        allowances.iter().filter(|(entry, _)| fits(entry)).map(|(_, left)| *left).fold(0, Replicas::saturating_add);
    if available < needed {
        return false;
    }
    for (_, left) in allowances.iter_mut().filter(|(entry, _)| fits(entry)) {
        let taken = needed.min(*left);
        (*left, needed) = (*left - taken, needed - taken);
    }
    true
}

/// For each finding, whether the entries allow for it.
pub fn covered(plan: &Plan, findings: &[Finding]) -> Vec<bool> {
    let mut allowances: BTreeMap<(FindingKind, &Name), Vec<Allowance<'_>>> = BTreeMap::new();
    for entry in &plan.expect.already_so {
        allowances.entry((family(entry.kind), &entry.subject)).or_default().push((entry, entry.replicas.max(1)));
    }
    let begins = first_event(plan, FIRST_MOVES);
    let mut covered = vec![false; findings.len()];
    // A cause is read only at the deadline. By then the drill may have added a shortfall, and the older of the two may
    // be given the newer cause. So lasting shortfalls are matched by cause first, and only then by when they began.
    for by_cause in [true, false] {
        for (finding, is_covered) in findings.iter().zip(&mut covered).filter(|(_, is_covered)| !**is_covered) {
            let is_lasting_shortfall = family(finding.kind) == FindingKind::FailedScaleUp && finding.until.is_none();
            let may_be_the_drills = is_lasting_shortfall && finding.avoidable && begins.is_some();
            let applies = |entry: &AlreadySo| match by_cause {
                true => is_lasting_shortfall && entry.cause == Some(finding.cause),
                false => begins.is_none_or(|at| finding.since < at) && !(may_be_the_drills && entry.cause.is_some()),
            };
            let own = allowances.get_mut(&(family(finding.kind), &finding.subject));
            *is_covered = own.is_some_and(|own| take(own, finding, applies));
        }
    }
    covered
}

/// The demands that were short, or were being moved, before the drill.
pub fn short_demands(plan: &Plan) -> BTreeSet<DemandId> {
    let short = plan.expect.already_so.iter().filter(|it| is_about_missing(it.kind));
    let names: BTreeSet<&Name> = short.map(|it| &it.subject).collect();
    let demands = plan.catalog.demands.iter().take_while(|_| !names.is_empty());
    demands.filter(|(_, entry)| names.contains(&entry.name)).map(|(id, _)| id).collect()
}

/// Those of them that were no worse off when the drill began than their entries say.
pub fn short_as_imported(plan: &Plan, findings: &[ReportedFinding]) -> BTreeSet<DemandId> {
    let (mut short, begins) = (short_demands(plan), drill_begins(plan));
    let new = findings.iter().filter(|it| it.status != FindingStatus::AlreadySo).map(|it| &it.finding);
    let early = new.filter(|it| is_about_missing(it.kind) && begins.is_none_or(|at| it.since < at));
    let worse_off: BTreeSet<&Name> = early.map(|it| &it.subject).collect();
    short.retain(|id| !worse_off.contains(&plan.catalog.demands[*id].name));
    short
}
