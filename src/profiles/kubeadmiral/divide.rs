//! Gathers each selected cluster's inputs, and hands them to one of the two strategies.

use super::auto_migration::MigrationInfo;
use super::filter::Filter;
use super::keys::Version;
use super::options::Options;
use super::planner::{self, ClusterInput, PlannerOptions};
use super::{binpack, weights};
use crate::fleet::{Effect, Problem, Replicas, Target};
use crate::profile::Terminating;
use crate::scheduler::Cycle;
use crate::scheduler::parts::placement::{Placement, binding_on};

/// For Binpack, `selected` is in rank order.
pub fn divide(
    cycle: &mut Cycle<'_>,
    filter: &Filter,
    options: &Options,
    selected: &[&Target],
) -> Result<Placement, Problem> {
    let (view, demand, policy) = (cycle.view, cycle.demand, &cycle.demand.policy);
    if demand.replicas == 0 || selected.is_empty() {
        return Ok(Placement::new());
    }
    let weights: Vec<i64> = if options.binpack || !policy.weights.is_empty() {
        selected.iter().map(|target| policy.weights.get(target.id).unwrap_or(0)).collect()
    } else {
        let weights = weights::dynamic(view, demand, filter.version, selected)?;
        selected.iter().zip(&weights).for_each(|(target, weight)| cycle.notes.figure(target.id, "weight", *weight));
        weights
    };
    let key = view.demand_name(demand.id);
    let stuck = MigrationInfo::of(demand).filter(|_| options.migrate_after.is_some());
    let is_bound = view.binding_count_of(demand.id) > 0;
    let cluster = |(target, weight): (&&Target, i64)| {
        let stored = is_bound.then(|| binding_on(view, demand, target.id)).flatten().map(|binding| binding.replicas);
        let current = stored.map_or(0, |count| count.unwrap_or(demand.replicas));
        let tainted = filter.version == Version::Head
            && filter.implied_taints.untolerated(policy, target, Effect::NoSchedule) > 0;
        let capped = filter.terminating == Terminating::Cap && target.is_terminating();
        let caps =
            [policy.max.get(target.id), tainted.then_some(current), capped.then(|| stored.flatten().unwrap_or(0))];
        ClusterInput {
            hash: planner::hash(&target.name, key),
            weight,
            min: policy.min.get(target.id).unwrap_or(0),
            max: caps.into_iter().flatten().min(),
            max_is_shared: false,
            current,
            estimated: stuck.and_then(|stuck| stuck.capacity.get(target.id)),
            limited: options.limits.get(target.id),
        }
    };
    let inputs: Vec<ClusterInput> = selected.iter().zip(weights).map(cluster).collect();
    let planner_options =
        PlannerOptions { avoid_disruption: options.avoid_disruption, keep_unschedulable: options.keep_unschedulable };
    let split = if !options.binpack {
        planner::spread(demand.replicas, &inputs, planner_options)
    } else if stuck.is_some_and(|stuck| binpack::waits(view, demand, stuck, selected, &inputs)) {
        let unchanged = view.placement(demand).map(|it| (it.target, Some(it.replicas.unwrap_or(demand.replicas))));
        return Ok(unchanged.filter(|(_, count)| *count != Some(0)).collect());
    } else {
        let admitted = selected.iter().map(|target| stuck.and_then(|stuck| stuck.admitted.get(target.id)).unwrap_or(0));
        binpack::pack(demand.replicas, &inputs, &admitted.collect::<Vec<Replicas>>(), planner_options)
    };
    let counts = selected
        .iter()
        .zip(split.plan.iter().zip(&split.overflow))
        .map(|(target, (plan, over))| (target.id, plan + over));
    let mut placement = Placement::with_capacity(selected.len());
    placement.extend(counts.filter(|(_, count)| *count != 0).map(|(target, count)| (target, Some(count))));
    Ok(placement)
}
