//! Which of a run's findings do not merely follow from another.

use crate::fleet::{Duration, Finding, FindingKind};
use crate::results::{FindingStatus, RunResult};

/// An act of a controller comes this soon after the shortfall or the change that it answers.
pub const REACTION: Duration = Duration::seconds(15);

/// A finding that begins this long after those that it follows from may have a cause of its own.
const MUCH_LATER: Duration = Duration::seconds(300);

pub fn is_shortfall(finding: &Finding) -> bool {
    matches!(finding.kind, FindingKind::FailedScaleUp | FindingKind::LostReplicas)
}

/// Of findings that begin together, a lower one leads to a higher.
fn rank(finding: &Finding) -> u8 {
    match finding.kind {
        FindingKind::Misplacement => 0,
        FindingKind::PolicyViolation | FindingKind::BudgetViolation => 1,
        FindingKind::Overcommit | FindingKind::Disruption => 2,
        FindingKind::FailedScaleUp | FindingKind::LostReplicas => 3,
        _ => 4,
    }
}

fn leads_to(first: &Finding, then: &Finding) -> bool {
    let is_about = |one: &Finding, other: &Finding| {
        [&other.target, &other.detail.about].into_iter().flatten().any(|name| *name == one.subject)
    };
    let is_linked = first.subject == then.subject
        || is_about(first, then)
        || is_about(then, first)
        || (first.avoidable && (!then.avoidable || is_about_the_story(then)));
    let comes_first = match rank(first).cmp(&rank(then)) {
        std::cmp::Ordering::Less => first.since <= then.since + REACTION,
        std::cmp::Ordering::Equal => first.since < then.since,
        std::cmp::Ordering::Greater => first.since + REACTION < then.since,
    };
    let lasts = first.until.is_none_or(|until| then.since <= until + REACTION);
    is_linked && comes_first && lasts && (first.avoidable || !then.avoidable)
}

/// Whether it is a wait for something else, which any earlier fault can cause.
fn is_about_the_story(finding: &Finding) -> bool {
    finding.kind == FindingKind::StalledEvent
}

fn surprises(result: &RunResult) -> Vec<&Finding> {
    result.findings.iter().filter(|it| it.status == FindingStatus::Surprise).map(|it| &it.finding).collect()
}

/// The avoidable surprises that follow only from much earlier ones.
pub fn late_followers(result: &RunResult) -> Vec<&Finding> {
    let all = surprises(result);
    let is_late = |then: &&Finding| {
        let latest = all.iter().filter(|first| leads_to(first, then)).map(|first| first.since).max();
        then.avoidable && !is_about_the_story(then) && latest.is_some_and(|since| since + MUCH_LATER < then.since)
    };
    all.iter().copied().filter(is_late).collect()
}

/// The surprises that follow from no other. There is one if there is any surprise.
pub fn roots(result: &RunResult) -> Vec<&Finding> {
    let surprises = surprises(result);
    let mut roots = surprises.clone();
    roots.retain(|then| !surprises.iter().any(|first| leads_to(first, then)));
    if roots.is_empty() { surprises.into_iter().take(1).collect() } else { roots }
}
