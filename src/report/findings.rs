//! A run's findings as lines: grouped by cause and target, the most damaging first, and the rest folded.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::counted;
use super::sentence::sentence;
use crate::fleet::{Finding, Name};
use crate::results::{FindingStatus, ReportedFinding, RunResult};

/// Up to this many findings are each shown. Of more, the worst of each of this many groups is.
const MAX_SHOWN: usize = 8;
const SHOWN_GROUPS: usize = 4;

pub struct FindingLine {
    pub status: FindingStatus,
    pub text: String,
    /// Its kind and cause.
    pub tag: String,
}

pub fn tag(finding: &Finding) -> String {
    format!("{}: {}{}", finding.kind, finding.cause, if finding.avoidable { "" } else { ", unavoidable" })
}

pub fn status_word(status: FindingStatus) -> &'static str {
    match status {
        FindingStatus::Surprise => "surprise",
        FindingStatus::Shared => "shared",
        FindingStatus::Expected => "expected",
        FindingStatus::Ignored => "ignored",
        FindingStatus::AlreadySo => "already so",
    }
}

fn line(ReportedFinding { finding, status }: &ReportedFinding, text: String) -> FindingLine {
    FindingLine { status: *status, text, tag: tag(finding) }
}

/// Counts findings that are alike but for their subjects and targets.
fn folded(rest: &[&ReportedFinding]) -> Option<FindingLine> {
    let targets: BTreeSet<&Name> = rest.iter().filter_map(|it| it.finding.target.as_ref()).collect();
    let place = match (targets.first(), targets.len()) {
        (None, _) => String::new(),
        (Some(only), 1) => format!(" on {only}"),
        (_, count) => format!(" on {count} targets"),
    };
    let missing = match rest.iter().map(|it| it.finding.missing).fold(0, i64::saturating_add) {
        0 => String::new(),
        count => format!(", with {} missing", counted(count, "replica")),
    };
    rest.first().map(|first| line(first, format!("... and {} more{place}{missing}", rest.len())))
}

pub fn lines(run: &RunResult) -> Vec<FindingLine> {
    let (all, told) = (run.findings_by_damage(), |it: &ReportedFinding| line(it, sentence(&it.finding)));
    if all.len() <= MAX_SHOWN {
        return all.into_iter().map(told).collect();
    }
    let class = |it: &ReportedFinding| (it.status, it.finding.kind, it.finding.cause, it.finding.avoidable);
    let mut by_target: BTreeMap<_, Vec<&ReportedFinding>> = BTreeMap::new();
    all.iter().for_each(|it| by_target.entry((class(it), &it.finding.target)).or_default().push(it));
    let groups = by_target.into_values().sorted_by_cached_key(|group| {
        let damage = group.iter().map(|it| run.damage(&it.finding)).fold(0, i64::saturating_add);
        (group[0].status, group[0].finding.missing == 0, Reverse(damage))
    });
    let (mut lines, mut others): (Vec<FindingLine>, BTreeMap<_, Vec<&ReportedFinding>>) = Default::default();
    let mut seen = BTreeSet::new();
    // Each cause is told once in full, however little damage it does.
    for (rank, group) in groups.enumerate() {
        if seen.insert(class(group[0])) || rank < SHOWN_GROUPS {
            lines.extend([told(group[0])].into_iter().chain(folded(&group[1..])));
        } else {
            others.entry(class(group[0])).or_default().extend(group);
        }
    }
    lines.extend(others.values().filter_map(|rest| folded(rest)));
    lines.sort_by_key(|it| it.status);
    lines
}
