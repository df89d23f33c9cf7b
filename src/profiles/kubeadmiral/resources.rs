//! Resources as KubeAdmiral's scheduler sees them. Of a pod's requests, only GPUs reach it.

use crate::fleet::{Amount, Demand, Records, ResourceId, Target};

/// CPU in millicores, and anything else in whole units.
#[derive(Clone, Copy)]
pub struct ResourceTotals {
    pub allocatable: i64,
    /// Pending pods count as using it, so it can be negative.
    pub available: i64,
}

fn units(resource: ResourceId, millis: i128) -> i64 {
    let millis = millis.max(-i128::from(Amount::MAX.as_millis())) as i64;
    if resource == ResourceId::CPU { millis } else { millis / 1000 }
}

/// An unlimited resource counts as a very large amount, all of it available.
pub fn resource_totals(target: &Target, resource: ResourceId) -> ResourceTotals {
    let report = &target.report;
    let limit = i128::from(report.capacity.get(resource).min(Amount::MAX).as_millis());
    let unlimited = report.capacity.get(resource) == Amount::UNLIMITED;
    let used = if unlimited { 0 } else { report.used.millis(resource) + report.pending.millis(resource) };
    ResourceTotals { allocatable: units(resource, limit), available: units(resource, limit - used) }
}

/// What one pod asks for, if it has an entry for GPUs at all.
pub fn gpus(view: &Records, demand: &Demand) -> Option<(ResourceId, i64)> {
    let gpu = view.catalog().resource_named("nvidia.com/gpu")?;
    Some((gpu, units(gpu, view.scheduler_request(demand.id).get(gpu)?.as_millis().into())))
}
