//! A detector for a state that is a finding once it has lasted for `orphan_grace`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::alarms::Alarms;
use super::detector::{Detector, DetectorContext};
use super::episodes::Episodes;
use crate::fleet::{Finding, Time};
use crate::trace::Fact;
use crate::world::Truth;

/// Whether a clock that had run since then goes on after the gap, and does not start over. If every gap restarted it, a
/// brief one every few minutes would hide a finding for ever.
pub fn is_short_gap(timed_from: Time, gap_from: Time, now: Time) -> bool {
    (now - gap_from).times(4) <= gap_from - timed_from
}

/// A value of this type names one thing that can be in the state.
pub trait LastingState: Ord + Copy {
    /// Calls `check` for each one that the fact may have put into the state, or taken out of it.
    fn affected_by(fact: &Fact, truth: Truth<'_>, check: impl FnMut(Self));

    fn holds(self, truth: Truth<'_>) -> bool;

    /// For one that does not hold: whether it only does not because something is in the way.
    fn is_suspended(self, _truth: Truth<'_>) -> bool {
        false
    }

    /// Whether the control plane can reach it at all.
    fn can_be_avoided(self, _truth: Truth<'_>) -> bool {
        true
    }

    fn finding(self, since: Time, truth: Truth<'_>) -> Option<Finding>;
}

#[derive(Clone, Copy)]
struct Timer {
    since: Time,
    /// Later than `since` by the time for which it was suspended.
    timed_from: Time,
    suspended_since: Option<Time>,
}

/// Its findings are avoidable if the control plane was also free of faults for that long.
#[derive(Clone)]
pub struct AfterGrace<S> {
    timers: BTreeMap<S, Timer>,
    alarms: Alarms<S>,
    fault_free_since: Option<Time>,
    episodes: Episodes<S>,
}

impl<S: Ord> Default for AfterGrace<S> {
    fn default() -> Self {
        Self {
            timers: BTreeMap::new(),
            alarms: Alarms::default(),
            fault_free_since: None,
            episodes: Episodes::default(),
        }
    }
}

impl<S: LastingState> Detector for AfterGrace<S> {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let (truth, now) = (context.truth, context.truth.now);
        let mut check = |state: S| match (state.holds(truth), self.timers.entry(state)) {
            (true, Entry::Occupied(timer)) if timer.get().suspended_since.is_none() => {}
            (true, entry) => {
                let fresh = Timer { since: now, timed_from: now, suspended_since: None };
                let timer = entry.or_insert(fresh);
                if let Some(from) = timer.suspended_since.take() {
                    match is_short_gap(timer.timed_from, from, now) {
                        true => timer.timed_from = timer.timed_from + (now - from),
                        false => {
                            *timer = fresh;
                            self.episodes.end(state, from);
                        }
                    }
                }
                self.alarms.set(now.max(timer.timed_from + context.deadlines.orphan_grace), state);
            }
            (false, Entry::Occupied(mut timer)) if state.is_suspended(truth) => {
                _ = timer.get_mut().suspended_since.get_or_insert(now)
            }
            (false, Entry::Occupied(timer)) => self.episodes.end(state, timer.remove().suspended_since.unwrap_or(now)),
            (false, Entry::Vacant(_)) => {}
        };
        facts.iter().for_each(|fact| S::affected_by(fact, truth, &mut check));
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        let Truth { now, fault_free_since, .. } = context.truth;
        if std::mem::replace(&mut self.fault_free_since, fault_free_since) != fault_free_since
            && fault_free_since.is_some()
        {
            self.timers.keys().for_each(|state| self.alarms.set(now + context.deadlines.orphan_grace, *state));
        }
    }

    fn next_alarm(&self) -> Option<Time> {
        self.alarms.next()
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        let grace = context.deadlines.orphan_grace;
        while let Some((now, state)) = self.alarms.pop_due(until) {
            let timer =
                self.timers.get(&state).filter(|it| it.suspended_since.is_none() && it.timed_from + grace <= now);
            if let Some(finding) = timer.and_then(|it| state.finding(it.since, context.truth)) {
                let avoidable = self.fault_free_since.is_some_and(|fault_free| fault_free + grace <= now)
                    && state.can_be_avoided(context.truth);
                self.episodes.raise(state, Finding { avoidable, ..finding });
            }
        }
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        self.episodes.take()
    }
}
