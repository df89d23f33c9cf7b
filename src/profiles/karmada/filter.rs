//! Karmada's filters. Neither readiness nor capacity is one, and a cluster in use is exempt from taints and APIs.

use super::estimate;
use super::keys::KarmadaSettings;
use super::options::{Affinity, Purge, drain_taint};
use crate::fleet::{Binding, Demand, Effect, Records, Rejection, Taint, Target};
use crate::profile::{Safeguards, Terminating};
use crate::scheduler::parts::filter::{ImpliedTaints, policy_rejection, reject_if};
use crate::scheduler::parts::placement::binding_on;

/// The labels that stand for the fields of a cluster that Karmada can spread over.
pub const TOPOLOGY: [&str; 3] = ["region", "zone", "provider"];

#[derive(Clone)]
pub struct Filter {
    implied_taints: ImpliedTaints,
    skip_terminating: bool,
    check_apis: bool,
    /// Without failover, operators drain a cluster by excluding it from every policy.
    exclude_draining: bool,
    purge: Purge,
}

impl Filter {
    pub fn new(settings: &KarmadaSettings, safeguards: &Safeguards) -> Self {
        let cordon =
            safeguards.skip_cordoned.then(|| Taint::new("cluster.karmada.io/unschedulable", "", Effect::NoSchedule));
        Self {
            implied_taints: ImpliedTaints { cordon, drain: settings.failover.then(drain_taint) },
            skip_terminating: safeguards.terminating != Some(Terminating::Ignore),
            check_apis: safeguards.check_apis,
            exclude_draining: !settings.failover,
            purge: settings.purge,
        }
    }

    /// Whether the binding stands for an eviction task. A direct purge deletes the copy while the task lasts.
    pub fn has_task(&self, binding: &Binding) -> bool {
        (binding.is_unscheduled() && !binding.is_deleting())
            || (self.purge == Purge::Directly && binding.is_leaving_by_eviction())
    }

    /// Whether a drain has just taken one of the demand's clusters out of its policy.
    pub fn excludes_a_used_cluster(&self, view: &Records, demand: &Demand) -> bool {
        self.exclude_draining
            && view.placement(demand).any(|it| view.target(it.target).is_some_and(|at| at.spec.draining))
    }

    pub fn rejection(
        &self,
        view: &Records,
        demand: &Demand,
        affinity: Option<&Affinity>,
        target: &Target,
    ) -> Option<Rejection> {
        let policy = &demand.policy;
        let newcomer = || binding_on(view, demand, target.id).is_none();
        let is_untolerated =
            |taint: &Taint| taint.effect != Effect::PreferNoSchedule && !policy.tolerates(taint) && newcomer();
        let in_reach =
            |it: &Affinity| it.tier(target).is_some_and(|tier| tier == 0 || estimate::is_workload(view, demand));
        let mut topology = policy.spread.iter().filter(|spread| TOPOLOGY.contains(&&*spread.by));
        let has_task = |it: &Binding| self.has_task(it);
        reject_if(self.skip_terminating && target.is_terminating(), Rejection::Terminating)
            .or_else(|| {
                reject_if(
                    self.check_apis && !target.report.apis.serve(&policy.apis) && newcomer(),
                    Rejection::MissingApi,
                )
            })
            .or_else(|| self.implied_taints.rejection(target, is_untolerated))
            .or_else(|| reject_if(self.exclude_draining && target.spec.draining, Rejection::Cordoned))
            .or_else(|| policy_rejection(policy, target))
            .or_else(|| reject_if(!affinity.is_none_or(in_reach), Rejection::Selector))
            .or_else(|| {
                reject_if(topology.any(|spread| !target.spec.labels.contains_key(&spread.by)), Rejection::NoDomain)
            })
            .or_else(|| reject_if(view.bindings_on(demand.id, target.id).iter().any(has_task), Rejection::Evicted))
    }
}
