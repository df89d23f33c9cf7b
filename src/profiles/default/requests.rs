//! Requests: share a cluster that is below its tenancy limit, or else make one.

use super::candidate::{self, Candidate};
use super::filter::Filter;
use super::retire;
use crate::fleet::{
    Binding, BindingMemo, Claim, Claims, Demand, Name, Origin, Outcome, Purpose, Records, Target, TargetId, TargetSpec,
};
use crate::scheduler::parts::claims;
use crate::scheduler::parts::names::{nth_hashed_suffix, random_suffix};
use crate::scheduler::{BindTarget, Cycle, Decision, Edit};

/// Also returns whether an old cluster is being kept until its replacement runs.
pub fn decide(filter: &Filter, cycle: &mut Cycle<'_>) -> (Decision, bool) {
    let (view, demand) = (cycle.view, cycle.demand);
    let mut decision = Decision { outcome: Outcome::Placed, ..Decision::default() };
    let Some(purpose) = demand.policy.purpose.as_deref() else { return (Decision::default(), false) };
    let mut candidates: Vec<Candidate> =
        view.placement(demand).map(|it| Candidate::of_binding(filter, view, demand, it, cycle.now)).collect();

    candidates.iter_mut().filter(|it| it.is_flapping).for_each(Candidate::leave);

    let is_lost = |candidate: &&Candidate| {
        view.target(candidate.target).is_none() && view.origin(candidate.target) == Origin::OnDemand
    };
    // The machine behind a lost record runs on, so it is not given up for a cluster that is still being made.
    let can_replace = |candidate: &Candidate| {
        candidate.keep > 0 && (candidate.running > 0 || !filter.safeguards.recreate_lost_clusters)
    };
    if let Some(lost) = candidates.iter().find(is_lost).filter(|_| !candidates.iter().any(can_replace)) {
        if filter.safeguards.recreate_lost_clusters {
            decision.edits.push(rebuild(view, purpose, lost.target));
        }
        return (decision, false);
    }

    let staying = candidates.iter_mut().filter(|candidate| candidate.keep > 0);
    match staying
        .min_by_key(|candidate| (candidate.state.is_terminating_or_unhealthy(), -candidate.running, candidate.rank))
    {
        Some(candidate) => candidate.desired = 1,
        None => grant(filter, cycle, purpose, &mut decision.edits),
    }
    let replacing = retire::hold_until_replaced(demand, &mut candidates);
    let mut kept_on: Vec<TargetId> =
        candidates.iter().filter(|candidate| candidate.desired > 0).map(|candidate| candidate.target).collect();
    kept_on.extend(decision.edits.iter().find_map(|edit| match edit {
        Edit::Bind { place: BindTarget::Known(target), .. } => Some(*target),
        _ => None,
    }));
    decision.edits.extend(candidates.iter().filter_map(|candidate| candidate.edit(view, demand)));
    decision.edits.extend(release_claims(filter, view, demand, &kept_on));
    decision.again = candidate::next_failover(&candidates);
    (decision, replacing)
}

/// Removes the request's claims outside `kept_on`, and deletes the clusters that this leaves without a tenant.
pub fn release_claims(filter: &Filter, view: &Records, demand: &Demand, kept_on: &[TargetId]) -> Vec<Edit> {
    claims::release(view, demand.id, |claim| owns_claim(filter, demand, claim), |cluster| kept_on.contains(&cluster))
}

fn is_named_by_hash(filter: &Filter, demand: &Demand) -> bool {
    filter.safeguards.deterministic_names && !demand.policy.randomize_name
}

/// A restored request has a new identity. Without the safeguard, nothing leads it back to its cluster.
fn owns_claim(filter: &Filter, demand: &Demand, claim: &Claim) -> bool {
    claim.demand == demand.id && (claim.owner == demand.incarnation || filter.safeguards.deterministic_names)
}

fn make_cluster(purpose: &Purpose, name: Name, claims: Claims) -> Edit {
    Edit::MakeCluster {
        name,
        spec: TargetSpec { purposes: vec![purpose.name.clone()], ..TargetSpec::default() },
        claims,
    }
}

/// All tenants get their claims back in one write. Otherwise a new request could take a tenant's place in between.
fn rebuild(view: &Records, purpose: &Purpose, lost: TargetId) -> Edit {
    let claims = view.live_bindings_on(lost).map(|binding| Claim {
        demand: binding.demand,
        owner: binding.owner,
        is_finalizer: false,
    });
    make_cluster(purpose, view.target_name(lost).clone(), claims.collect())
}

fn grant(filter: &Filter, cycle: &mut Cycle<'_>, purpose: &Purpose, edits: &mut Vec<Edit>) {
    let (view, demand, now) = (cycle.view, cycle.demand, cycle.now);
    let mine = Claim { demand: demand.id, owner: demand.incarnation, is_finalizer: false };
    let is_mine = |claim: &Claim| owns_claim(filter, demand, claim);
    let claimed = |cluster: &Target| cluster.claims.of(demand.id).any(is_mine);
    let usable = |cluster: &Target| {
        filter.admits(&demand.policy, cluster)
            && !filter.history.is_flapping(cluster, now)
            && !cluster.report.has_stalled
            && !view.bindings_on(demand.id, cluster.id).iter().any(Binding::is_evicted)
    };
    let own = view.claimed_by(demand.id).filter(|it| claimed(it) && usable(it)).min_by_key(|it| it.claims.len());
    let best = own.or_else(|| view.clusters_with_room(purpose).find(|it| usable(it)));
    let place = if let Some(cluster) = best {
        edits.push(Edit::SetClaims {
            target: cluster.id,
            claims: cluster.claims.without(demand.id, is_mine).with(mine),
        });
        BindTarget::Known(cluster.id)
    } else {
        let name = unused_name(filter, cycle, purpose);
        edits.push(make_cluster(purpose, name.clone(), Claims::from_iter([mine])));
        BindTarget::New(name)
    };
    edits.push(Edit::Bind { place, replicas: Some(1), memo: BindingMemo::default() });
}

fn unused_name(filter: &Filter, cycle: &mut Cycle<'_>, purpose: &Purpose) -> Name {
    let view = cycle.view;
    let request = view.demand_name(cycle.demand.id);
    let mut attempt: u32 = 0;
    loop {
        let suffix = if is_named_by_hash(filter, cycle.demand) {
            nth_hashed_suffix(request, attempt)
        } else {
            random_suffix(cycle.random)
        };
        let name = format!("{}-{suffix}", purpose.name);
        let in_use = |id: TargetId| view.target(id).is_some() || view.live_bindings_on(id).next().is_some();
        if !view.target_id(&name).is_some_and(in_use) {
            return name.into();
        }
        attempt = attempt.wrapping_add(1);
    }
}
