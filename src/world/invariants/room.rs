//! Room is conserved: each running total of resources equals the sum of what takes them.

use super::violation::{Checked, require};
use crate::fleet::{Load, Records, Replicas};
use crate::world::state::State;

pub fn check(state: &State<'_>) -> Checked {
    of_members(state)?;
    of_records(state.hub.records(), "the hub")?;
    for process in &state.processes {
        // A job that is under way may have reserved room.
        let idle = process.runtime.as_ref().filter(|runtime| runtime.running_keys().next().is_none());
        idle.and_then(|runtime| runtime.cache()).map_or(Ok(()), |cache| of_records(cache, process.name.as_str()))?;
    }
    Ok(())
}

fn of_members(state: &State<'_>) -> Checked {
    let hub = state.hub.records();
    for &target in hub.target_ids() {
        let (member, name) = (state.members.get(target), hub.target_name(target));
        let foreign = member.exists().then(|| hub.catalog().targets[target].foreign.clone());
        let (mut used, mut pending): (Load, Load) = (foreign.unwrap_or_default(), Load::default());
        for demand in member.copies() {
            let counts = state.members.counts(demand, target);
            used.add(hub.request(demand), counts.admitted());
            pending.add(hub.request(demand), counts.pending);
            let overfull = member.condition.capacity.exceeded(&member.used, hub.request(demand)).is_some();
            require!(!overfull || counts.admitted() == 0, "{name} runs more than it has room for");
        }
        require!(member.used == used, "room in use on {name} is {:?}, but its replicas take {used:?}", member.used);
        require!(member.pending == pending, "room awaited on {name} is {:?}, not {pending:?}", member.pending);
    }
    Ok(())
}

fn of_records(records: &Records, holder: &str) -> Checked {
    for &target in records.target_ids() {
        let (mut load, mut replicas): (Load, Replicas) = (records.catalog().targets[target].foreign.clone(), 0);
        for binding in records.demands_on(target).flat_map(|demand| records.bindings_on(demand, target)) {
            load.add(records.request(binding.demand), binding.room_held());
            replicas += binding.room_held();
        }
        let name = records.target_name(target);
        require!(
            (records.assigned(target), records.assigned_replicas(target)) == (&load, replicas),
            "{holder} holds other room on {name} than its bindings take"
        );
        let left = records.target(target).map(|record| record.report.capacity.left(&load));
        require!(left.is_none_or(|left| left == *records.free(target)), "{holder} miscounts the free room on {name}");
    }
    Ok(())
}
