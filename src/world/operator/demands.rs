//! What a scenario does to workloads, workspaces and requests.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::fleet::{
    Actor, Basis, Binding, BindingState, Claim, Demand, DemandId, Finalizer, Finalizers, IdMap, Incarnation, Policy,
    PolicyId, Replicas, Subject, Target, TargetId, Verb,
};
use crate::scenario::{DemandAction, Plan, PlannedDemand, PolicyEdit, TargetSelection};
use crate::scheduler::Profile;
use crate::scheduler::rules::Retire;
use crate::world::World;
use crate::world::luck::Purpose;

/// A demand as its owner would apply it. It outlives the record, so `create` brings back the latest version.
#[derive(Clone, Default)]
struct Manifest {
    replicas: Replicas,
    clusters: Option<u32>,
    policy: Option<Arc<Policy>>,
    incarnation: Incarnation,
    /// It was created again while the old record was still deleting.
    awaited: bool,
    random_evictions: u32,
}

/// Tells one change of policy from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum EditId {
    Written(u32),
    /// A generator, and which of its events it is if they differ.
    Generated(u32, Option<u32>),
}

pub struct Manifests {
    by_demand: IdMap<DemandId, Manifest>,
    /// What each event made of each policy, so that demands that shared one still do.
    edited: FxHashMap<(EditId, PolicyId), Arc<Policy>>,
    spare_policy: PolicyId,
}

impl Manifests {
    pub fn new(plan: &Plan) -> Self {
        let mut by_demand: IdMap<DemandId, Manifest> = IdMap::default();
        for PlannedDemand { record: Demand { id, replicas, clusters, policy, .. }, .. } in &plan.demands {
            let policy = Some(Arc::clone(policy));
            by_demand[*id] = Manifest { replicas: *replicas, clusters: *clusters, policy, ..Manifest::default() };
        }
        Self { by_demand, edited: FxHashMap::default(), spare_policy: plan.spare_policy }
    }

    fn edit_policy(&mut self, id: DemandId, edit: &PolicyEdit, event: EditId, profile: &Profile) {
        let Some(policy) = &mut self.by_demand[id].policy else { return };
        *policy = Arc::clone(self.edited.entry((event, policy.id)).or_insert_with(|| {
            match profile.complete(edit.applied_to(policy)) {
                edited if edited == **policy => Arc::clone(policy),
                edited => {
                    self.spare_policy = self.spare_policy.next();
                    let revision = if edited.places_as(policy) { policy.revision } else { self.spare_policy };
                    Arc::new(Policy { id: self.spare_policy, revision, ..edited })
                }
            }
        }));
    }

    fn onto(&self, record: &Demand) -> Demand {
        let Manifest { replicas, clusters, policy, .. } = self.by_demand[record.id].clone();
        Demand { replicas, clusters, policy: policy.unwrap_or_else(|| Arc::clone(&record.policy)), ..record.clone() }
    }
}

impl World<'_> {
    pub(super) fn arrive(&mut self, planned: &PlannedDemand) {
        let demand = planned.record.id;
        self.create(demand);
        let mut finalizers = Finalizers::NONE.with(Finalizer::Sync);
        if self.rules.bindings.finalizer {
            finalizers = finalizers.with(Finalizer::Scheduler);
        }
        let owner = self.operator.manifests.by_demand[demand].incarnation;
        let policy = &planned.record.policy;
        let (counted, rolling) =
            (self.plan.profile.stores_counts(policy), self.rules.of(policy.kind).retire == Retire::Rolling);
        let (state, basis) = (BindingState::Bound, Basis { policy: policy.revision, score: None });
        let template = Binding { demand, owner, state, basis, finalizers, ..Binding::default() };
        for (target, replicas) in planned.placed.iter() {
            let (count, rolled_out) = (counted.then_some(replicas), rolling.then_some(replicas));
            let binding = self.hub.create_binding(Binding { target, replicas: count, rolled_out, ..template });
            if self.members.get(target).exists() {
                self.members.place(&binding, replicas, &mut self.env);
            }
            if let Some(host) = self.hub.records().target(target).filter(|_| policy.purpose.is_some()) {
                let mut host = Target::clone(host);
                host.claims.push(Claim { demand, owner, is_finalizer: self.rules.claims_hold });
                self.hub.put_target(host);
            }
        }
        self.publish(Actor::Driver);
    }

    /// Returns whether it was missing or on its way out.
    fn create(&mut self, id: DemandId) -> bool {
        let manifests = &mut self.operator.manifests;
        let manifest = &mut manifests.by_demand[id];
        if let Some(record) = self.hub.records().demand(id) {
            manifest.awaited = record.is_deleting();
            return manifest.awaited;
        }
        (manifest.awaited, manifest.incarnation) = (false, manifest.incarnation.next());
        let (incarnation, finalizers) = (manifest.incarnation, Finalizers::NONE.with(Finalizer::Scheduler));
        let Some(planned) = self.plan.demands.get(usize::from(id)) else { return false };
        self.hub.put_demand(Demand { incarnation, finalizers, ..manifests.onto(&planned.record) });
        self.publish(Actor::Driver);
        true
    }

    pub(in crate::world) fn create_if_awaited(&mut self, id: DemandId) {
        if self.operator.manifests.by_demand[id].awaited {
            self.create(id);
        }
    }

    /// Returns whether the demand was there to act on.
    pub(super) fn act_on_demand(&mut self, verb: Verb, id: DemandId, act: &DemandAction, event: EditId) -> bool {
        let manifests = &mut self.operator.manifests;
        let awaited = manifests.by_demand[id].awaited;
        match act {
            DemandAction::Edit { replicas, clusters, policy } => {
                let manifest = &mut manifests.by_demand[id];
                manifest.replicas = replicas.unwrap_or(manifest.replicas);
                manifest.clusters = clusters.unwrap_or(manifest.clusters);
                policy.iter().for_each(|edit| manifests.edit_policy(id, edit, event, &self.plan.profile));
            }
            DemandAction::Delete => manifests.by_demand[id].awaited = false,
            DemandAction::Create => {
                self.note(verb, Some(Subject::Demand(id)));
                return self.create(id);
            }
            DemandAction::Evict(_) | DemandAction::Touch | DemandAction::Rebalance | DemandAction::Restore => {}
        }
        let Some(record) = self.hub.records().active_demand(id).cloned() else { return awaited };
        let new = match act {
            DemandAction::Edit { .. } => match self.operator.manifests.onto(&record) {
                same if same == *record => same,
                edited => Demand { generation: record.generation.next(), ..edited },
            },
            DemandAction::Evict(targets) => match self.evictees(&record, targets.as_ref()) {
                none if none.is_empty() => return false,
                more => Demand { evictions: [&record.evictions[..], &more].concat(), ..Demand::clone(&record) },
            },
            DemandAction::Delete => Demand { deleted_at: Some(self.env.now()), ..Demand::clone(&record) },
            DemandAction::Touch => Demand { touches: record.touches.wrapping_add(1), ..Demand::clone(&record) },
            DemandAction::Rebalance => {
                let (touches, rebalances) = (record.touches.wrapping_add(1), record.rebalances.wrapping_add(1));
                Demand { touches, rebalances, ..Demand::clone(&record) }
            }
            DemandAction::Restore | DemandAction::Create => {
                self.note(verb, Some(Subject::Demand(id)));
                self.hub.lose(Subject::Demand(id));
                self.publish(Actor::Driver);
                return self.create(id);
            }
        };
        self.note(verb, Some(Subject::Demand(id)));
        self.hub.put_demand(new);
        self.publish(Actor::Driver);
        true
    }

    fn evictees(&mut self, demand: &Demand, targets: Option<&TargetSelection>) -> Vec<TargetId> {
        let records = self.hub.records();
        let mut homes: Vec<TargetId> = records.placement(demand).map(|binding| binding.target).collect();
        if let Some(targets) = targets {
            return self.resolve(targets).into_iter().filter(|target| homes.contains(target)).collect();
        }
        homes.sort_unstable_by_key(|target| records.rank(*target));
        let occurrence = &mut self.operator.manifests.by_demand[demand.id].random_evictions;
        *occurrence += 1;
        let address = self.env.luck.of(Subject::Demand(demand.id), *occurrence);
        self.env.luck.open(Purpose::Eviction, address).pick(&homes).into_iter().copied().collect()
    }
}
