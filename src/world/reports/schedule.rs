//! When members report.
//!
//! A beat that would change nothing is not played. Its time follows from the member's phase and the period.

use super::copy_timers::CopyTimers;
use super::probes::{ProbeEnd, Probes};
use super::status;
use crate::fleet::{Actor, Duration, Heartbeat, IdMap, Subject, Target, TargetId, Time};
use crate::profile::CopyReports;
use crate::random::Source;
use crate::world::chooser::ChoiceKind;
use crate::world::env::{AGENDA_RANK, Env, Event, ReportEvent};
use crate::world::state::State;

#[derive(Clone, Default)]
pub struct Reports {
    /// Whether even the beats that would change nothing are played.
    every_beat: bool,
    beat_scheduled: IdMap<TargetId, bool>,
    copy_report_scheduled: IdMap<TargetId, bool>,
    probes: Probes,
    copy_timers: CopyTimers,
}

fn declared<'a>(id: TargetId, state: &State<'a>) -> Option<&'a Target> {
    state.plan.targets.get(usize::from(id)).map(|it| &it.record)
}

fn period(id: TargetId, state: &State<'_>) -> Duration {
    declared(id, state).and_then(|it| it.spec.heartbeat_period).unwrap_or(state.plan.timing.heartbeat)
}

fn is_member_cluster(id: TargetId, state: &State<'_>) -> bool {
    declared(id, state).is_some_and(Target::is_member_cluster)
}

fn copy_reports(id: TargetId, state: &State<'_>) -> CopyReports {
    match state.plan.control_plane.members.copy_reports {
        CopyReports::EachCopy(_) if !is_member_cluster(id, state) => CopyReports::WithHeartbeats,
        reports => reports,
    }
}

/// How old a beat is when it first counts as too old.
fn lapse(state: &State<'_>) -> Duration {
    state.plan.timing.unready + Duration::millis(1)
}

/// At the next tick of a timer that is `offset` behind the member's own phase.
fn schedule_tick(target: TargetId, period: Duration, offset: Duration, event: ReportEvent, env: &mut Env) {
    let (now, period) = (env.now(), period.as_millis());
    let mut draws = env.choices.about(ChoiceKind::Heartbeat, Subject::Target(target), 0);
    let (phase, rank) = (draws.within(0..=period - 1), draws.below((AGENDA_RANK / 2).into()) as u32);
    let wait = period - (now.as_millis() - phase - offset.as_millis()).rem_euclid(period);
    let rank = 2 * rank + u32::from(matches!(event, ReportEvent::Copies(_)));
    env.engine.schedule_ranked(now + Duration::millis(wait), rank, Event::Report(event));
}

/// A member that beats less often than the hub expects counts as silent for the rest of each period.
fn schedule_lapse(id: TargetId, state: &mut State<'_>) {
    let (period, lapse) = (period(id, state), lapse(state));
    if period > lapse {
        schedule_tick(id, period, lapse, ReportEvent::Lapse(id), &mut state.env);
    }
}

fn set_heartbeat(id: TargetId, state: &mut State<'_>, next: impl FnOnce(&Target) -> Option<Heartbeat>) {
    let Some(record) = state.hub.records().target(id) else { return };
    if let Some(heartbeat) = next(record) {
        state.hub.put_target(Target { heartbeat, ..Target::clone(record) });
        state.publish(Actor::Member);
    }
}

impl Reports {
    pub fn start(state: &mut State<'_>) -> Self {
        state.plan.targets.iter().for_each(|target| schedule_lapse(target.record.id, state));
        Self::default()
    }

    pub fn play_every_heartbeat(&mut self, state: &mut State<'_>) {
        self.every_beat = true;
        state.members.changed.extend(state.hub.records().target_ids());
        self.schedule(state);
    }

    /// Schedules the next report of each member that has something new to say.
    pub fn schedule(&mut self, state: &mut State<'_>) {
        while let Some(id) = state.members.changed.pop() {
            if !std::mem::replace(&mut self.beat_scheduled[id], true) {
                schedule_tick(id, period(id, state), Duration::ZERO, ReportEvent::Heartbeat(id), &mut state.env);
            }
            self.probes.answer_if_back(id, state);
            match copy_reports(id, state) {
                CopyReports::Every(gap) if !self.copy_report_scheduled[id] && gap < period(id, state) => {
                    self.copy_report_scheduled[id] = true;
                    schedule_tick(id, gap, Duration::ZERO, ReportEvent::Copies(id), &mut state.env);
                }
                CopyReports::EachCopy(next) => self.copy_timers.schedule(id, next, state),
                _ => {}
            }
        }
    }

    pub fn handle(&mut self, event: ReportEvent, state: &mut State<'_>) {
        let now = state.env.now();
        match event {
            ReportEvent::Heartbeat(id) => self.probe(id, state),
            ReportEvent::ProbeEnds(id) => self.end_probe(id, state),
            ReportEvent::Lapse(id) => {
                let last = now - lapse(state);
                set_heartbeat(id, state, |record| {
                    matches!(record.heartbeat, Heartbeat::Beating { since } if since <= last)
                        .then_some(Heartbeat::Silent { last })
                });
                state.members.changed.push(id);
                schedule_lapse(id, state);
            }
            ReportEvent::Copies(id) => {
                self.copy_report_scheduled[id] = false;
                if state.hub.records().target(id).is_some() && state.members.get(id).is_reachable() {
                    let changed = state.members.take_unreported(id);
                    status::report_copies(id, &changed, state);
                }
            }
            ReportEvent::Copy(demand, id) => self.copy_timers.report(demand, id, state),
        }
    }

    fn probe(&mut self, id: TargetId, state: &mut State<'_>) {
        if !is_member_cluster(id, state) || self.probes.ends_at_once(id, state) {
            self.beat(id, state);
        }
    }

    fn end_probe(&mut self, id: TargetId, state: &mut State<'_>) {
        let now = state.env.now();
        match self.probes.end(id, state) {
            None => return,
            Some(ProbeEnd::Answered) => self.beat(id, state),
            Some(ProbeEnd::TimedOut) => {
                set_heartbeat(id, state, |record| match record.heartbeat {
                    Heartbeat::Beating { .. } => Some(Heartbeat::Hanging { first: now, latest: now }),
                    Heartbeat::Hanging { first, .. } if record.is_ready() => {
                        Some(Heartbeat::Hanging { first, latest: now })
                    }
                    _ => None,
                });
                let next: Time = now + period(id, state);
                state.env.engine.schedule(next, Event::Report(ReportEvent::Heartbeat(id)));
            }
        }
        while let Some(waiting) = self.probes.next_waiting(state) {
            self.probe(waiting, state);
        }
    }

    fn beat(&mut self, id: TargetId, state: &mut State<'_>) {
        self.beat_scheduled[id] = false;
        if self.every_beat {
            state.members.report_everything(id, std::iter::empty());
        }
        let (now, period) = (state.env.now(), period(id, state));
        let with_copies = !matches!(copy_reports(id, state), CopyReports::EachCopy(_));
        status::report(id, with_copies, state, |record, reachable| match record.heartbeat {
            Heartbeat::Beating { .. } if reachable => {}
            Heartbeat::Silent { .. } if !reachable => {}
            _ if reachable => record.heartbeat = Heartbeat::Beating { since: now },
            Heartbeat::Hanging { first, .. } => record.heartbeat = Heartbeat::Silent { last: first - period },
            _ => record.heartbeat = Heartbeat::Silent { last: now - period },
        });
    }
}
