//! The workloads of one placement. Upstream has one binding on a cluster for them all.
//!
//! Here each has its own. The first by name leads: it is scheduled, paced and evicted, and the others follow it.

use crate::fleet::{Binding, Demand, DemandId, Records};

/// All that are in the demand's placement, if it is not alone there.
pub fn members(view: &Records, id: DemandId) -> impl Iterator<Item = &Demand> {
    let ids = view.catalog().demands[id].group.iter().flat_map(|all| all.iter());
    ids.filter_map(|id| view.active_demand(*id)).map(|it| &**it)
}

/// The one that the demand follows.
pub fn leader(view: &Records, id: DemandId) -> Option<&Demand> {
    members(view, id).next().filter(|first| first.id != id)
}

/// This binding, then each other workload's binding on the same cluster, or `None` if that workload has none there.
pub fn parts<'a>(
    view: &'a Records,
    demand: &'a Demand,
    binding: &'a Binding,
) -> impl Iterator<Item = Option<(&'a Demand, &'a Binding)>> {
    let others = members(view, demand.id).filter(|other| other.id != demand.id).map(|other| {
        let is_alike = |it: &&Binding| it.owner == other.incarnation && it.is_deleting() == binding.is_deleting();
        Some((other, view.bindings_on(other.id, binding.target).iter().find(is_alike)?))
    });
    std::iter::once(Some((demand, binding))).chain(others)
}

fn is_whole(demand: &Demand, binding: &Binding) -> bool {
    binding.status.applied == binding.share(demand)
        && binding.status.running >= binding.status.applied
        && binding.shows_its_revision()
}

/// Whether a fresh status shows everything running there. The member may have fallen silent since.
pub fn is_available(view: &Records, demand: &Demand, binding: &Binding) -> bool {
    parts(view, demand, binding)
        .all(|part| part.is_some_and(|(demand, it)| it.has_fresh_status() && is_whole(demand, it)))
}

/// Whether a fresh status shows something that does not run there, if only because it is not applied yet.
pub fn has_failed(view: &Records, demand: &Demand, binding: &Binding) -> bool {
    parts(view, demand, binding).flatten().any(|(demand, it)| it.has_fresh_status() && !is_whole(demand, it))
}
