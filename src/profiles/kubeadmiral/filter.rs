//! KubeAdmiral's filters, in its order.

use super::keys::{KubeAdmiralSettings, Version};
use super::resources::{gpus, resource_totals};
use crate::fleet::{Demand, Effect, Records, Rejection, ResourceId, Taint, Target, Term, Time};
use crate::profile::{Safeguards, Terminating};
use crate::scheduler::parts::filter::{ImpliedTaints, reject_if};
use crate::scheduler::parts::placement::binding_on;

#[derive(Clone)]
pub struct Filter {
    pub version: Version,
    pub terminating: Terminating,
    pub implied_taints: ImpliedTaints,
    check_apis: bool,
    resources_fit: bool,
}

impl Filter {
    pub fn new(settings: &KubeAdmiralSettings, safeguards: &Safeguards) -> Self {
        let terminating = safeguards.terminating.unwrap_or(match settings.version {
            Version::Head => Terminating::Filter,
            Version::Pr263 => Terminating::Cap,
            Version::Before263 => Terminating::Ignore,
        });
        let implied_taints = ImpliedTaints {
            cordon: safeguards.skip_cordoned.then(|| Taint::new("cordon", "", Effect::NoSchedule)),
            drain: Some(Taint::new("drain", "", Effect::NoExecute)),
        };
        let KubeAdmiralSettings { version, resources_fit, .. } = *settings;
        Self { version, terminating, implied_taints, check_apis: safeguards.check_apis, resources_fit }
    }

    pub fn rejection(&self, view: &Records, demand: &Demand, target: &Target, now: Time) -> Option<Rejection> {
        let (policy, is_head) = (&demand.policy, self.version == Version::Head);
        let incumbent = || binding_on(view, demand, target.id).is_some();
        let is_untolerated = |taint: &Taint| {
            !policy.tolerates(taint)
                && (taint.effect == Effect::NoExecute || (taint.effect == Effect::NoSchedule && !incumbent()))
        };
        let matches = |term: &Term| term.matches(target) && !term.is_empty();
        let selected = || policy.selector.matches(&target.spec.labels) && policy.has_affinity(matches);
        let full = |on: bool| reject_if(on && lacks_room(view, demand, target) && !incumbent(), Rejection::Full);
        reject_if(self.check_apis && !target.report.apis.serve(&policy.apis), Rejection::MissingApi)
            .or_else(|| self.implied_taints.rejection(target, is_untolerated))
            .or_else(|| full(!is_head))
            .or_else(|| reject_if(!policy.lists(target.id), Rejection::NotListed))
            .or_else(|| reject_if(!selected(), Rejection::Selector))
            .or_else(|| reject_if(!target.is_ready() && !incumbent(), Rejection::Unready))
            .or_else(|| {
                reject_if(target.is_terminating() && self.terminating == Terminating::Filter, Rejection::Terminating)
            })
            .or_else(|| reject_if(demand.is_barred(target.id, now), Rejection::Evicted))
            .or_else(|| full(is_head && self.resources_fit))
    }
}

fn lacks_room(view: &Records, demand: &Demand, target: &Target) -> bool {
    gpus(view, demand).is_some_and(|(gpu, wanted)| {
        (wanted > 0 && wanted > resource_totals(target, gpu).available)
            || [ResourceId::CPU, ResourceId::MEMORY]
                .into_iter()
                .any(|resource| resource_totals(target, resource).available < 0)
    })
}
