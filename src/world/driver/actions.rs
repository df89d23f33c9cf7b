//! Plays one event on its subjects.

use super::faults::{self, Faults};
use super::{demands, targets, upgrades};
use crate::fleet::{Subject, TargetId};
use crate::scenario::{Action, ControlPlaneFault, PlannedEvent, TargetAction};
use crate::trace::Fact;
use crate::world::control_loop;
use crate::world::env::{Env, FaultId};
use crate::world::manifests::EditId;
use crate::world::state::State;

/// Whom the action names now. Targets are in name order.
pub fn subjects(action: &Action, state: &State<'_>) -> Vec<Subject> {
    match action {
        Action::Targets(selection, _) => targets::resolve(selection, state).into_iter().map(Subject::Target).collect(),
        Action::Demands(demands, _) => demands.iter().copied().map(Subject::Demand).collect(),
        Action::ControlPlane(_) | Action::Deviate(_) => Vec::new(),
    }
}

/// Plays the `[[event]]` at that position in the plan, and notes if it found nothing to act on.
pub fn play_written(index: u32, subjects: &[Subject], faults: &mut Faults, state: &mut State<'_>) {
    let event = &state.plan.script[index as usize];
    if !play(event, subjects, EditId::Written(index), faults, state) {
        state.env.facts.push(Fact::ActionMissed { verb: event.verb });
    }
}

/// Acts on these subjects, whomever the event names itself. Returns whether any was there to act on.
pub fn play(
    event: &PlannedEvent,
    subjects: &[Subject],
    edit: EditId,
    faults: &mut Faults,
    state: &mut State<'_>,
) -> bool {
    let (verb, mut hit) = (event.verb, false);
    let ids = || subjects.iter().filter_map(|subject| subject.target());
    match &event.action {
        Action::Targets(_, TargetAction::Upgrade) => {
            ids().for_each(|id| hit |= upgrades::begin(id, event.lasts, faults, state))
        }
        Action::Targets(_, action) => {
            let fault = undo_later(event, ids().collect(), faults, &mut state.env);
            ids().for_each(|id| hit |= targets::act(verb, id, action, fault, state));
        }
        Action::Demands(_, action) => {
            subjects
                .iter()
                .filter_map(|it| it.demand())
                .for_each(|id| hit |= demands::act(verb, id, action, edit, state));
        }
        Action::Deviate(pin) => {
            hit = true;
            state.env.pins.add_generated(pin);
        }
        Action::ControlPlane(kind) => {
            hit = true;
            state.env.note_action(verb, None);
            state.control_plane_faults.begin(undo_later(event, Vec::new(), faults, &mut state.env), *kind);
            if let ControlPlaneFault::Restart { .. } = kind {
                control_loop::stop(state);
            }
        }
    }
    hit
}

/// Absent for an event that lasts for ever.
fn undo_later(event: &PlannedEvent, targets: Vec<TargetId>, faults: &mut Faults, env: &mut Env) -> Option<FaultId> {
    let lasts = event.lasts?;
    let fault = faults.add(event.verb, targets, lasts);
    faults::schedule_undo(fault, env.now() + lasts, env);
    Some(fault)
}
