//! A detector for a state that is a finding once it has lasted for `orphan_grace`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::alarms::Alarms;
use super::detector::{Detector, DetectorContext};
use super::episodes::Episodes;
use crate::fleet::{Finding, Time};
use crate::trace::Fact;
use crate::world::Truth;

/// A value of this type names one thing that can be in the state.
pub trait LastingState: Ord + Copy {
    /// Calls `check` for each one that the fact may have put into the state, or taken out of it.
    fn affected_by(fact: &Fact, truth: Truth<'_>, check: impl FnMut(Self));

    fn holds(self, truth: Truth<'_>) -> bool;

    /// Whether the control plane can reach it at all.
    fn can_be_avoided(self, _truth: Truth<'_>) -> bool {
        true
    }

    fn finding(self, since: Time, truth: Truth<'_>) -> Option<Finding>;
}

/// Its findings are avoidable if the control plane was also free of faults for that long.
#[derive(Clone)]
pub struct AfterGrace<S> {
    since: BTreeMap<S, Time>,
    alarms: Alarms<S>,
    fault_free_since: Option<Time>,
    episodes: Episodes<S>,
}

impl<S: Ord> Default for AfterGrace<S> {
    fn default() -> Self {
        Self {
            since: BTreeMap::new(),
            alarms: Alarms::default(),
            fault_free_since: None,
            episodes: Episodes::default(),
        }
    }
}

impl<S: LastingState> Detector for AfterGrace<S> {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let (truth, now) = (context.truth, context.truth.now);
        let mut check = |state: S| match (state.holds(truth), self.since.entry(state)) {
            (true, Entry::Vacant(since)) => {
                since.insert(now);
                self.alarms.set(now + context.deadlines.orphan_grace, state);
            }
            (false, Entry::Occupied(since)) => {
                since.remove();
                self.episodes.end(state, now);
            }
            _ => {}
        };
        facts.iter().for_each(|fact| S::affected_by(fact, truth, &mut check));
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        let Truth { now, fault_free_since, .. } = context.truth;
        if std::mem::replace(&mut self.fault_free_since, fault_free_since) != fault_free_since
            && fault_free_since.is_some()
        {
            self.since.keys().for_each(|state| self.alarms.set(now + context.deadlines.orphan_grace, *state));
        }
    }

    fn next_alarm(&self) -> Option<Time> {
        self.alarms.next()
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        let grace = context.deadlines.orphan_grace;
        while let Some((now, state)) = self.alarms.pop_due(until) {
            let since = self.since.get(&state).copied().filter(|since| *since + grace <= now);
            if let Some(finding) = since.and_then(|since| state.finding(since, context.truth)) {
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
