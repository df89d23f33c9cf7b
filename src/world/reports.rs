//! Heartbeats: the only way in which the hub learns about members.
//!
//! A beat that would change nothing is not played. Its time follows from the member's phase and the period.

use smallvec::SmallVec;

use super::chooser::ChoiceKind;
use super::env::{AGENDA_RANK, Env, Event};
use super::state::State;
use crate::fleet::{
    Actor, Binding, BindingStatus, Duration, Health, Heartbeat, IdMap, Report, Subject, Target, TargetId, Time,
};
use crate::random::Source;

#[derive(Default)]
pub struct Reports {
    /// Whether even the beats that would change nothing are played.
    every_beat: bool,
    beat_scheduled: IdMap<TargetId, bool>,
    copy_report_scheduled: IdMap<TargetId, bool>,
}

impl Reports {
    pub fn play_every_heartbeat(&mut self, state: &mut State<'_>) {
        self.every_beat = true;
        state.members.changed.extend(state.hub.records().target_ids());
        self.schedule(state);
    }

    /// Schedules the next beat of each member that has something new to say.
    pub fn schedule(&mut self, state: &mut State<'_>) {
        let (env, heartbeat) = (&mut state.env, state.plan.timing.heartbeat);
        while let Some(target) = state.members.changed.pop() {
            if !std::mem::replace(&mut self.beat_scheduled[target], true) {
                schedule_tick(target, heartbeat, Event::Heartbeat(target), env);
            }
            if let Some(period) = state.plan.control_plane.copy_reports.filter(|period| *period < heartbeat)
                && !std::mem::replace(&mut self.copy_report_scheduled[target], true)
            {
                schedule_tick(target, period, Event::CopyReport(target), env);
            }
        }
    }

    pub fn copy_report(&mut self, id: TargetId, state: &mut State<'_>) {
        self.copy_report_scheduled[id] = false;
        if let Some(record) = state.hub.records().target(id).filter(|_| state.members.get(id).is_reachable()) {
            let mut record = Target::clone(record);
            report_copies(&mut record, state);
            state.hub.put_target(record);
            state.publish(Actor::Member);
        }
    }

    pub fn heartbeat(&mut self, id: TargetId, state: &mut State<'_>) {
        self.beat_scheduled[id] = false;
        if self.every_beat {
            state.members.report_everything(id, std::iter::empty());
        }
        let (now, period) = (state.env.now(), state.env.timing.heartbeat);
        report(id, state, |record, reachable| match record.heartbeat {
            Heartbeat::Beating { .. } if reachable => {}
            Heartbeat::Silent { .. } if !reachable => {}
            _ if reachable => record.heartbeat = Heartbeat::Beating { since: now },
            _ => record.heartbeat = Heartbeat::Silent { last: now - period },
        });
    }
}

/// At the next tick of a timer that has the member's own phase.
fn schedule_tick(target: TargetId, period: Duration, event: Event, env: &mut Env) {
    let (now, period) = (env.now(), period.as_millis());
    let mut draws = env.choices.about(ChoiceKind::Heartbeat, Subject::Target(target), 0);
    let (phase, rank) = (draws.within(0..=period - 1), draws.below((AGENDA_RANK / 2).into()) as u32);
    let wait = period - (now.as_millis() - phase).rem_euclid(period);
    let rank = 2 * rank + u32::from(matches!(event, Event::CopyReport(_)));
    env.engine.schedule_ranked(now + Duration::millis(wait), rank, event);
}

/// Brings the hub up to date as if the member had always been as it is now.
pub fn report_initial_state(id: TargetId, state: &mut State<'_>) {
    let control_plane = &state.plan.control_plane;
    report(id, state, |record, reachable| {
        let tainted = !reachable && record.is_member_cluster();
        record.health_taints = control_plane.unready_taints(Time::LONG_AGO).filter(|_| tainted).collect();
        (record.heartbeat, record.health) = match reachable {
            true => (Heartbeat::Beating { since: Time::LONG_AGO }, Health::Ready),
            false => (Heartbeat::Silent { last: Time::LONG_AGO }, Health::Unready { since: Time::LONG_AGO }),
        };
    });
}

fn report(id: TargetId, state: &mut State<'_>, set_heartbeat: impl FnOnce(&mut Target, bool)) {
    let member = state.members.get(id);
    let Some(record) = state.hub.records().target(id).filter(|_| member.exists()) else { return };
    let (mut record, reachable) = (Target::clone(record), member.is_reachable());
    set_heartbeat(&mut record, reachable);
    if reachable {
        record.report = Report {
            apis_since: if record.report.apis == member.condition.apis {
                record.report.apis_since
            } else {
                Some(state.env.since())
            },
            apis: member.condition.apis.clone(),
            capacity: member.condition.capacity.clone(),
            used: member.used.clone(),
            pending: member.pending.clone(),
            unbound_copies: record.report.unbound_copies,
        };
        report_copies(&mut record, state);
    }
    state.hub.put_target(record);
    state.publish(Actor::Member);
}

fn report_copies(record: &mut Target, state: &mut State<'_>) {
    let changed = state.members.take_unreported(record.id);
    record.report.unbound_copies.retain(|(demand, _)| changed.binary_search(demand).is_err());
    for demand in changed {
        let copy = state.members.copy(demand, record.id);
        let bindings: SmallVec<[Binding; 2]> = state.hub.records().bindings_on(demand, record.id).into();
        if let Some(copy) = copy.filter(|copy| bindings.iter().all(|binding| binding.id != copy.binding)) {
            record.report.unbound_copies.push((demand, copy.binding));
        }
        for binding in bindings {
            let status = copy.filter(|copy| copy.binding == binding.id).map(|copy| BindingStatus {
                observed: copy.generation.max(binding.status.observed),
                applied: copy.counts.total(),
                running: copy.counts.running,
                ran: binding.status.ran.clamp(copy.counts.running, copy.counts.total()),
                pending: copy.counts.pending,
            });
            state.hub.put_binding(Binding { status: status.unwrap_or_default(), ..binding });
        }
    }
    // In any other order, a report of the same copies would look like a change.
    record.report.unbound_copies.sort_unstable_by_key(|(demand, _)| *demand);
}
