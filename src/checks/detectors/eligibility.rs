//! `misplacement` by `not_eligible`: a binding was made on a target that the demand's own constraints had long ruled out.
//!
//! Only for outside schedulers. Each upstream has its own reading of those constraints: some policies ignore taints.

use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::checks::reading::eligibility;
use crate::fleet::{Actor, Binding, Cause, Change, DemandId, Finding, FindingKind, IdMap, TargetId, Time};
use crate::trace::Fact;

#[derive(Clone, Default)]
pub struct Eligibility {
    /// Absent until its first record, than which no view of it is older.
    target_changed: IdMap<TargetId, Option<Time>>,
    policy_changed: IdMap<DemandId, Time>,
    episodes: Episodes<(TargetId, DemandId)>,
}

impl Eligibility {
    fn judge(&mut self, binding: &Binding, context: &DetectorContext<'_>) {
        let (hub, now) = (context.truth.hub, context.truth.now);
        let Some((demand, target)) = hub.demand(binding.demand).zip(hub.target(binding.target)) else { return };
        let is_unfit = target.spec.cordoned
            || target.is_terminating()
            || eligibility::missing_api(&demand.policy, &target.report.apis).is_some();
        let shown_for =
            now - self.target_changed[target.id].unwrap_or(Time::LONG_AGO).max(self.policy_changed[demand.id]);
        // A target that is unfit for anything is already a misplacement.
        if is_unfit || shown_for <= context.deadlines.view_tolerance || eligibility::may_come(&demand.policy, target) {
            return;
        }
        let mut finding = Finding::new(FindingKind::Misplacement, Cause::NotEligible, hub.demand_name(demand.id), now);
        finding.avoidable = shown_for > context.max_view_age();
        finding.detail.aspect = eligibility::broken_rule(&demand.policy, target);
        finding.detail.on_target = Some(binding.share(demand));
        self.episodes.raise((target.id, demand.id), finding.on(&target.name));
    }
}

impl Detector for Eligibility {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        for fact in facts.iter().filter(|_| context.truth.is_scheduler_outside) {
            let Fact::Write { change, by } = fact else { continue };
            match change {
                Change::Target { old, new, .. } if old.as_ref().is_none_or(|old| old.spec != new.spec) => {
                    let (changed, now) = (&mut self.target_changed[new.id], context.truth.now.as_start_of_state());
                    *changed = Some(changed.map_or(Time::LONG_AGO, |_| now));
                }
                // No view of a demand is older than its creation.
                Change::Demand { old: None, new, .. } => self.policy_changed[new.id] = Time::LONG_AGO,
                Change::Demand { old: Some(old), new, .. } if old.policy.id != new.policy.id => {
                    self.policy_changed[new.id] = context.truth.now.as_start_of_state();
                }
                Change::Binding { new, gone: true, .. } => {
                    self.episodes.end((new.target, new.demand), context.truth.now)
                }
                Change::Binding { old: None, new, .. } if matches!(by, Actor::Controller(_)) => {
                    self.judge(new, context)
                }
                _ => {}
            }
        }
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        self.episodes.take()
    }
}
