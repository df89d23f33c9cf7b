//! Which group of failures a finding belongs to.

use super::kept_surpluses::KeptSurpluses;
use super::miscounts::{Miscount, Miscounts};
use super::roots::{REACTION, is_shortfall};
use super::wake_ups::{self, Missed, WakeUps};
use super::{RunConfig, RunError, Runner};
use crate::fleet::{Aspect, Cause, DemandId, Finding, FindingKind, Name, Outcome, Records, TargetId, Time, Unneeded};
use crate::scenario::{Action, Plan, PlannedEvent};
use crate::trace::Fact;
use crate::world::Focus;

const SUSPECTS: [Aspect; 6] =
    [Aspect::Cordon, Aspect::Taints, Aspect::Labels, Aspect::Apis, Aspect::Health, Aspect::Capacity];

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

/// What the scheduler was told, and what it wrote.
#[derive(Default)]
struct SchedulerLog {
    wake_ups: WakeUps,
    miscounts: Miscounts,
    kept_surpluses: KeptSurpluses,
}

impl SchedulerLog {
    fn of(plan: &Plan, runner: Runner<'_>) -> Result<Self, RunError> {
        let mut log = Self::default();
        let mut observer = |at: Time, fact: &Fact, hub: &Records| log.observe(at, fact, hub);
        let config = RunConfig { summary_only: true, focus: Focus::On(Vec::new()), ..RunConfig::new(plan) };
        runner(RunConfig { observer: Some(&mut observer), ..config })?;
        Ok(log)
    }

    fn observe(&mut self, at: Time, fact: &Fact, hub: &Records) {
        let concerned: Option<DemandId> = match fact {
            Fact::Write { by, change } => {
                self.wake_ups.on_write(at, *by, change);
                self.miscounts.on_write(at, *by, change);
                self.kept_surpluses.on_write(at, *by, change);
                change.subject().demand()
            }
            Fact::Decided { demand, outcome, edits, backlog, .. } if *outcome != Outcome::Skipped => {
                self.wake_ups.on_cycle(at, *demand, *backlog);
                self.miscounts.on_cycle(*demand, backlog, (*outcome, *edits), hub);
                self.kept_surpluses.on_cycle(*demand, backlog);
                Some(*demand)
            }
            _ => return self.wake_ups.failed_writes.observe(at, fact),
        };
        if let Some(demand) = concerned.and_then(|id| self.miscounts.judge_if_stored(at, id, hub)) {
            self.kept_surpluses.on_stored(at, demand, hub);
        }
    }

    fn is_surplus_that_a_cycle_kept(&self, plan: &Plan, finding: &Finding) -> bool {
        let mut named = plan.catalog.demands.iter().filter(|(_, it)| it.name == finding.subject);
        finding.cause == Cause::Surplus
            && named.any(|(id, _)| self.kept_surpluses.has_one(id, finding.since + REACTION))
    }

    fn miscount_behind(&self, plan: &Plan, finding: &Finding) -> Option<Miscount> {
        let (start, catalog) = (wake_ups::start(finding), &plan.catalog);
        let (from, to) = (start - REACTION, start + REACTION);
        let on_target = |name: &Name| {
            self.miscounts.on_target(catalog.targets.iter().find(|(_, it)| it.name == *name)?.0, from, to)
        };
        if finding.kind == FindingKind::Overcommit {
            return on_target(&finding.subject);
        }
        let (id, _) = catalog.demands.iter().find(|(_, it)| it.name == finding.subject)?;
        let Some(miscount) = self.miscounts.of_demand(id, from, to) else {
            // Another demand's second binding on a target runs nothing, but takes room that this one could use.
            return finding.detail.room_on.as_ref().and_then(on_target).filter(|it| *it == Miscount::BoundTwice);
        };
        let explains = match finding.kind {
            _ if matches!(miscount, Miscount::Rebound | Miscount::BoundTwice) => true,
            FindingKind::PolicyViolation => miscount != Miscount::TooFew,
            FindingKind::Disruption => true,
            _ => is_shortfall(finding),
        };
        explains.then_some(miscount)
    }
}

/// What a scheduler did wrong, where that says more than the finding does.
#[derive(Clone, Copy)]
enum Fault {
    NeverWoken(Aspect),
    NeverRetried,
    Miscount(Miscount),
    /// An ineligible copy kept its size, although more run than are wanted.
    NeverShrunk,
}

impl Fault {
    fn id(self) -> String {
        match self {
            Self::NeverWoken(aspect) => format!("{}.{}", Cause::NeverWoken, <&str>::from(aspect)),
            Self::NeverRetried => "never_retried".to_owned(),
            Self::Miscount(miscount) => format!("miscount.{}", <&str>::from(miscount)),
            Self::NeverShrunk => format!("{}.{}", FindingKind::PolicyViolation, Cause::Surplus),
        }
    }
}

/// Plays a run again, as often as it takes to tell which group each of its findings is in.
pub struct GroupIds<'a> {
    plan: &'a Plan,
    runner: Runner<'a>,
    log: Option<SchedulerLog>,
}

impl<'a> GroupIds<'a> {
    pub fn new(plan: &'a Plan, runner: Runner<'a>) -> Self {
        Self { plan, runner, log: None }
    }

    /// A miscount or a lost wake-up can show as a finding of almost any kind.
    fn fault_behind(&mut self, finding: &Finding) -> Result<Option<Fault>, RunError> {
        if !finding.avoidable {
            return Ok(None);
        }
        let log = self.log.take().map_or_else(|| SchedulerLog::of(self.plan, self.runner), Ok)?;
        let log = self.log.insert(log);
        let was_woken = log.is_surplus_that_a_cycle_kept(self.plan, finding);
        let missed = if was_woken { None } else { log.wake_ups.missed(self.plan, finding, self.runner)? };
        Ok(match (missed, log.miscount_behind(self.plan, finding)) {
            (Some(Missed::Change(aspect)), _) => Some(Fault::NeverWoken(aspect)),
            (_, Some(miscount)) => Some(Fault::Miscount(miscount)),
            (Some(Missed::Retry), None) => Some(Fault::NeverRetried),
            (None, None) => (finding.detail.unneeded == Some(Unneeded::Part)).then_some(Fault::NeverShrunk),
        })
    }

    /// Such as `misplacement.not_eligible.selector`. Baselines keep it.
    pub fn of(&mut self, finding: &Finding) -> Result<String, RunError> {
        self.fault_behind(finding)?.map_or_else(|| self.symptom(finding), |fault| Ok(fault.id()))
    }

    /// With the id of its symptom too, if another bug could give that and be taken for the same fault.
    pub fn with_symptom(&mut self, finding: &Finding) -> Result<(String, Option<String>), RunError> {
        Ok(match self.fault_behind(finding)? {
            None => (self.symptom(finding)?, None),
            Some(fault @ Fault::NeverWoken(_)) => (fault.id(), None),
            Some(fault) => (fault.id(), Some(self.symptom(finding)?)),
        })
    }

    /// Its id when no fault is known to be behind it.
    fn symptom(&self, finding: &Finding) -> Result<String, RunError> {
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
            // Which rule the copy breaks has nothing to do with why it was not removed.
            _ if finding.detail.unneeded == Some(Unneeded::All) => Some("replaced"),
            _ => finding.detail.aspect.map(Into::into),
        };
        Ok([kind, cause.into()].into_iter().chain(last).collect::<Vec<_>>().join("."))
    }
}
