//! Which of a run's findings do not merely follow from another, and which group of failures each belongs to.

use super::wake_ups::{self, WakeUps};
use super::{RunConfig, RunError, Runner};
use crate::fleet::{Aspect, Cause, Duration, Finding, FindingKind, TargetId};
use crate::results::{FindingStatus, RunResult};
use crate::scenario::{Action, Plan, PlannedEvent};

/// An act of a controller comes this soon after the shortfall or the change that it answers.
const REACTION: Duration = Duration::seconds(15);

/// A finding that begins this long after those that it follows from may have a cause of its own.
const MUCH_LATER: Duration = Duration::seconds(300);

const SUSPECTS: [Aspect; 6] =
    [Aspect::Cordon, Aspect::Taints, Aspect::Labels, Aspect::Apis, Aspect::Health, Aspect::Capacity];

fn is_shortfall(finding: &Finding) -> bool {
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

/// Whether [`GroupIds`] has to play the story again, with its chaos written out as events.
pub fn needs_trials(finding: &Finding) -> bool {
    finding.avoidable && finding.detail.room_on.is_some()
}

/// The story without that kind of change to the target, if it has any.
fn without(plan: &Plan, aspect: Aspect, target: TargetId) -> Option<Plan> {
    let hits = |event: &PlannedEvent| {
        Aspect::changed_by(event.verb) == Some(aspect)
            && matches!(&event.action, Action::Targets(targets, _) if targets.declared.contains(&target))
    };
    let mut plan = plan.script.iter().any(hits).then(|| plan.clone())?;
    for event in plan.script.iter_mut().filter(|it| hits(it)) {
        if let Action::Targets(targets, _) = &mut event.action {
            targets.declared.retain(|id| *id != target);
        }
    }
    Some(plan)
}

/// The kind of change to the target without which the scheduler would have used its room.
fn what_hid_the_room(plan: &Plan, finding: &Finding, runner: Runner<'_>) -> Result<Option<Aspect>, RunError> {
    let unused = plan.catalog.targets.iter().find(|(_, it)| Some(&it.name) == finding.detail.room_on.as_ref());
    let Some((target, _)) = unused else { return Ok(None) };
    let is_same = |other: &Finding| {
        (&other.subject, is_shortfall(other)) == (&finding.subject, true)
            && other.missing >= finding.missing
            && other.until.is_none_or(|until| finding.since < until)
            && finding.until.is_none_or(|until| other.since < until)
    };
    for aspect in SUSPECTS {
        let Some(plan) = without(plan, aspect, target) else { continue };
        if !runner(RunConfig { summary_only: true, ..RunConfig::new(&plan) })?.new_findings().any(is_same) {
            return Ok(Some(aspect));
        }
    }
    Ok(None)
}

/// Plays a run again, as often as it takes to tell which group each of its findings is in.
pub struct GroupIds<'a> {
    plan: &'a Plan,
    runner: Runner<'a>,
    wake_ups: Option<WakeUps>,
}

impl<'a> GroupIds<'a> {
    pub fn new(plan: &'a Plan, runner: Runner<'a>) -> Self {
        Self { plan, runner, wake_ups: None }
    }

    fn missed_change(&mut self, finding: &Finding) -> Result<Option<Aspect>, RunError> {
        let wake_ups = self.wake_ups.take().map_or_else(|| WakeUps::observe(self.plan, self.runner), Ok)?;
        self.wake_ups.insert(wake_ups).missed(self.plan, finding, self.runner)
    }

    /// Such as `misplacement.not_eligible.selector`. Baselines keep it.
    pub fn of(&mut self, finding: &Finding) -> Result<String, RunError> {
        // A lost wake-up can show as a finding of almost any kind.
        if wake_ups::is_up_to_a_cycle(finding)
            && let Some(missed) = self.missed_change(finding)?
        {
            return Ok(format!("{}.{}", Cause::NeverWoken, <&str>::from(missed)));
        }
        // Whether replicas never came or were lost says when the bug struck, and not which it is.
        let kind: &str = if is_shortfall(finding) { "shortfall" } else { finding.kind.into() };
        // No wake-up would have helped with this one.
        let cause = if finding.avoidable && finding.cause == Cause::NeverWoken && is_shortfall(finding) {
            Cause::NotPlaced
        } else {
            finding.cause
        };
        let last: Option<&str> = match cause {
            _ if !finding.avoidable => Some("unavoidable"),
            Cause::NotPlaced => what_hid_the_room(self.plan, finding, self.runner)?.map(Into::into),
            _ => finding.detail.aspect.map(Into::into),
        };
        Ok([kind, cause.into()].into_iter().chain(last).collect::<Vec<_>>().join("."))
    }
}
