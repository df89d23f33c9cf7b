//! Tells whether a finding is a lost wake-up, and after which change, by playing its run again with the demand touched.

use itertools::Itertools;

use super::failed_writes::FailedWrites;
use super::roots::REACTION;
use super::{RunConfig, RunError, Runner};
use crate::fleet::{
    Actor, Aspect, Binding, Cause, Change, DemandId, Duration, Finding, FindingKind, RecordKind, Target, Time, Verb,
};
use crate::scenario::{Action, DemandAction, Plan, PlannedEvent};
use crate::trace::Backlog;

/// Of those before a finding, only this many changes are suspected.
const SUSPECTS: usize = 64;

/// A change as the hub stored it.
#[derive(Clone, Copy)]
struct Written {
    at: Time,
    kind: RecordKind,
    /// Absent for a change that concerns every demand.
    demand: Option<DemandId>,
    aspect: Aspect,
    blame: Blame,
}

/// Of changes that come together, which is blamed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Blame {
    First,
    /// It mostly follows from another change.
    Second,
    Last,
}

struct Cycle {
    at: Time,
    demand: DemandId,
    backlog: Backlog,
}

#[derive(Default)]
pub struct WakeUps {
    /// These two are in time order.
    changes: Vec<Written>,
    cycles: Vec<Cycle>,
    pub failed_writes: FailedWrites,
}

/// Why a cycle that would have helped did not run.
pub enum Missed {
    Change(Aspect),
    /// A cycle saw every change, but one more was needed: after a failed write, or on a timer.
    Retry,
}

fn of_target(old: &Target, new: &Target) -> Option<Aspect> {
    let differences = [
        (old.deleted_at != new.deleted_at, Aspect::Removal),
        ((old.spec.cordoned, old.spec.draining) != (new.spec.cordoned, new.spec.draining), Aspect::Cordon),
        (old.spec.labels != new.spec.labels, Aspect::Labels),
        (old.spec.taints != new.spec.taints, Aspect::Taints),
        (old.health != new.health, Aspect::Health),
        (old.report.capacity != new.report.capacity, Aspect::Capacity),
        (old.report.apis != new.report.apis, Aspect::Apis),
    ];
    differences.into_iter().find_map(|(differs, aspect)| differs.then_some(aspect))
}

fn of_binding(by: Actor, old: &Binding, new: &Binding, gone: bool) -> Option<(Option<DemandId>, Aspect)> {
    match () {
        () if new.is_leaving_by_eviction() && !old.is_leaving_by_eviction() => {
            Some((Some(new.demand), Aspect::Eviction))
        }
        () if gone || new.room_held() < old.room_held() => Some((None, Aspect::Room)),
        () => (by == Actor::Member).then_some((Some(new.demand), Aspect::Status)),
    }
}

fn classify(by: Actor, change: &Change) -> Option<(Option<DemandId>, Aspect)> {
    match change {
        Change::Target { old: None, .. } => Some((None, Aspect::Join)),
        Change::Target { gone: true, .. } => Some((None, Aspect::Removal)),
        Change::Target { old: Some(old), new, .. } => Some((None, of_target(old, new)?)),
        Change::Demand { old: None, new, .. } => Some((Some(new.id), Aspect::Creation)),
        Change::Demand { old: Some(old), new, .. } if (old.replicas, old.clusters) != (new.replicas, new.clusters) => {
            Some((Some(new.id), Aspect::Scale))
        }
        Change::Demand { old: Some(old), new, .. } if old.revision != new.revision => {
            Some((Some(new.id), Aspect::Release))
        }
        Change::Demand { old: Some(old), new, .. } => {
            (old.generation != new.generation).then_some((Some(new.id), Aspect::Policy))
        }
        Change::Binding { old, new, gone } => of_binding(by, old.as_ref()?, new, *gone),
    }
}

fn blame(aspect: Aspect, change: &Change) -> Blame {
    match (aspect, change) {
        (Aspect::Status | Aspect::Room, _) => Blame::Second,
        // Lost capacity opens no room, and what it does to a demand shows in that demand's status.
        (Aspect::Capacity, Change::Target { old: Some(old), new, .. })
            if !new.report.capacity.has_more_of_any(&old.report.capacity) =>
        {
            Blame::Last
        }
        _ => Blame::First,
    }
}

/// Whether a cycle at the right moment might have ended it.
fn is_up_to_a_cycle(finding: &Finding) -> bool {
    use FindingKind::{FailedScaleUp, LostReplicas, OrphanedBinding, PolicyViolation};
    finding.avoidable
        && matches!(finding.kind, FailedScaleUp | LostReplicas | PolicyViolation | OrphanedBinding)
        && !matches!(
            finding.cause,
            Cause::NotDelivered | Cause::StillStarting | Cause::OwnerGone | Cause::StuckFinalizer
        )
}

/// From when on something could be done about it.
pub fn start(finding: &Finding) -> Time {
    finding.since.max(finding.detail.room_since.unwrap_or_default())
}

impl WakeUps {
    pub fn on_write(&mut self, at: Time, by: Actor, change: &Change) {
        self.changes.extend(classify(by, change).map(|(demand, aspect)| Written {
            at,
            kind: change.kind(),
            demand,
            aspect,
            blame: blame(aspect, change),
        }));
    }

    pub fn on_cycle(&mut self, at: Time, demand: DemandId, backlog: Backlog) {
        self.cycles.push(Cycle { at, demand, backlog });
    }

    /// Absent unless a touch would have kept the finding from happening.
    pub fn missed(&self, plan: &Plan, finding: &Finding, runner: Runner<'_>) -> Result<Option<Missed>, RunError> {
        let named = plan.catalog.demands.iter().find(|(_, it)| it.name == finding.subject);
        let Some((id, _)) = named.filter(|_| is_up_to_a_cycle(finding)) else { return Ok(None) };
        // By then the hub has heard of whatever began it.
        let known = start(finding) + plan.timing.unready + plan.timing.heartbeat;
        let is_same = |other: &Finding| {
            (&other.subject, other.kind, other.avoidable) == (&finding.subject, finding.kind, true)
                && start(other) <= known
                && other.until.is_none_or(|until| until > known)
        };
        // One that is over by then would look cured by anything.
        if !is_same(finding) {
            return Ok(None);
        }
        let earlier = self.changes[..self.changes.partition_point(|it| it.at <= known)].iter().rev();
        let mut suspects: Vec<Written> =
            earlier.filter(|it| it.demand.is_none_or(|of| of == id)).take(SUSPECTS).copied().collect();
        suspects.sort_by_key(|it| (it.at, it.blame));
        let times: Vec<Time> = suspects.iter().map(|it| it.at).dedup().collect();
        let is_cured_after = |time: Time| {
            let (mut plan, at) = (plan.clone(), time + plan.timing.watch.max + Duration::millis(1));
            let action = Action::Demands([id].into(), DemandAction::Touch);
            let position = plan.script.partition_point(|it| it.at <= at);
            plan.script.insert(position, PlannedEvent { at, verb: Verb::Touch, action, lasts: None, waves: None });
            let result = runner(RunConfig { summary_only: true, ..RunConfig::new(&plan) })?;
            Ok::<bool, RunError>(!result.new_findings().any(is_same))
        };
        let cures = |time: Option<Time>| time.map_or(Ok(false), is_cured_after);
        if !cures(times.last().copied())? {
            // The write that the touch brought may have failed, as the first did.
            let chance = self.failed_writes.chance_to_retry(id, start(finding) - REACTION);
            return Ok(cures(chance)?.then_some(Missed::Retry));
        }
        // A touch after any later change cures it too, so the first can be found by halving.
        let (mut low, mut high) = (0, times.len() - 1);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if is_cured_after(times[middle])? { (low, middle) } else { (middle + 1, high) };
        }
        let last_cycle = self.cycles.iter().rfind(|it| it.demand == id && it.at <= known);
        let is_unanswered = |change: &&Written| {
            last_cycle.is_none_or(|it| it.at < change.at || it.backlog.may_hold(change.kind, change.at))
        };
        let mut unanswered = suspects.iter().skip_while(|it| it.at < times[high]).filter(is_unanswered).peekable();
        let Some(first) = unanswered.peek().copied() else { return Ok(Some(Missed::Retry)) };
        // The touch comes a watch delay after the first, so its cycle may have needed any change up to then.
        let seen = unanswered.take_while(|it| it.at <= first.at + plan.timing.watch.max);
        Ok(Some(Missed::Change(seen.min_by_key(|it| it.blame).unwrap_or(first).aspect)))
    }
}
