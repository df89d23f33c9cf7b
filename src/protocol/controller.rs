//! A program that is a whole controller.

use std::collections::VecDeque;

use super::external::{Answer, FirstError, assigned_target};
use super::messages::line;
use super::messages::records::{self, RunFacts, Start};
use super::messages::step::{CycleReport, Patch, Step, Stepped};
use super::session::SharedSession;
use super::watch::Watch;
use crate::fleet::{Change, DemandId, DemandKind, Duration, IdMap, Incarnation, Notes, Records, Time};
use crate::scheduler::{Decision, HostedScheduler, Turn, WriteResult};

/// So that a quiet day is not one answer, which could take longer than `--scheduler-timeout`.
const LONGEST_STEP: Duration = Duration::minutes(60);

/// What the program has said of one demand, and the simulation has yet to take.
#[derive(Clone, Default)]
struct Outbox {
    cycles: VecDeque<Answer>,
    /// Each with the demand that the program had in mind.
    writes: VecDeque<(Incarnation, Patch)>,
}

#[derive(Clone)]
pub struct RemoteController {
    session: SharedSession,
    run: RunFacts,
    error: FirstError,
    watch: Watch,
    outboxes: IdMap<DemandId, Outbox>,
    asked: u64,
    /// How far the program has come.
    clock: Time,
    timer: Option<Time>,
}

impl RemoteController {
    pub fn new(session: SharedSession, run: &RunFacts, error: FirstError) -> Self {
        let (watch, outboxes) = Default::default();
        Self { session, run: run.clone(), error, watch, outboxes, asked: 0, clock: Time::ZERO, timer: None }
    }

    /// After its first error, the program is not asked again.
    fn or_fail<T>(&self, result: Result<T, String>) -> Option<T> {
        let fail = |why: String| self.session.borrow_mut().failure_report(&why);
        result.map_err(|why| _ = self.error.borrow_mut().get_or_insert_with(|| fail(why))).ok()
    }

    fn step(&mut self, view: &Records, now: Time, until: Time) -> Result<Turn, String> {
        self.asked += 1;
        let (id, reset, now_ms, until_ms) = (self.asked, self.asked == 1, now.as_millis(), until.as_millis());
        let start = reset.then(|| Start::new(&self.run, view.catalog()));
        let events = self.watch.take(view, now, &*self.run.own_keys);
        let line = self.session.borrow_mut().ask(&Step { id, reset, now_ms, until_ms, start, events })?;
        let answer: Stepped = line::parse(&line)?;
        line::require_id(answer.id, id)?;
        let at_ms = answer.at_ms.unwrap_or(until_ms);
        if !(now_ms..=until_ms).contains(&at_ms) {
            return Err(format!("its `at_ms` is {at_ms}, and has to be from {now_ms} to {until_ms}"));
        }
        if let Some(next_ms) = answer.next_ms.filter(|next_ms| *next_ms <= at_ms) {
            return Err(format!("its `next_ms` is {next_ms}, and has to be later than {at_ms}"));
        }
        let time = |millis: i64| Time::ZERO + Duration::millis(millis).min(Duration::MAX.times(2));
        (self.clock, self.timer) = (time(at_ms), answer.next_ms.map(time));
        let demands = self.accept(view, answer.cycles.unwrap_or_default(), answer.writes.unwrap_or_default())?;
        if demands.is_empty() && at_ms < until_ms {
            return Err(format!("it stopped at {at_ms} with no cycle and no write, and has to go on to {until_ms}"));
        }
        Ok(Turn { at: self.clock, demands, timer: self.timer })
    }

    /// Returns the demands that they are about.
    fn accept(
        &mut self,
        view: &Records,
        cycles: Vec<CycleReport>,
        writes: Vec<Patch>,
    ) -> Result<Vec<DemandId>, String> {
        let mut demands: Vec<DemandId> = Vec::new();
        for CycleReport { demand, error, reasons } in cycles {
            let (id, _) = self.watch.demand_named(&demand)?;
            self.outboxes[id].cycles.push_back(Answer {
                error,
                reasons: reasons.unwrap_or_default(),
                ..Answer::default()
            });
            demands.push(id);
        }
        for write in writes {
            let (id, incarnation) = self.watch.demand_named(&write.demand)?;
            let outbox = &mut self.outboxes[id];
            if let Some(assign) = &write.assign {
                assign.iter().try_for_each(|(name, count)| {
                    assigned_target(view, view.demand_kind(id), name, *count).map(drop)
                })?;
                // It is the result of the last cycle that was listed, or else of one that was not.
                let listed = match outbox.cycles.back() {
                    Some(Answer { assign: None, .. }) => outbox.cycles.pop_back().unwrap_or_default(),
                    _ => Answer::default(),
                };
                outbox.cycles.push_back(Answer { assign: Some(assign.clone()), keeps_empty: true, ..listed });
            }
            outbox.writes.push_back((incarnation, write));
            demands.push(id);
        }
        Ok(demands)
    }
}

impl HostedScheduler for RemoteController {
    fn handles(&self, kind: DemandKind) -> bool {
        self.session.borrow().greeting.handles(kind)
    }

    fn observe(&mut self, view: &Records, change: &Change) {
        if change.subject().demand().is_none_or(|id| self.handles(view.demand_kind(id))) {
            self.watch.observe(change);
        }
    }

    fn run(&mut self, view: &Records, now: Time, until: Time) -> Option<Turn> {
        let runs_ahead = self.session.borrow().greeting.runs_ahead();
        let limit = if runs_ahead { until.min(now + LONGEST_STEP) } else { now };
        let is_due = !self.watch.is_empty() || self.timer.is_some_and(|at| at <= now) || limit > now;
        if !is_due || self.clock > now || self.error.borrow().is_some() {
            return None;
        }
        let turn = self.step(view, now, limit);
        let mut turn = self.or_fail(turn)?;
        if runs_ahead && turn.at < until && turn.demands.is_empty() {
            // Nothing else would have it asked again before the next event.
            turn.timer = Some(turn.at);
        }
        Some(turn)
    }

    fn take_cycle(&mut self, view: &Records, id: DemandId, now: Time, notes: &mut Notes) -> Option<Decision> {
        let cycles = &mut self.outboxes[id].cycles;
        let Some(demand) = view.active_demand(id) else {
            cycles.clear();
            return None;
        };
        let decision = cycles.pop_front()?.into_decision(view, demand, now, &self.run.conventions, notes);
        self.or_fail(decision)
    }

    fn has_write(&self, demand: DemandId) -> bool {
        !self.outboxes[demand].writes.is_empty()
    }

    fn resolve_write(&mut self, hub: &Records, id: DemandId, now: Time) -> Result<Decision, WriteResult> {
        let (meant, write) = self.outboxes[id].writes.front_mut().ok_or(WriteResult::NotFound)?;
        let demand = hub.active_demand(id).filter(|it| it.incarnation == *meant).ok_or(WriteResult::NotFound)?;
        if write.version.as_ref().is_some_and(|version| *version != hub.placement_version(id).to_string()) {
            return Err(WriteResult::Conflict);
        }
        let answer = Answer {
            assign: write.assign.take(),
            memo: records::new_memo(write.memo.take(), demand),
            acknowledge: write.acknowledge.take(),
            keeps_empty: true,
            ..Answer::default()
        };
        let decision = answer.into_decision(hub, demand, now, &self.run.conventions, &mut Notes::default());
        self.or_fail(decision).ok_or(WriteResult::ApiError)
    }

    fn finish_write(&mut self, demand: DemandId, result: WriteResult) {
        if let Some((_, write)) = self.outboxes[demand].writes.pop_front() {
            self.watch.write_finished(write.id, result);
        }
    }
}
