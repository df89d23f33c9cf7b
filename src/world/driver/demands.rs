//! What a scenario does to workloads, workspaces and requests.

use super::targets;
use crate::fleet::{
    Actor, Binding, BindingState, Claim, ControllerName, Demand, DemandId, Finalizer, MAX_REPLICAS, Revision, Step,
    StepKind, Subject, Target, TargetId, Verb,
};
use crate::random::Source;
use crate::runtime::Work;
use crate::scenario::{DemandAction, PlannedDemand, TargetSelection};
use crate::world::chooser::{ChoiceKind, Picks};
use crate::world::manifests::EditId;
use crate::world::state::State;

/// Creates it, with whatever is `placed` already running.
pub fn arrive(planned: &PlannedDemand, state: &mut State<'_>) {
    let (plan, demand, policy) = (state.plan, planned.record.id, &planned.record.policy);
    state.create_demand(demand);
    let owner = state.manifests.get_mut(demand).incarnation;
    let finalizers = plan.control_plane.new_binding_finalizers().with(Finalizer::Sync);
    let template = Binding { demand, owner, state: BindingState::Bound, finalizers, ..Binding::default() };
    let under_way = planned.release.as_deref();
    let fails_on = under_way.and_then(|it| it.fails_on.clone());
    state.members.failing.extend(fails_on.map(|targets| ((demand, planned.record.revision.number), targets)));
    for (target, replicas) in planned.placed.iter() {
        let is_outdated = under_way.is_some_and(|it| it.outdated.contains(&target));
        let revision = if is_outdated { Revision::default() } else { planned.record.revision };
        let binding = Binding { target, replicas: Some(replicas), revision, ..template };
        let binding = state.hub.create_binding(plan.profile.initial_binding(binding, policy, planned.placed_under));
        if state.members.get(target).exists() {
            state.members.place(&Work::from(&binding), replicas, &mut state.env);
        }
        if let Some(host) = state.hub.records().target(target).filter(|_| policy.purpose.is_some()) {
            let mut host = Target::clone(host);
            host.claims.push(Claim {
                demand,
                owner,
                is_finalizer: plan.control_plane.conventions.claims_are_finalizers,
            });
            state.hub.put_target(host);
        }
    }
    let has_history = !planned.placed.is_empty() || planned.placed_under.is_some();
    if let Some(record) = state.hub.records().demand(demand).filter(|_| has_history) {
        let record = plan.profile.initial_demand(state.hub.records(), Demand::clone(record), planned.placed_under);
        state.hub.put_demand(record);
    }
    state.publish(Actor::Driver);
}

/// Returns whether the demand was there to act on.
pub fn act(verb: Verb, id: DemandId, action: &DemandAction, event: EditId, state: &mut State<'_>) -> bool {
    let (subject, was_waiting) = (Subject::Demand(id), state.manifests.is_waiting(id));
    let exists = was_waiting || state.hub.records().active_demand(id).is_some();
    match action {
        DemandAction::Edit { .. } | DemandAction::Release { .. } if !exists => return false,
        DemandAction::Release { size, fails_on } => {
            let revision = &mut state.manifests.get_mut(id).revision;
            *revision = Revision { number: revision.number.next(), size: size.unwrap_or(revision.size) };
            state.members.failing.extend(fails_on.clone().map(|targets| ((id, revision.number), targets)));
        }
        DemandAction::Edit { replicas, clusters, policy } => {
            let manifest = state.manifests.get_mut(id);
            manifest.replicas = replicas.map_or(manifest.replicas, |it| it.of(manifest.replicas).min(MAX_REPLICAS));
            manifest.clusters = clusters.unwrap_or(manifest.clusters);
            policy.iter().for_each(|edit| state.manifests.edit_policy(id, edit, event, &*state.plan.profile));
        }
        DemandAction::Delete => state.manifests.set_waiting(id, false),
        DemandAction::Create => {
            state.env.note_action(verb, Some(subject));
            return state.create_demand(id);
        }
        DemandAction::Evict(_) | DemandAction::Touch | DemandAction::Rebalance | DemandAction::Restore => {}
    }
    let Some(record) = state.hub.records().active_demand(id).cloned() else { return was_waiting };
    let new = match action {
        DemandAction::Edit { .. } | DemandAction::Release { .. } => match state.manifests.applied_to(&record) {
            same if same == *record => same,
            edited => Demand { generation: record.generation.next(), ..edited },
        },
        DemandAction::Evict(selection) => match eviction_targets(&record, selection.as_ref(), state) {
            none if none.is_empty() => return false,
            more => Demand { evictions: [&record.evictions[..], &more].concat(), ..Demand::clone(&record) },
        },
        DemandAction::Delete => Demand { deleted_at: Some(state.env.now()), ..Demand::clone(&record) },
        DemandAction::Touch => Demand { touches: record.touches.wrapping_add(1), ..Demand::clone(&record) },
        DemandAction::Rebalance => {
            let (touches, rebalances) = (record.touches.wrapping_add(1), record.rebalances.wrapping_add(1));
            Demand { touches, rebalances, ..Demand::clone(&record) }
        }
        DemandAction::Restore | DemandAction::Create => {
            state.env.note_action(verb, Some(subject));
            state.hub.lose(subject);
            state.publish(Actor::Driver);
            return state.create_demand(id);
        }
    };
    state.env.note_action(verb, Some(subject));
    state.hub.put_demand(new);
    state.publish(Actor::Driver);
    true
}

/// The selected targets on which it has a binding, or with no selection one of them at random.
fn eviction_targets(demand: &Demand, selection: Option<&TargetSelection>, state: &mut State<'_>) -> Vec<TargetId> {
    let records = state.hub.records();
    let mut bound: Vec<TargetId> = records.placement(demand).map(|binding| binding.target).collect();
    if let Some(selection) = selection {
        return targets::resolve(selection, state).into_iter().filter(|target| bound.contains(target)).collect();
    }
    bound.sort_unstable_by_key(|target| records.rank(*target));
    let occurrence = &mut state.manifests.get_mut(demand.id).random_evictions;
    *occurrence += 1;
    let (subject, now) = (Subject::Demand(demand.id), state.env.now());
    let step = Step { controller: None, ..Step::new(StepKind::Pick, ControllerName::EVICTION, subject) };
    let draws = state.env.choices.about(ChoiceKind::Eviction, subject, *occurrence);
    let random: &mut dyn Source = &mut Picks { draws, pins: &mut state.env.pins, step, hub: records, now };
    random.pick(&bound).into_iter().copied().collect()
}
