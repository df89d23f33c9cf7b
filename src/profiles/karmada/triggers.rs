//! Karmada wakes a binding for many reasons, and then runs a pass for only some of them.

use std::sync::Arc;

use super::estimate;
use super::options::{Affinity, Options};
use crate::fleet::{Binding, Change, Demand, DemandId, Mode, Name, Policy, ProfileData, Records, Replicas, Target};
use crate::scheduler::WakeEvent;
use crate::scheduler::parts::{placement, wake};

/// The memo: what the binding's status and annotations say of its last pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LastPass {
    /// The policy and number of clusters under which the last result was written.
    pub applied: Option<(Arc<Policy>, Option<u32>)>,
    /// The ordered affinity in force.
    pub affinity: Option<Name>,
    /// The rebalances that a successful pass has served.
    pub rebalances: u32,
    pub succeeded: bool,
}

impl LastPass {
    pub(super) fn first(view: &Records, demand: &Demand) -> Self {
        let mut record = Self::default();
        if placement::is_fully_placed(view, demand) {
            let holds_all = |it: &&Affinity| {
                view.placement(demand)
                    .filter_map(|held| view.target(held.target))
                    .all(|target| it.tier(target).is_some())
            };
            record.affinity = Options::of(&demand.policy).affinities.iter().find(holds_all).map(|it| it.name.clone());
            record.written(demand, true);
        }
        record
    }

    pub(super) fn written(&mut self, demand: &Demand, succeeded: bool) {
        self.applied = Some((Arc::clone(&demand.policy), demand.clusters));
        self.succeeded = succeeded;
        if succeeded {
            self.rebalances = demand.rebalances;
        }
    }

    pub(super) fn is_fresh(&self, demand: &Demand) -> bool {
        self.rebalances != demand.rebalances
    }

    /// Whether the binding's generation is the observed one. A failed pass changes neither.
    fn is_observed(&self, view: &Records, demand: &Demand) -> bool {
        self.succeeded
            || (placement::is_fully_placed(view, demand)
                && !self.is_fresh(demand)
                && !self.is_edited(demand)
                && !view.bindings(demand.id).iter().any(Binding::is_unacknowledged))
    }

    fn in_force<'a>(&self, policy: &'a Policy) -> Option<&'a Affinity> {
        policy.profile_data.get::<Options>()?.affinities.iter().find(|it| Some(&it.name) == self.affinity.as_ref())
    }

    /// Of ordered affinities, only the one in force counts.
    pub(super) fn is_edited(&self, demand: &Demand) -> bool {
        let Some((applied, _)) = self.applied.as_ref().filter(|(_, clusters)| *clusters == demand.clusters) else {
            return true;
        };
        let placement_fields = |policy: &Policy| {
            let mut options = Options { priority: 0, ..Options::of(policy).clone() };
            let mut policy = Policy { profile_data: ProfileData::default(), apis: Vec::new(), ..policy.clone() };
            if let Some(in_force) = options.affinities.iter().find(|it| Some(&it.name) == self.affinity.as_ref()) {
                (options.affinities, policy.rules.alternatives) = (vec![in_force.clone()], None);
            }
            (policy, options)
        };
        applied.revision != demand.policy.revision && {
            let (then, now) = (placement_fields(applied), placement_fields(&demand.policy));
            !then.0.has_same_placement(&now.0) || then.1 != now.1
        }
    }
}

/// Whether a wake-up runs a pass even though the placement is unchanged.
pub fn is_due(view: &Records, demand: &Demand, record: &LastPass) -> bool {
    let is_leaving = |binding: &Binding| view.target(binding.target).is_some_and(|target| target.is_terminating());
    demand.policy.mode == Mode::Duplicate
        || view.placement(demand).map(|binding| binding.share(demand)).sum::<Replicas>() != demand.replicas
        || record.is_fresh(demand)
        || !estimate::is_workload(view, demand)
        || view.placement(demand).any(is_leaving)
}

/// Free capacity, API lists and a cluster's final removal wake nobody.
pub fn wake(view: &Records, event: WakeEvent<'_>, woken: &mut Vec<DemandId>) {
    match event {
        WakeEvent::Change(Change::Demand { old, new, .. }) => {
            woken.extend(wake::is_edited(old.as_deref(), new).then_some(new.id));
        }
        WakeEvent::Change(Change::Binding { old: Some(old), new, .. }) => {
            let task_ended = new.is_unscheduled() && new.is_deleting() && !old.is_deleting();
            let changed = old.replicas != new.replicas || wake::was_unscheduled(Some(old), new);
            woken.extend((changed || task_ended).then_some(new.demand));
        }
        WakeEvent::Change(Change::Target { old, new, .. }) => {
            // A cluster that joins gets the not-ready taint and loses it again, which is a change of its spec.
            let differs = |old: &Arc<Target>| {
                !old.has_same_spec(new) || (&old.health_taints, old.deleted_at) != (&new.health_taints, new.deleted_at)
            };
            if old.as_ref().is_none_or(differs) {
                let is_affected =
                    |demand: &&Arc<Demand>| old.iter().chain([new]).any(|target| is_watched(view, demand, target));
                woken.extend(view.workloads().filter(is_affected).map(|demand| demand.id));
                // A drain stands for an edit of every policy that uses the cluster.
                woken.extend(view.demands_on(new.id).filter(|_| new.spec.draining));
            }
        }
        _ => {}
    }
}

fn is_watched(view: &Records, demand: &Demand, target: &Target) -> bool {
    let policy = &demand.policy;
    let listed = policy.lists(target.id) && policy.selects(target);
    if Options::of(&demand.policy).affinities.is_empty() {
        return policy.applies_to(target) && listed;
    }
    let in_force =
        demand.memo.get::<LastPass>().filter(|it| it.is_observed(view, demand)).and_then(|it| it.in_force(policy));
    policy.applies_to(target) && in_force.is_none_or(|affinity| listed && affinity.tier(target) == Some(0))
}
