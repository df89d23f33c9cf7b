//! Making a cluster from a purpose's template, or adopting the one that already has its name.

use itertools::Itertools;

use super::address::{Address, ClusterOptions};
use super::grant::{Grant, claim_of};
use super::keys::{OpenMcpSettings, Suffix, Template};
use super::problems;
use crate::fleet::{Claim, Claims, Demand, Name, Problem, ProfileData, Purpose, Records, Target, TargetSpec, Tenancy};
use crate::profile::{ClusterName, Safeguards};
use crate::scheduler::parts::names::{RANDOM_SUFFIX_LENGTH, hashed_suffix, random_suffix};
use crate::scheduler::{BindTarget, Cycle, Edit};

const DELETE_WITHOUT_REQUESTS: &str = "clusters.openmcp.cloud/delete-without-requests";
const MAX_PREFIX_LENGTH: usize = 55;

pub fn goes_with_last_tenant(cluster: &Target) -> bool {
    cluster.spec.labels.get(DELETE_WITHOUT_REQUESTS).is_some_and(|value| &**value == "true")
}

/// The name that leads `request`, written `namespace/name`, back to the same cluster every time.
pub fn generated_name(prefix: &str, request: &str) -> Result<String, Problem> {
    if prefix.len() > MAX_PREFIX_LENGTH {
        Err(problems::NAME_TOO_LONG)
    } else {
        Ok(format!("{prefix}{}", hashed_suffix(request)))
    }
}

pub fn naming(purpose: &Purpose) -> ClusterName {
    let template = purpose.profile_data.get::<Template>();
    match template.and_then(|template| template.generate_name.as_ref()) {
        Some(prefix) => ClusterName::generated(prefix.to_string()),
        None if purpose.tenancy == Tenancy::Unlimited => {
            let text = template.and_then(|template| template.name.as_ref()).unwrap_or(&purpose.name).to_string();
            ClusterName { text, is_prefix: false, namespace: None }
        }
        None => ClusterName::generated(format!("{}-", purpose.name)),
    }
}

fn name(
    settings: &OpenMcpSettings,
    safeguards: &Safeguards,
    cycle: &mut Cycle<'_>,
    purpose: &Purpose,
) -> Result<Name, Problem> {
    let ClusterName { text: prefix, is_prefix, .. } = naming(purpose);
    if !is_prefix {
        return Ok(prefix.into());
    }
    let view = cycle.view;
    if safeguards.deterministic_names && !cycle.demand.policy.randomize_name {
        return generated_name(&prefix, view.demand_name(cycle.demand.id)).map(Name::from);
    }
    let suffix = match settings.suffix {
        Suffix::Random => random_suffix(cycle.random),
        Suffix::Counter => {
            let number = |name: &str| {
                name.get(name.len().checked_sub(RANDOM_SUFFIX_LENGTH)?..)?.strip_prefix('0')?.parse::<u32>().ok()
            };
            let last = view.target_ids().iter().filter_map(|id| number(view.target_name(*id))).max();
            format!("{:0RANDOM_SUFFIX_LENGTH$}", last.unwrap_or(0) + 1)
        }
    };
    Ok(format!("{prefix}{suffix}").into())
}

pub fn create(
    settings: &OpenMcpSettings,
    safeguards: &Safeguards,
    cycle: &mut Cycle<'_>,
    purpose: &Purpose,
) -> Result<Grant, Problem> {
    let (view, request, template) = (cycle.view, cycle.demand, Template::of(purpose)?);
    let namespace = template.namespace_for(view.demand_name(request.id));
    let address = Address { namespace, name: name(settings, safeguards, cycle, purpose)? };
    match address.find(view) {
        None => at(address, view, request, purpose),
        Some(_) if !safeguards.deterministic_names => Err(problems::NAME_TAKEN),
        Some(cluster) => adopt(cluster, view, request, spec(&address, purpose, template)),
    }
}

/// With only this request's claim, even if others were granted a cluster of that name.
pub fn at(address: Address, view: &Records, request: &Demand, purpose: &Purpose) -> Result<Grant, Problem> {
    let (name, spec) = (address.slot_name(view), spec(&address, purpose, Template::of(purpose)?));
    let edit = Edit::MakeCluster { name: name.clone(), spec, claims: Claims::from_iter([claim_of(request)]) };
    Ok(Grant { address, place: BindTarget::New(name), edit: Some(edit) })
}

fn spec(address: &Address, purpose: &Purpose, template: &Template) -> TargetSpec {
    let (mut labels, mut purposes) = (template.labels.clone(), template.purposes.clone());
    let deletable = labels.entry(DELETE_WITHOUT_REQUESTS.into()).or_default();
    if deletable.is_empty() {
        *deletable = "true".into();
    }
    if !purposes.contains(&purpose.name) {
        purposes.push(purpose.name.clone());
    }
    let own =
        ClusterOptions { namespace: Some(address.namespace.clone()), exclusive: purpose.tenancy == Tenancy::Exclusive };
    TargetSpec { labels, purposes, profile_data: ProfileData::new(own), ..TargetSpec::default() }
}

/// Only the first claim is examined, whatever the cluster's load, labels or purposes.
fn adopt(cluster: &Target, view: &Records, request: &Demand, made: TargetSpec) -> Result<Grant, Problem> {
    let mine = claim_of(request);
    let has_owner = |claim: &Claim| view.demand(claim.demand).is_some_and(|it| it.incarnation == claim.owner);
    if !cluster.claims.contains(&mine) && cluster.claims.oldest().is_some_and(has_owner) {
        return Err(problems::NAME_CONFLICT);
    }
    let grant = Grant::on(cluster, request)?;
    let claims = cluster.claims.in_order().skip(1).filter(|it| *it != mine).chain([mine]);
    let claims: Claims = claims.sorted_unstable_by_key(|claim| (claim.owner, claim.demand)).collect();
    let mut spec =
        TargetSpec { purposes: made.purposes, profile_data: made.profile_data, ..TargetSpec::clone(&cluster.spec) };
    spec.labels.extend(made.labels);
    Ok(Grant { edit: Some(Edit::UpdateCluster { target: cluster.id, spec, claims }), ..grant })
}
