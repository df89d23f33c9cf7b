//! Plays `[[chaos]]`. Times, lengths and numbers depend on nothing that happens, so variants get the same faults.

use std::ops::Range;

use super::faults::Faults;
use super::{actions, targets};
use crate::fleet::{Duration, Subject, Time};
use crate::scenario::{Action, Chaos, Plan, RangeTarget, TargetSelection};
use crate::trace::Fact;
use crate::world::chooser::{ChoiceKind, Choices};
use crate::world::manifests::EditId;
use crate::world::state::State;

/// When the generator at that position in the plan makes its events.
pub fn times(chaos: &Chaos, index: u32, choices: &mut Choices) -> impl Iterator<Item = Time> {
    let mut draws = choices.nth(ChoiceKind::ChaosGap(index), 0);
    let next = move |at: &Time| Some(*at + draws.gap(chaos.every).max(Duration::millis(1)));
    std::iter::successors(Some(chaos.event.at), next).skip(1).take_while(|at| *at < chaos.until)
}

/// For each generator with `max_at_once`, the fault ids of its events that may still be in force. An empty range is an
/// event that is never undone.
#[derive(Clone)]
pub struct Generators(Vec<Vec<Range<usize>>>);

impl Generators {
    pub fn new(plan: &Plan) -> Self {
        Self(vec![Vec::new(); plan.chaos.len()])
    }

    pub fn play(&mut self, index: u32, occurrence: u32, faults: &mut Faults, state: &mut State<'_>) {
        let (Some(chaos), Some(in_force)) = (state.plan.chaos.get(index as usize), self.0.get_mut(index as usize))
        else {
            return;
        };
        in_force.retain(|made| made.is_empty() || faults.between(made).iter().any(|fault| !fault.over));
        if chaos.max_at_once.is_some_and(|most| in_force.len() >= most) {
            return;
        }

        let candidates = candidates(&chaos.event.action, state);
        let (mut event, left) = (chaos.event.clone(), chaos.until - state.env.now());
        let mut draws = state.env.choices.nth(ChoiceKind::ChaosEvent(index), occurrence);
        event.lasts = chaos.lasts.map(|lasts| draws.delay(lasts).min(left));
        let numbers: Vec<i64> = chaos.ranges.iter().map(|it| draws.within(it.range.clone())).collect();
        chaos.ranges.iter().zip(&numbers).for_each(|(it, number)| it.target.set(&mut event.action, *number));
        let picked = match &event.action {
            Action::ControlPlane(_) | Action::Deviate(_) => None,
            Action::Demands(demands, _) => draws.pick_subject(demands, Subject::Demand).map(Subject::Demand),
            Action::Targets(..) => match draws.pick_subject(&candidates, |subject| subject) {
                None => return,
                picked => picked,
            },
        };
        let subjects: Vec<Subject> = match (&event.action, picked) {
            (Action::Targets(selection, _), Some(Subject::Demand(request))) => {
                let narrowed = TargetSelection { clusters_of: vec![request], ..selection.clone() };
                targets::resolve(&narrowed, state).into_iter().map(Subject::Target).collect()
            }
            _ => picked.into_iter().collect(),
        };
        if state.env.focus.is_some() {
            state.env.facts.push(Fact::ChaosEvent {
                generator: index,
                subject: picked,
                lasts: event.lasts,
                draws: numbers,
            });
        }

        let differs = chaos.ranges.iter().any(|it| matches!(it.target, RangeTarget::ByCluster(..)));
        let (edit, earlier_faults) = (EditId::Generated(index, differs.then_some(occurrence)), faults.count());
        if actions::play(&event, &subjects, edit, faults, state) && chaos.max_at_once.is_some() {
            in_force.push(earlier_faults..faults.count());
        }
    }
}

/// What an action on targets picks from: the requests of `cluster_of`, or else the selected targets that are there.
fn candidates(action: &Action, state: &State<'_>) -> Vec<Subject> {
    match action {
        Action::Targets(selection, _) if selection.clusters_of.is_empty() => {
            let present =
                targets::resolve(selection, state).into_iter().filter(|id| state.hub.records().target(*id).is_some());
            present.map(Subject::Target).collect()
        }
        Action::Targets(selection, _) => selection.clusters_of.iter().copied().map(Subject::Demand).collect(),
        Action::Demands(..) | Action::ControlPlane(_) | Action::Deviate(_) => Vec::new(),
    }
}
