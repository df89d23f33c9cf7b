//! Members that look at each copy on a timer of its own. A look that would find nothing new is not played.

use rustc_hash::FxHashMap;

use super::status;
use crate::fleet::{DemandId, Duration, Finalizer, IdMap, TargetId, Time};
use crate::random::Source;
use crate::world::chooser::ChoiceKind;
use crate::world::env::{AGENDA_RANK, Event, ReportEvent};
use crate::world::state::State;

/// The timer of a copy that runs at time 0 began one to two days earlier, so that its phase is random.
const SETTLED: Duration = Duration::minutes(24 * 60);

#[derive(Clone, Copy)]
struct Timer {
    started: Time,
    /// As of the last look.
    is_available: bool,
    due: Option<Time>,
}

#[derive(Clone, Default)]
pub struct CopyTimers {
    timers: FxHashMap<(DemandId, TargetId), Timer>,
    was_away: IdMap<TargetId, bool>,
}

/// A member that has left stops reporting, even while a foreign finalizer holds its record.
fn can_report(id: TargetId, state: &State<'_>) -> bool {
    let has_joined = state.hub.records().target(id).is_some_and(|it| it.finalizers.has(Finalizer::Lifecycle));
    has_joined && state.members.get(id).is_reachable()
}

/// Whether the hub has been told of the count and the revision that the copy was last given.
fn is_known(demand: DemandId, id: TargetId, state: &State<'_>) -> bool {
    state.members.copy(demand, id).is_some_and(|copy| {
        let binding = state.hub.records().binding(demand, id, copy.binding);
        binding.is_some_and(|it| {
            (it.status.applied, it.status.revision) == (copy.as_assigned().total(), copy.revision.number)
        })
    })
}

impl CopyTimers {
    /// Schedules a look at each of the member's copies that has changed.
    pub fn schedule(&mut self, id: TargetId, next: fn(bool, Duration) -> Duration, state: &mut State<'_>) {
        let is_away = !can_report(id, state);
        let is_back = std::mem::replace(&mut self.was_away[id], is_away);
        if is_away {
            return;
        }
        let now = state.env.now();
        for demand in state.members.take_unreported(id) {
            let mut draws = state.env.choices.about_copy(ChoiceKind::Heartbeat, demand, id, 0);
            let (age, rank) = (draws.within(0..=SETTLED.as_millis()), draws.below(AGENDA_RANK.into()) as u32);
            let timer = self.timers.entry((demand, id)).or_insert_with(|| Timer {
                started: Time::ZERO - SETTLED - Duration::millis(age),
                is_available: state
                    .hub
                    .records()
                    .bindings_on(demand, id)
                    .iter()
                    .all(|it| it.status.running >= it.status.applied),
                due: None,
            });
            let is_prompt = is_back || !is_known(demand, id, state);
            let at = if is_prompt { now } else { timer.started + next(timer.is_available, now - timer.started) };
            if timer.due.is_none_or(|due| at < due) {
                timer.due = Some(at);
                state.env.engine.schedule_ranked(at, rank, Event::Report(ReportEvent::Copy(demand, id)));
            }
        }
    }

    pub fn report(&mut self, demand: DemandId, id: TargetId, state: &mut State<'_>) {
        let now = state.env.now();
        let Some(timer) = self.timers.get_mut(&(demand, id)).filter(|timer| timer.due == Some(now)) else { return };
        timer.due = None;
        if !can_report(id, state) {
            return state.members.report_later(demand, id);
        }
        match state
            .members
            .copy(demand, id)
            .map(|copy| copy.counts.running == copy.counts.total() && !copy.is_updating())
        {
            Some(is_available) if is_available == timer.is_available && is_known(demand, id, state) => {}
            Some(is_available) => (timer.started, timer.is_available) = (now, is_available),
            None => _ = self.timers.remove(&(demand, id)),
        }
        status::report_copies(id, &[demand], state);
    }
}
