//! KubeFleet's filters. They gate new picks only, and none looks at capacity or APIs.

use itertools::Itertools;

use super::keys::ClusterKeys;
use crate::fleet::{
    Duration, Effect, FilterCache, Heartbeat, Policy, Records, Rejection, Taint, Target, Time, Toleration, visits,
};
use crate::profile::{Safeguards, Terminating};
use crate::scheduler::parts::filter::{ImpliedTaints, reject_if};

/// How long an agent may call itself unhealthy and still be picked.
const UNHEALTHY_GRACE: Duration = Duration::seconds(300);

#[derive(Clone)]
pub struct Filter {
    pub terminating: Terminating,
    pub implied_taints: ImpliedTaints,
    longest_silence: Duration,
}

impl Filter {
    pub fn new(safeguards: &Safeguards, longest_silence: Duration) -> Self {
        let cordon = safeguards.skip_cordoned.then(|| Taint::new("cordon-key", "cordon-value", Effect::NoSchedule));
        let terminating = safeguards.terminating.unwrap_or(Terminating::Filter);
        Self { terminating, implied_taints: ImpliedTaints { cordon, drain: None }, longest_silence }
    }

    pub fn ineligibility(&self, target: &Target, now: Time) -> Option<Rejection> {
        let silent = match target.heartbeat {
            Heartbeat::Never => true,
            Heartbeat::Beating { .. } => false,
            Heartbeat::Silent { last } | Heartbeat::Hanging { first: last, .. } => now - last > self.longest_silence,
        };
        let is_unhealthy = |agent: &ClusterKeys| {
            !agent.joined || agent.unhealthy_for.is_some_and(|age| (now - Time::ZERO) + age > UNHEALTHY_GRACE)
        };
        reject_if(target.is_terminating() && self.terminating != Terminating::Ignore, Rejection::Terminating).or_else(
            || reject_if(silent || target.spec.profile_data.get().is_some_and(is_unhealthy), Rejection::Unready),
        )
    }

    /// The clusters that [`Self::rejection`] lets through, in no meaningful order. It reads labels and taints only
    /// when they have changed.
    pub fn passing<'a>(
        &self,
        cache: &mut FilterCache,
        view: &'a Records,
        policy: &Policy,
        now: Time,
    ) -> Vec<&'a Target> {
        let admits = |target: &Target| {
            policy.applies_to(target)
                && policy.lists(target.id)
                && policy.selector.matches(&target.spec.labels)
                && policy.has_affinity(|it| it.matches(target))
                && self.taint_rejection(policy, target).is_none()
        };
        let tests_properties = policy.affinity.iter().any(|it| !it.properties.is_empty());
        let admitted = cache.passing(view, policy.id, admits).filter_map(|id| Some(&**view.target(id)?));
        let mut passed: Vec<&Target> = Vec::with_capacity(view.target_count());
        passed.extend(admitted.filter(|target| {
            self.ineligibility(target, now).is_none()
                && (!tests_properties || policy.has_affinity(|it| it.matches_with_reports(target)))
        }));
        debug_assert!(visits::uncounted(|| {
            let afresh = view.targets().filter(|it| policy.applies_to(it) && self.rejection(policy, it, now).is_none());
            afresh.map(|it| it.id).sorted().eq(passed.iter().map(|it| it.id).sorted())
        }));
        passed
    }

    pub fn rejection(&self, policy: &Policy, target: &Target, now: Time) -> Option<Rejection> {
        let selected = || {
            policy.selector.matches(&target.spec.labels) && policy.has_affinity(|it| it.matches_with_reports(target))
        };
        reject_if(!policy.lists(target.id), Rejection::NotListed)
            .or_else(|| reject_if(!selected(), Rejection::Selector))
            .or_else(|| self.ineligibility(target, now))
            .or_else(|| self.taint_rejection(policy, target))
    }

    /// Upstream has only `NoSchedule`, so `NoExecute` counts as that. A toleration of a value needs a key.
    fn taint_rejection(&self, policy: &Policy, target: &Target) -> Option<Rejection> {
        self.implied_taints.rejection(target, |taint| {
            let tolerates = |it: &Toleration| it.matches(taint) && (it.key.is_some() || it.value.is_none());
            taint.effect != Effect::PreferNoSchedule && !policy.tolerations.iter().any(tolerates)
        })
    }
}
