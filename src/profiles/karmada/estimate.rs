//! Karmada's general estimator: how many more replicas a cluster's last summary has room for.

use super::grades;
use super::options::{ClusterOptions, Grade};
use crate::fleet::{Amount, Demand, Records, Replicas, ResourceId, ResourceRequests, Target};

/// Upstream's largest count, which also stands for no limit.
pub const UNLIMITED: Replicas = i32::MAX as Replicas;
const PODS_ON_A_NODE: Replicas = 110;

fn has_requirements(request: &ResourceRequests) -> bool {
    request.iter().any(|(resource, _)| resource != ResourceId::PODS)
}

/// Anything else is propagated as a ConfigMap would be.
pub(super) fn is_workload(view: &Records, demand: &Demand) -> bool {
    demand.replicas > 0 || has_requirements(&view.scheduler_request(demand.id))
}

pub fn estimate(view: &Records, target: &Target, request: &ResourceRequests) -> Replicas {
    let report = &target.report;
    let fit = |resource: ResourceId, each: Amount| match report.capacity.get(resource) {
        Amount::UNLIMITED => UNLIMITED,
        limit => {
            let free = i128::from(limit.as_millis()) - report.used.millis(resource) - report.pending.millis(resource);
            free.max(0) as i64 / each.as_millis()
        }
    };
    let needs = || request.iter().filter(|(resource, each)| *resource != ResourceId::PODS && *each > Amount::ZERO);
    let on_nodes = |(grade, nodes): (&Grade, i64)| {
        let fits = needs()
            .map(|(resource, each)| grade.floor.get(resource).unwrap_or_default().as_millis() / each.as_millis());
        nodes * fits.fold(PODS_ON_A_NODE, Replicas::min)
    };
    let by_resources = match target.spec.profile_data.get::<ClusterOptions>() {
        Some(options) if !options.grades.is_empty() && has_requirements(request) => {
            let counts = grades::count(options, &view.catalog().targets[target.id].initial_load, report);
            options.grades.iter().zip(counts).map(on_nodes).sum()
        }
        _ => needs().map(|(resource, each)| fit(resource, each)).fold(UNLIMITED, Replicas::min),
    };
    by_resources.min(fit(ResourceId::PODS, Amount::ONE)).min(UNLIMITED)
}
