//! `misplacement`: a binding was made or raised on a target that the hub had long shown to be unfit.

use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::checks::reading::eligibility;
use crate::fleet::{
    Actor, Apis, Binding, Cause, Change, DemandId, Finding, FindingKind, IdMap, Policy, Target, TargetId, Time,
};
use crate::trace::Fact;

/// Since when the hub has shown each thing about a target.
#[derive(Clone, Default)]
struct TargetHistory {
    gone: Option<Time>,
    terminating: Option<Time>,
    cordoned: Option<Time>,
    /// Oldest first.
    apis: Vec<(Time, Apis)>,
}

impl TargetHistory {
    fn update(&mut self, record: &Target, gone: bool, since: Time) {
        let keep = |history: Option<Time>, holds: bool| holds.then(|| history.unwrap_or(since));
        self.gone = keep(self.gone, gone);
        self.terminating = keep(self.terminating, record.is_terminating());
        self.cordoned = keep(self.cordoned, record.spec.cordoned);
        if self.apis.last().is_none_or(|(_, apis)| *apis != record.report.apis) {
            self.apis.push((since, record.report.apis.clone()));
        }
    }

    fn faults(&self, policy: &Policy) -> impl Iterator<Item = (Cause, Time)> {
        let lacking = self
            .apis
            .iter()
            .rev()
            .take_while(|(_, apis)| eligibility::missing_api(policy, apis).is_some())
            .last()
            .map(|(since, _)| *since);
        let faults = [
            (Cause::TargetGone, self.gone),
            (Cause::TerminatingCluster, self.terminating),
            (Cause::Cordoned, self.cordoned),
            (Cause::MissingApi, lacking),
        ];
        faults.into_iter().filter_map(|(cause, since)| Some((cause, since?)))
    }
}

#[derive(Clone, Default)]
pub struct Misplacements {
    history: IdMap<TargetId, TargetHistory>,
    episodes: Episodes<(TargetId, DemandId)>,
}

impl Misplacements {
    fn judge(&mut self, old: Option<&Binding>, new: &Binding, context: &DetectorContext<'_>) {
        let (hub, now) = (context.truth.hub, context.truth.now);
        let Some(demand) = hub.demand(new.demand) else { return };
        // A binding without a count follows its demand, which is no act of placement.
        let is_raised =
            |old: &Binding| (old.replicas.is_some() || new.replicas.is_some()) && old.share(demand) < new.share(demand);
        if old.is_some_and(|old| old.is_live() && !is_raised(old)) {
            return;
        }
        let faults = || self.history[new.target].faults(&demand.policy);
        let Some((cause, _)) = faults().find(|(_, since)| now - *since > context.deadlines.view_tolerance) else {
            return;
        };
        let mut finding = Finding::new(FindingKind::Misplacement, cause, hub.demand_name(new.demand), now);
        finding.avoidable = faults().any(|(_, since)| now - since > context.max_view_age());
        finding.detail.on_target = Some(new.share(demand));
        let apis = hub.target(new.target).filter(|_| cause == Cause::MissingApi).map(|target| &target.report.apis);
        finding.detail.about = apis.and_then(|apis| eligibility::missing_api(&demand.policy, apis)).cloned();
        self.episodes.raise((new.target, new.demand), finding.on(hub.target_name(new.target)));
    }

    /// An episode lasts while there is a binding and the target is unfit for it.
    fn end_if_resolved(&mut self, target: TargetId, id: DemandId, context: &DetectorContext<'_>) {
        let hub = context.truth.hub;
        if self.episodes.get((target, id)).is_some() {
            let unfit =
                hub.demand(id).is_some_and(|demand| self.history[target].faults(&demand.policy).next().is_some());
            if !unfit || hub.bindings_on(id, target).is_empty() {
                self.episodes.end((target, id), context.truth.now);
            }
        }
    }
}

impl Detector for Misplacements {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        for fact in facts {
            match fact {
                Fact::Write { change: Change::Target { old, new, gone }, .. }
                    if eligibility::may_have_changed(old.as_deref(), new, *gone) =>
                {
                    // No view of a target is older than its first record.
                    let is_first = self.history[new.id].apis.is_empty();
                    let since = if is_first { Time::LONG_AGO } else { context.truth.now.as_start_of_state() };
                    self.history[new.id].update(new, *gone, since);
                    context.truth.hub.demands_on(new.id).for_each(|id| self.end_if_resolved(new.id, id, context));
                }
                Fact::Write { change: Change::Binding { new, gone: true, .. }, .. } => {
                    self.end_if_resolved(new.target, new.demand, context)
                }
                Fact::Write { change: Change::Binding { old, new, .. }, by: Actor::Controller(_) } if new.is_live() => {
                    self.judge(old.as_ref(), new, context);
                }
                _ => {}
            }
        }
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        self.episodes.take()
    }
}
