//! Indexes agree with their tables.

use super::violation::{Checked, require};
use crate::fleet::{DemandId, Records};
use crate::world::state::State;

pub fn check(state: &State<'_>) -> Checked {
    of_members(state)?;
    let hub = state.hub.records();
    of_records(hub, "the hub")?;
    let mut bindings = hub.catalog().demands.iter().flat_map(|(demand, _)| hub.bindings(demand).iter());
    require!(bindings.all(|it| !hub.target_name(it.target).is_empty()), "the hub has a binding on no known target");
    state.processes.iter().try_for_each(|process| {
        let cache = process.runtime.as_ref().and_then(|runtime| runtime.cache());
        cache.map_or(Ok(()), |cache| of_records(cache, process.name.as_str()))
    })
}

fn of_members(state: &State<'_>) -> Checked {
    let (hub, members) = (state.hub.records(), &state.members);
    let mut by_demand: Vec<_> = (hub.catalog().demands.iter())
        .flat_map(|(demand, _)| members.copies(demand).iter().map(move |copy| (copy.target, demand)))
        .collect();
    let mut by_target: Vec<_> =
        hub.target_ids().iter().flat_map(|id| members.get(*id).copies().map(|demand| (*id, demand))).collect();
    by_demand.sort_unstable();
    by_target.sort_unstable();
    require!(by_demand == by_target, "the members' index of copies differs from the copies");
    for &target in hub.target_ids() {
        let member = members.get(target);
        let pending = member.copies().filter(|demand| members.counts(*demand, target).pending > 0);
        require!(member.waiting().eq(pending), "the index of pending copies on {} is wrong", hub.target_name(target));
        let copies = || member.copies().filter_map(|id| Some((id, members.copy(id, target)?)));
        let waiting = copies().filter(|(_, copy)| copy.has_waiting_update()).map(|(id, _)| id);
        let is_indexed = copies().filter(|(_, copy)| copy.is_updating()).count() == member.updates as usize
            && waiting.eq(member.waiting_updates.iter().copied());
        require!(is_indexed, "the index of updates on {} is wrong", hub.target_name(target));
    }
    Ok(())
}

fn is_release_indexed(records: &Records, id: DemandId) -> bool {
    let Some(demand) = records.demand(id) else { return !records.has_outdated(id) };
    let has_outdated = records.placement(demand).any(|it| it.revision.number < demand.revision.number);
    let mut resized = records.bindings(id).iter().filter(|it| it.is_live() && it.revision.size != demand.revision.size);
    has_outdated == records.has_outdated(id)
        && resized.all(|it| records.being_released_on(it.target).any(|it| it == id))
}

fn of_records(records: &Records, holder: &str) -> Checked {
    let (mut by_demand, mut by_target) = (Vec::new(), Vec::new());
    for (demand, entry) in records.catalog().demands.iter() {
        let bindings = records.bindings(demand);
        let is_sorted = bindings.iter().is_sorted_by(|one, other| (one.target, one.id) < (other.target, other.id));
        require!(is_sorted, "{holder} has the bindings of {} out of order", entry.name);
        let has_unscheduled = bindings.iter().any(|it| it.is_unscheduled() && !it.is_deleting());
        require!(has_unscheduled == records.has_unscheduled(demand), "{holder} miscounts its unscheduled bindings");
        require!(is_release_indexed(records, demand), "{holder} has lost track of the release of {}", entry.name);
        by_demand.extend(bindings.iter().map(|binding| (binding.target, demand)));
    }
    require!(by_demand.len() == records.binding_count(), "{holder} miscounts its bindings");
    require!(records.is_tenancy_indexed(), "the index of tenants in {holder} is wrong");
    for &target in records.target_ids() {
        let name = records.target_name(target);
        let is_found = records.target_id(name) == Some(target);
        require!(is_found, "the index of names in {holder} is wrong for {name}");
        by_target.extend(records.demands_on(target).map(|demand| (target, demand)));
    }
    let is_ranked = records.target_ids().is_sorted_by(|one, other| records.rank(*one) < records.rank(*other));
    require!(is_ranked, "the index of names in {holder} has its ranks out of order");
    by_demand.sort_unstable();
    by_demand.dedup();
    by_target.sort_unstable();
    // A binding can reach a cache before the record of its cluster, which then has no name there yet.
    by_demand.retain(|(target, _)| !records.target_name(*target).is_empty());
    require!(by_demand == by_target, "the index of bindings by target in {holder} differs from the bindings");
    Ok(())
}
