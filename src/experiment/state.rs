//! What runs where, as expectations and reports count it.

use std::collections::BTreeMap;

use crate::fleet::{DemandId, DemandKind, Name, Replicas, RevisionNumber};
use crate::results::EndState;
use crate::world::Truth;

/// By target, without zeros.
pub fn running(truth: Truth<'_>, demands: &[DemandId]) -> BTreeMap<Name, Replicas> {
    let mut running: BTreeMap<Name, Replicas> = BTreeMap::new();
    for id in demands {
        // A request is on a cluster only while it is granted that cluster.
        let is_request = truth.hub.demand_kind(*id) == DemandKind::Request;
        for copy in truth.members.copies(*id).iter().filter(|copy| copy.counts.running > 0) {
            if !is_request || truth.hub.demand(*id).is_some_and(|request| request.incarnation == copy.owner) {
                *running.entry(truth.hub.target_name(copy.target).clone()).or_default() += copy.counts.running;
            }
        }
    }
    running
}

/// How many of the workload's copies in the fleet wholly run its newest revision.
pub fn updated(truth: Truth<'_>, id: DemandId) -> usize {
    let Some(demand) = truth.hub.demand(id) else { return 0 };
    let own = truth.members.copies(id).iter().filter(|copy| copy.owner == demand.incarnation);
    own.filter(|it| it.has_only(demand.revision) && it.counts.running >= it.counts.total().max(1)).count()
}

fn revisions(truth: Truth<'_>, id: DemandId) -> BTreeMap<Name, RevisionNumber> {
    let copies = truth.members.copies(id).iter().filter(|copy| copy.counts.total() > 0);
    copies.map(|copy| (truth.hub.target_name(copy.target).clone(), copy.revision.number)).collect()
}

pub fn end_state(truth: Truth<'_>) -> EndState {
    let demands = truth.hub.catalog().demands.iter().map(|(id, entry)| (entry.name.clone(), running(truth, &[id])));
    let workloads = truth.hub.catalog().demands.iter().filter(|(_, entry)| entry.kind == DemandKind::Workload);
    let revisions = workloads.map(|(id, entry)| (entry.name.clone(), revisions(truth, id)));
    EndState {
        revisions: revisions.filter(|(_, copies)| !copies.is_empty()).collect(),
        running: demands.filter(|(_, running)| !running.is_empty()).collect(),
        bindings: truth.hub.binding_count(),
        clusters: truth.hub.clusters().map(|cluster| cluster.name.clone()).collect(),
    }
}
