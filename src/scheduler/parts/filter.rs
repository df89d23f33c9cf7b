//! The first stage of a pipeline: which targets are candidates.

use itertools::Itertools;

use crate::fleet::{Effect, Note, Policy, Rejection, Scope, Taint, Target};
use crate::scheduler::Cycle;

/// The targets of the demand's kind that `rejection` lets through, in name order.
pub fn candidates<'a>(cycle: &mut Cycle<'a>, rejection: impl Fn(&Target) -> Option<Rejection>) -> Vec<&'a Target> {
    let (view, policy) = (cycle.view, &cycle.demand.policy);
    let mut passed: Vec<&Target> = Vec::with_capacity(view.target_ids().len());
    for target in view.targets().filter(|target| policy.applies_to(target)) {
        let verdict = rejection(target);
        cycle.notes.add(target.id, || verdict.map_or(Note::Candidate, Note::Rejected));
        if verdict.is_none() {
            passed.push(target);
        }
    }
    passed
}

/// Those [`candidates`] that are in scope. A cycle that takes notes has to cover all.
pub fn candidates_in<'a>(
    cycle: &mut Cycle<'a>,
    scope: &Scope,
    rejection: impl Fn(&Target) -> Option<Rejection>,
) -> Vec<&'a Target> {
    let (view, Scope::Only(ids)) = (cycle.view, scope) else { return candidates(cycle, rejection) };
    let targets = ids.iter().sorted_by_key(|id| view.rank(**id)).filter_map(|id| Some(&**view.target(*id)?));
    targets.filter(|it| cycle.demand.policy.applies_to(it) && rejection(it).is_none()).collect()
}

/// Rejects by `only`, `selector` and `affinity`.
pub fn policy_rejection(policy: &Policy, target: &Target) -> Option<Rejection> {
    reject_if(!policy.lists(target.id), Rejection::NotListed)
        .or_else(|| reject_if(!policy.selects(target), Rejection::Selector))
}

pub fn reject_if(condition: bool, rejection: Rejection) -> Option<Rejection> {
    condition.then_some(rejection)
}

/// For a system that has no cordon or drain of its own: the taints that its operators put on a cluster instead.
#[derive(Clone, Debug, Default)]
pub struct ImpliedTaints {
    pub cordon: Option<Taint>,
    pub drain: Option<Taint>,
}

impl ImpliedTaints {
    pub fn taints<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = &'a Taint> {
        let cordon = self.cordon.as_ref().filter(|_| target.spec.cordoned);
        target.taints().chain(cordon).chain(self.drain.as_ref().filter(|_| target.spec.draining))
    }

    fn has_no_taints(target: &Target) -> bool {
        target.spec.taints.is_empty() && target.health_taints.is_empty() && !target.spec.cordoned
    }

    pub fn untolerated(&self, policy: &Policy, target: &Target, effect: Effect) -> usize {
        if Self::has_no_taints(target) {
            return 0;
        }
        self.taints(target).filter(|taint| taint.effect == effect && !policy.tolerates(taint)).count()
    }

    /// Tells a cordon from any other taint.
    pub fn rejection(&self, target: &Target, is_untolerated: impl Fn(&Taint) -> bool) -> Option<Rejection> {
        if Self::has_no_taints(target) {
            return None;
        }
        let taint = self.taints(target).find(|taint| is_untolerated(taint))?;
        let is_mark = self.cordon.iter().chain(&self.drain).any(|mark| mark == taint);
        Some(if is_mark { Rejection::Cordoned } else { Rejection::Taint })
    }
}
