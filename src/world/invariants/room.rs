//! Room is conserved: each running total of resources equals the sum of what takes them.

use super::violation::{Checked, require};
use crate::fleet::{DemandId, Load, RecordKind, Records, Replicas, Reserved, Subject};
use crate::world::state::State;

pub fn check(state: &State<'_>) -> Checked {
    of_members(state)?;
    of_records(state.hub.records(), &[], "the hub")?;
    state.processes.iter().try_for_each(|process| {
        let cached = process.runtime.as_ref().and_then(|runtime| Some((runtime.cache()?, runtime)));
        let Some((cache, runtime)) = cached else { return Ok(()) };
        let (mut reserved, name) = (runtime.assumed(), process.name.as_str());
        let has_job = |demand: DemandId| {
            runtime.has_work_for(Subject::Demand(demand)) || runtime.awaits_watch_events(RecordKind::Binding)
        };
        require!(reserved.iter().all(|it| has_job(it.demand)), "{name} holds room for a job that has ended");
        reserved.sort_unstable_by_key(|it| it.target);
        of_records(cache, &reserved, name)
    })
}

fn of_members(state: &State<'_>) -> Checked {
    let hub = state.hub.records();
    for &target in hub.target_ids() {
        let (member, name) = (state.members.get(target), hub.target_name(target));
        let entry = Some(&hub.catalog().targets[target]).filter(|_| member.exists());
        let (mut used, mut pending): (Load, Load) =
            entry.map(|it| (it.foreign.clone(), it.foreign_pending.clone())).unwrap_or_default();
        used.add(&member.stranded, -1);
        pending.add(&member.stranded, 1);
        for demand in member.copies() {
            let counts = state.members.counts(demand, target);
            let size = state.members.copy(demand, target).map(|copy| copy.size).unwrap_or_default();
            let request = hub.catalog().request_on(demand, target, size.into());
            used.add(&request, counts.admitted());
            pending.add(&request, counts.pending);
            let overfull = member.condition.capacity.exceeded(&member.used, &request).is_some();
            require!(!overfull || counts.admitted() == 0, "{name} runs more than it has room for");
        }
        require!(member.used == used, "room in use on {name} is {:?}, but its replicas take {used:?}", member.used);
        require!(member.pending == pending, "room awaited on {name} is {:?}, not {pending:?}", member.pending);
    }
    Ok(())
}

/// `reserved` is sorted by target.
fn of_records(records: &Records, reserved: &[Reserved], holder: &str) -> Checked {
    for &target in records.target_ids() {
        let (mut load, mut replicas): (Load, Replicas) = (records.catalog().targets[target].foreign.clone(), 0);
        let bindings = records.demands_on(target).flat_map(|demand| records.bindings_on(demand, target));
        let reserved =
            reserved[reserved.partition_point(|it| it.target < target)..].iter().take_while(|it| it.target == target);
        for room in bindings.map(Reserved::by).chain(reserved.copied()) {
            load.add(&records.catalog().request(room.demand, room.sizes), room.replicas);
            replicas += room.replicas;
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
