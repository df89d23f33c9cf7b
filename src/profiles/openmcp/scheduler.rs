//! openMCP: a request finds its own claim, or shares a cluster that is below its tenancy limit, or has one created.
//!
//! It watches requests and never clusters, does not look at health, and never moves a granted request.

use super::address::Address;
use super::create;
use super::grant::{Grant, claim_of};
use super::keys::{OpenMcpSettings, Scope, Strategy, Template};
use crate::fleet::{
    Binding, BindingMemo, Change, Demand, DemandId, Outcome, Problem, ProfileData, Purpose, Records, Rejection, Target,
    TargetId, Tenancy, Time,
};
use crate::profile::Safeguards;
use crate::scheduler::parts::filter::{candidates, reject_if};
use crate::scheduler::parts::wake;
use crate::scheduler::{BindTarget, Cycle, Decision, Edit, Recheck, Scheduler, WakeEvent};

#[derive(Clone)]
pub struct OpenMcpScheduler {
    settings: OpenMcpSettings,
    safeguards: Safeguards,
}

/// Without those that only an earlier request of that name has claimed.
fn claimed_clusters<'a>(view: &'a Records, request: &Demand) -> impl Iterator<Item = &'a Target> + use<'a> {
    let mine = claim_of(request);
    view.claimed_by(request.id).map(|it| &**it).filter(move |it| it.claims.contains(&mine))
}

impl OpenMcpScheduler {
    pub fn new(settings: OpenMcpSettings, safeguards: Safeguards) -> Self {
        Self { settings, safeguards }
    }

    fn schedule(&self, cycle: &mut Cycle<'_>, purpose: &Purpose) -> Result<Grant, Problem> {
        let (request, template) = (cycle.demand, Template::of(purpose)?);
        let namespace = template.namespace_for(cycle.view.demand_name(request.id));
        let own: Vec<TargetId> = claimed_clusters(cycle.view, request).map(|it| it.id).collect();
        let is_mine = |cluster: &Target| own.contains(&cluster.id);
        let rejection = |cluster: &Target| {
            let labels = &cluster.spec.labels;
            let in_scope = self.settings.scope == Scope::Cluster || Address::of(cluster).namespace == namespace;
            let full = purpose.tenancy == Tenancy::Exclusive || cluster.claims.len() >= purpose.tenancy.max_tenants();
            let closed = reject_if(cluster.is_terminating(), Rejection::Terminating)
                .or(reject_if(self.safeguards.skip_cordoned && cluster.spec.cordoned, Rejection::Cordoned))
                .or(reject_if(full, Rejection::Full));
            reject_if(!in_scope, Rejection::NotListed)
                .or_else(|| {
                    reject_if(
                        !self.settings.selector.matches(labels) || !template.selector.matches(labels),
                        Rejection::Selector,
                    )
                })
                .or_else(|| closed.filter(|_| !is_mine(cluster)))
        };
        let view = cycle.view;
        let mut usable: Vec<&Target> = if cycle.notes.are_wanted() {
            candidates(cycle, rejection)
        } else {
            // All others are full.
            let likely = view.claimed_by(request.id).chain(view.clusters_with_room(purpose)).map(|it| &**it);
            likely.filter(|it| request.policy.applies_to(it) && rejection(it).is_none()).collect()
        };
        usable.sort_by_cached_key(|cluster| (Address::of(cluster).to_string(), view.rank(cluster.id)));
        usable.dedup_by_key(|cluster| cluster.id);
        let chosen = usable.iter().find(|cluster| is_mine(cluster)).or_else(|| match self.settings.strategy {
            Strategy::Simple => usable.first(),
            Strategy::Balanced => usable.iter().min_by_key(|cluster| cluster.claims.len()),
            Strategy::Random => cycle.random.pick(&usable),
        });
        chosen.map_or_else(
            || create::create(&self.settings, &self.safeguards, cycle, purpose),
            |cluster| Grant::on(cluster, request),
        )
    }

    /// Puts the claim back, or the whole cluster, with no check of load, purpose or selector.
    fn restore(
        &self,
        view: &Records,
        request: &Demand,
        purpose: &Purpose,
        binding: &Binding,
    ) -> Result<Grant, Problem> {
        let address = Address::granted(view, request, binding);
        match address.find(view) {
            Some(cluster) => Grant::on(cluster, request),
            None => create::at(address, view, request, purpose),
        }
    }
}

impl Scheduler for OpenMcpScheduler {
    fn wake(&mut self, _view: &Records, event: WakeEvent<'_>, _now: Time, woken: &mut Vec<DemandId>) {
        if let WakeEvent::Change(Change::Demand { old, new, .. }) = event {
            woken.extend(wake::is_edited(old.as_deref(), new).then_some(new.id));
        }
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        let (view, request) = (cycle.view, cycle.demand);
        let Some(purpose) = request.policy.purpose.as_deref() else { return Decision::default() };
        let binding = view.placement(request).next();
        let grant = match binding {
            Some(_) if !self.safeguards.recreate_lost_clusters => return Decision::default(),
            Some(binding) => self.restore(view, request, purpose, binding),
            // Operators evict a request by deleting it and making it again.
            None => match self.release(view, request) {
                edits if edits.is_empty() || !view.bindings(request.id).iter().any(Binding::is_evicted) => {
                    self.schedule(cycle, purpose)
                }
                edits => return Decision { again: Recheck::Now, ..Decision::new(Outcome::Skipped, edits) },
            },
        };
        let Grant { address, place, edit } = match grant {
            Ok(grant) => grant,
            Err(problem) => return Decision::error(problem),
        };
        let slot = match &place {
            BindTarget::Known(target) => Some(*target),
            BindTarget::New(name) => view.target_id(name),
        };
        let mut edits: Vec<Edit> = edit.into_iter().collect();
        if binding.is_none_or(|binding| Some(binding.target) != slot) {
            edits.extend(binding.map(|&binding| Edit::Unbind { binding }));
            edits.push(Edit::Bind { place, replicas: Some(1), memo: BindingMemo::default() });
        }
        let memo = (request.memo.get() != Some(&address)).then(|| ProfileData::new(address));
        Decision { memo, ..Decision::new(Outcome::Placed, edits) }
    }

    fn release(&mut self, view: &Records, request: &Demand) -> Vec<Edit> {
        let mine = claim_of(request);
        let claimed = claimed_clusters(view, request).filter(|it| self.settings.selector.matches(&it.spec.labels));
        let vacate = |cluster: &Target| match cluster.claims.len() {
            1 if create::goes_with_last_tenant(cluster) => Edit::DeleteCluster { target: cluster.id },
            _ => Edit::SetClaims { target: cluster.id, claims: cluster.claims.without(request.id, |it| *it == mine) },
        };
        claimed.map(vacate).collect()
    }
}
