//! What a member's reports write on the hub.

use smallvec::SmallVec;

use crate::fleet::{
    Actor, Binding, BindingId, BindingStatus, Capacity, DemandId, Health, Heartbeat, Report, Target, TargetId, Time,
};
use crate::world::copy::MemberCopy;
use crate::world::state::State;

/// Brings the hub up to date as if the member had always been as it is now.
pub fn report_initial_state(id: TargetId, state: &mut State<'_>) {
    let control_plane = &state.plan.control_plane;
    report(id, true, state, |record, reachable| {
        let tainted = !reachable && record.is_member_cluster();
        record.health_taints = control_plane.unready_taints(Time::LONG_AGO).filter(|_| tainted).collect();
        (record.heartbeat, record.health) = match reachable {
            true => (Heartbeat::Beating { since: Time::LONG_AGO }, Health::Ready),
            false => (Heartbeat::Silent { last: Time::LONG_AGO }, Health::Unready { since: Time::LONG_AGO }),
        };
    });
}

/// The copies with pending replicas for which that capacity has room.
fn stalled(id: TargetId, last: &Report, capacity: &Capacity, state: &State<'_>) -> Vec<(DemandId, Time)> {
    let member = state.members.get(id);
    if !member.condition.can_stall() {
        return Vec::new();
    }
    let request = |demand: DemandId| {
        let size = state.members.copy(demand, id).map(|copy| copy.size).unwrap_or_default();
        state.plan.catalog.request_on(demand, id, size.into())
    };
    // The hub counts the room of an unbound copy as free. If that copy cannot be deleted, replicas stall there.
    let mut used = member.used.clone();
    for demand in member.copies().filter(|it| member.condition.refuses_to_delete(*it)) {
        if state.hub.records().bindings_on(demand, id).is_empty() {
            used.add(&request(demand), -state.members.counts(demand, id).admitted());
        }
    }
    let seems_to_fit = |demand: &DemandId| capacity.room(&used, &request(*demand)) > 0;
    let since = |demand: DemandId| (demand, last.stalled_since(demand).unwrap_or(state.env.now()));
    member.waiting().filter(seems_to_fit).map(since).collect()
}

/// `set_heartbeat` is told whether the member says that it is well.
pub fn report(id: TargetId, with_copies: bool, state: &mut State<'_>, set_heartbeat: impl FnOnce(&mut Target, bool)) {
    let member = state.members.get(id);
    let Some(record) = state.hub.records().target(id).filter(|_| member.exists()) else { return };
    let (mut record, reachable) = (Target::clone(record), member.is_reachable());
    set_heartbeat(&mut record, member.reports_ready());
    if reachable {
        let (apis, capacity) = (member.condition.reported_apis(), member.condition.reported_capacity());
        let (has_same_apis, stalled) = (record.report.apis == *apis, stalled(id, &record.report, &capacity, state));
        let is_unproven = record.report.has_stalled && !member.used.has_more_of_any(&record.report.used);
        record.report = Report {
            has_stalled: is_unproven || !stalled.is_empty(),
            stalled,
            apis_since: if has_same_apis { record.report.apis_since } else { Some(state.env.since()) },
            apis: apis.clone(),
            capacity,
            used: member.used.clone(),
            pending: member.pending.clone(),
            unbound_copies: record.report.unbound_copies,
        };
        if with_copies {
            let changed = state.members.take_unreported(id);
            write_statuses(&mut record.report.unbound_copies, id, &changed, state);
        }
    }
    state.hub.put_target(record);
    state.publish(Actor::Member);
}

/// `demands` are sorted.
pub fn report_copies(id: TargetId, demands: &[DemandId], state: &mut State<'_>) {
    let Some(record) = state.hub.records().target(id).cloned() else { return };
    let mut unbound_copies = record.report.unbound_copies.clone();
    write_statuses(&mut unbound_copies, id, demands, state);
    if unbound_copies != record.report.unbound_copies {
        state.hub.put_target(Target {
            report: Report { unbound_copies, ..record.report.clone() },
            ..Target::clone(&record)
        });
    }
    state.publish(Actor::Member);
}

fn status_of(binding: &Binding, copy: Option<&MemberCopy>) -> BindingStatus {
    let Some(copy) = copy.filter(|copy| copy.binding == binding.id) else { return BindingStatus::default() };
    let counts = copy.as_assigned();
    BindingStatus {
        observed: copy.generation.max(binding.status.observed),
        applied: counts.total(),
        running: counts.running,
        ran: binding.status.ran.clamp(counts.running, counts.total()),
        pending: counts.pending,
        revision: copy.revision.number,
        is_updating: copy.is_updating(),
        size: copy.size,
    }
}

fn write_statuses(unbound: &mut Vec<(DemandId, BindingId)>, id: TargetId, demands: &[DemandId], state: &mut State<'_>) {
    unbound.retain(|(demand, _)| demands.binary_search(demand).is_err());
    for &demand in demands {
        let copy = state.members.copy(demand, id);
        let bindings = state.hub.records().bindings_on(demand, id);
        if let Some(copy) = copy.filter(|copy| bindings.iter().all(|binding| binding.id != copy.binding)) {
            unbound.push((demand, copy.binding));
        }
        let statuses = bindings.iter().map(|it| (it.id, status_of(it, copy), it.status));
        let changed: SmallVec<[(BindingId, BindingStatus); 1]> =
            statuses.filter(|(_, new, old)| new != old).map(|(binding, new, _)| (binding, new)).collect();
        changed.into_iter().for_each(|(binding, status)| state.hub.put_status(demand, id, binding, status));
    }
    // In any other order, a report of the same copies would look like a change.
    unbound.sort_unstable_by_key(|(demand, _)| *demand);
}
