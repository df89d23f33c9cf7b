//! Heartbeats: the only way in which the hub learns about members.
//!
//! A beat that would change nothing is not played. Its time follows from the member's phase and the period.

use super::World;
use super::env::{AGENDA_RANK, Event};
use super::luck::Purpose;
use crate::fleet::{
    Actor, Binding, BindingStatus, Duration, Health, Heartbeat, Report, Slots, Subject, Target, TargetId, Time,
};

#[derive(Default)]
pub struct Reports {
    scheduled: Slots<TargetId, bool>,
}

impl World<'_> {
    /// Schedules the next beat of each member that has something new to say.
    pub(super) fn schedule_reports(&mut self) {
        while let Some(target) = self.members.restless.pop() {
            if !std::mem::replace(&mut self.reports.scheduled[target], true) {
                let period = self.env.timing.heartbeat.as_millis();
                let mut luck = self.env.luck.open(Purpose::Heartbeat, self.env.luck.of(Subject::Target(target), 0));
                let (phase, rank) = (luck.between(0, period - 1), luck.below(AGENDA_RANK.into()) as u32);
                let wait = period - (self.env.now().as_millis() - phase).rem_euclid(period);
                self.env.engine.schedule_ranked(
                    self.env.now() + Duration::millis(wait),
                    rank,
                    Event::Heartbeat(target),
                );
            }
        }
    }

    pub(super) fn heartbeat(&mut self, id: TargetId) {
        self.reports.scheduled[id] = false;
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
        self.report(id, |record, reachable| {
            (record.heartbeat, record.health) = match reachable {
                true => (Heartbeat::Beating { since: Time::ALWAYS }, Health::Ready),
                false => (Heartbeat::Silent { last: Time::ALWAYS }, Health::Unready { since: Time::ALWAYS }),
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
                strays: record.report.strays,
            };
            self.report_copies(&mut record);
        }
        self.hub.put_target(record);
        self.publish(Actor::Member);
    }

    fn report_copies(&mut self, record: &mut Target) {
        let changed = self.members.take_unreported(record.id);
        record.report.strays.retain(|(demand, _)| changed.binary_search(demand).is_err());
        for demand in changed {
            let copy = self.members.copy(demand, record.id);
            let bindings: smallvec::SmallVec<[Binding; 2]> = self.hub.records().bindings_on(demand, record.id).into();
            if let Some(copy) = copy.filter(|copy| bindings.iter().all(|binding| binding.id != copy.binding)) {
                record.report.strays.push((demand, copy.binding));
            }
            for binding in bindings {
                let status = copy.filter(|copy| copy.binding == binding.id).map(|copy| BindingStatus {
                    observed: copy.generation,
                    applied: copy.counts.total(),
                    running: copy.counts.running,
                    ran: binding.status.ran.clamp(copy.counts.running, copy.counts.total()),
                    pending: copy.counts.pending,
                });
                self.hub.put_binding(Binding { status: status.unwrap_or_default(), ..binding });
            }
        }
    }
}
