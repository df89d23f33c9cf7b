//! Heartbeats: the only way in which the hub learns about members.
//!
//! A beat that would change nothing is not played. Its time follows from the member's phase and the period.

use std::sync::Arc;

use super::World;
use super::env::{AGENDA_RANK, Event};
use super::luck::Purpose;
use crate::fleet::{
    Actor, Binding, BindingStatus, Duration, Health, Heartbeat, IdMap, Report, Subject, Target, TargetId, Time,
};

#[derive(Default)]
pub struct Reports {
    /// Whether even the beats that would change nothing are played.
    every_beat: bool,
    beat_scheduled: IdMap<TargetId, bool>,
    copy_report_scheduled: IdMap<TargetId, bool>,
}

impl World<'_> {
    /// From here on every member reports all its copies at every beat, which must change nothing but the time taken.
    pub fn play_every_heartbeat(&mut self) {
        self.reports.every_beat = true;
        self.members.restless.extend(self.hub.records().target_ids());
        self.schedule_reports();
    }

    /// Schedules the next beat of each member that has something new to say.
    pub(super) fn schedule_reports(&mut self) {
        let heartbeat = self.env.timing.heartbeat;
        let copy_period = self.rules.health.copy_reports.filter(|period| *period < heartbeat);
        while let Some(target) = self.members.restless.pop() {
            if !std::mem::replace(&mut self.reports.beat_scheduled[target], true) {
                self.schedule_tick(target, heartbeat, Event::Heartbeat(target));
            }
            if let Some(period) = copy_period
                && !std::mem::replace(&mut self.reports.copy_report_scheduled[target], true)
            {
                self.schedule_tick(target, period, Event::CopyReport(target));
            }
        }
    }

    /// At the next tick of a timer that has the member's own phase.
    fn schedule_tick(&mut self, target: TargetId, period: Duration, event: Event) {
        let (now, period) = (self.env.now(), period.as_millis());
        let mut luck = self.env.luck.open(Purpose::Heartbeat, self.env.luck.of(Subject::Target(target), 0));
        let (phase, rank) = (luck.between(0, period - 1), luck.below((AGENDA_RANK / 2).into()) as u32);
        let wait = period - (now.as_millis() - phase).rem_euclid(period);
        let rank = 2 * rank + u32::from(matches!(event, Event::CopyReport(_)));
        self.env.engine.schedule_ranked(now + Duration::millis(wait), rank, event);
    }

    pub(super) fn copy_report(&mut self, id: TargetId) {
        self.reports.copy_report_scheduled[id] = false;
        if let Some(record) = self.hub.records().target(id).filter(|_| self.members.get(id).is_reachable()) {
            let mut record = Target::clone(record);
            self.report_copies(&mut record);
            self.hub.put_target(record);
            self.publish(Actor::Member);
        }
    }

    pub(super) fn heartbeat(&mut self, id: TargetId) {
        self.reports.beat_scheduled[id] = false;
        if self.reports.every_beat {
            self.members.report_everything(id, std::iter::empty());
        }
        let (now, period) = (self.env.now(), self.env.timing.heartbeat);
        self.report(id, |record, reachable| match record.heartbeat {
            Heartbeat::Beating { .. } if reachable => {}
            Heartbeat::Silent { .. } if !reachable => {}
            _ if reachable => record.heartbeat = Heartbeat::Beating { since: now },
            _ => record.heartbeat = Heartbeat::Silent { last: now - period },
        });
    }

    /// Brings the hub up to date as if the member had always been as it is now.
    pub(super) fn report_as_ever(&mut self, id: TargetId) {
        let rules = Arc::clone(&self.rules);
        self.report(id, |record, reachable| {
            let tainted = !reachable && record.is_member_cluster();
            record.health_taints = rules.health.taints_for(Time::LONG_AGO).filter(|_| tainted).collect();
            (record.heartbeat, record.health) = match reachable {
                true => (Heartbeat::Beating { since: Time::LONG_AGO }, Health::Ready),
                false => (Heartbeat::Silent { last: Time::LONG_AGO }, Health::Unready { since: Time::LONG_AGO }),
            };
        });
    }

    fn report(&mut self, id: TargetId, note_pulse: impl FnOnce(&mut Target, bool)) {
        let member = self.members.get(id);
        let Some(record) = self.hub.records().target(id).filter(|_| member.exists()) else { return };
        let (mut record, reachable) = (Target::clone(record), member.is_reachable());
        note_pulse(&mut record, reachable);
        if reachable {
            record.report = Report {
                apis: member.condition.apis.clone(),
                capacity: member.condition.capacity.clone(),
                used: member.used.clone(),
                pending: member.pending.clone(),
                unbound_copies: record.report.unbound_copies,
            };
            self.report_copies(&mut record);
        }
        self.hub.put_target(record);
        self.publish(Actor::Member);
    }

    fn report_copies(&mut self, record: &mut Target) {
        let changed = self.members.take_unreported(record.id);
        record.report.unbound_copies.retain(|(demand, _)| changed.binary_search(demand).is_err());
        for demand in changed {
            let copy = self.members.copy(demand, record.id);
            let bindings: smallvec::SmallVec<[Binding; 2]> = self.hub.records().bindings_on(demand, record.id).into();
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
                self.hub.put_binding(Binding { status: status.unwrap_or_default(), ..binding });
            }
        }
        // In any other order, a report of the same copies would look like a change.
        record.report.unbound_copies.sort_unstable_by_key(|(demand, _)| *demand);
    }
}
