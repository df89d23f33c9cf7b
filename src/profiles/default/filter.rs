//! Whether a target may be given more replicas.

use super::history::TargetHistory;
use crate::fleet::{Duration, Effect, Health, Origin, Policy, Rejection, Target};
use crate::profile::{Safeguards, Terminating};

#[derive(Clone)]
pub struct Filter {
    pub safeguards: Safeguards,
    pub failover: Duration,
    pub history: TargetHistory,
}

impl Filter {
    pub fn lacks_api(&self, policy: &Policy, target: &Target) -> bool {
        self.safeguards.check_apis && !target.report.apis.serve(&policy.apis)
    }

    pub fn is_frozen(&self, target: &Target) -> bool {
        target.is_terminating() && self.safeguards.terminating != Some(Terminating::Ignore)
    }

    /// Why even the replicas that are there should leave.
    pub fn eviction_reason(&self, policy: &Policy, target: &Target) -> Option<Rejection> {
        let filtered = target.is_terminating()
            && (target.spec.leaving || self.safeguards.terminating == Some(Terminating::Filter));
        (policy.mismatch(target))
            .or_else(|| self.lacks_api(policy, target).then_some(Rejection::MissingApi))
            .or_else(|| filtered.then_some(Rejection::Terminating))
    }

    pub fn rejection(&self, policy: &Policy, target: &Target) -> Option<Rejection> {
        self.eviction_reason(policy, target).or_else(|| self.why_closed(policy, target))
    }

    /// Why no more may come, although those that are there may stay.
    pub fn why_closed(&self, policy: &Policy, target: &Target) -> Option<Rejection> {
        // Requests that arrive together share a cluster that is still being made.
        let coming = target.origin == Origin::OnDemand && target.health == Health::Unknown;
        (self.is_frozen(target).then_some(Rejection::Terminating))
            .or_else(|| (!target.is_ready() && !coming).then_some(Rejection::Unready))
            .or_else(|| (self.safeguards.skip_cordoned && target.spec.cordoned).then_some(Rejection::Cordoned))
            .or_else(|| policy.has_untolerated_taint(target, Effect::NoSchedule).then_some(Rejection::Taint))
    }

    pub fn admits(&self, policy: &Policy, target: &Target) -> bool {
        self.rejection(policy, target).is_none()
    }
}
