//! What a scenario does to clusters and shards.

use crate::fleet::{Actor, Finalizer, Finalizers, Health, Heartbeat, Origin, Subject, Target, TargetId, Verb};
use crate::scenario::{TargetAction, TargetChange, TargetSelection};
use crate::world::env::FaultId;
use crate::world::state::State;

pub fn join(record: &Target, state: &mut State<'_>) {
    let current = state.target_faults.current(record.id);
    state.members.join(record.id, current.condition.clone(), &mut state.env);
    let mut record = Target { spec: current.spec, ..record.clone() };
    (record.report.capacity, record.report.apis) =
        (current.condition.reported_capacity(), current.condition.reported_apis().clone());
    if record.is_member_cluster() {
        record.finalizers = state.plan.control_plane.cluster_finalizers;
    }
    if state.members.get(record.id).reports_ready() {
        (record.health, record.heartbeat) = (Health::Ready, Heartbeat::Beating { since: state.env.now() });
    }
    state.hub.put_target(record);
    state.publish(Actor::Driver);
}

/// In name order.
pub fn resolve(selection: &TargetSelection, state: &State<'_>) -> Vec<TargetId> {
    let records = state.hub.records();
    let mut ids = selection.declared.clone();
    if !selection.patterns.is_empty() {
        let named = |id: &TargetId| selection.patterns.iter().any(|glob| glob.matches(records.target_name(*id)));
        ids.extend(
            records.target_ids().iter().copied().filter(|id| records.origin(*id) == Origin::OnDemand).filter(named),
        );
    }
    for request in selection.clusters_of.iter().filter_map(|id| records.demand(*id)) {
        ids.extend(records.placement(request).map(|binding| binding.target));
    }
    if !selection.selector.0.is_empty() {
        ids.retain(|id| selection.selector.matches(&state.target_faults.current(*id).spec.labels));
    }
    ids.sort_unstable_by_key(|id| records.rank(*id));
    ids.dedup();
    ids
}

/// Returns whether the target was there to act on.
pub fn act(verb: Verb, id: TargetId, action: &TargetAction, fault: Option<FaultId>, state: &mut State<'_>) -> bool {
    let has_record = state.hub.records().target(id).is_some();
    let can_change = state.members.get(id).exists() || state.is_yet_to_join(id);
    if !(has_record || (can_change && matches!(action, TargetAction::Change(_)))) {
        return false;
    }
    state.env.note_action(verb, Some(Subject::Target(id)));
    match action {
        TargetAction::Change(change) => state.target_faults.add(id, fault, change, state.env.since()),
        TargetAction::Upgrade => state.target_faults.add(id, fault, &TargetChange::Drain, state.env.since()),
        TargetAction::Terminate => state.target_faults.add_finalizer(id, fault),
        TargetAction::Leave => {
            // A machine that was made on demand goes with its record.
            if state.hub.records().origin(id) == Origin::Declared {
                state.target_faults.add(id, None, &TargetChange::Leave, state.env.since());
            }
            state.target_faults.add_finalizer(id, fault);
        }
        TargetAction::Lose => {
            state.hub.lose(Subject::Target(id));
            state.publish(Actor::Driver);
        }
    }
    apply_faults(id, state);
    true
}

/// Brings the member and its record in line with the faults in force.
pub fn apply_faults(id: TargetId, state: &mut State<'_>) {
    if state.is_yet_to_join(id) {
        return;
    }
    let current = state.target_faults.current(id);
    state.members.set_condition(id, current.condition, &mut state.env);

    let Some(record) = state.hub.records().target(id) else { return };
    let begins_to_leave = current.spec.leaving && !record.spec.leaving;
    let mut record = Target { spec: current.spec, ..Target::clone(record) };
    if begins_to_leave {
        record.finalizers = state.plan.control_plane.leave_finalizers.iter().fold(record.finalizers, Finalizers::with);
    }
    if state.target_faults.has_finalizer(id) {
        record.deleted_at = record.deleted_at.or(Some(state.env.since()));
        record.finalizers = record.finalizers.with(Finalizer::Foreign);
    } else {
        record.finalizers = record.finalizers.without(Finalizer::Foreign);
    }
    state.hub.put_target(record);
    state.publish(Actor::Driver);
}
