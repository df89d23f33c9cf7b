//! One finding per subject and episode.

use std::collections::BTreeMap;

use super::alarms::Alarms;
use super::detector::DetectorContext;
use crate::fleet::{Finding, Time};

/// Findings, and which of them are still going on.
pub struct Episodes<K> {
    findings: Vec<Finding>,
    open: BTreeMap<K, usize>,
}

impl<K> Default for Episodes<K> {
    fn default() -> Self {
        Self { findings: Vec::new(), open: BTreeMap::new() }
    }
}

impl<K: Ord + Copy> Episodes<K> {
    /// If the episode is already open, the new finding only makes that one worse.
    pub fn raise(&mut self, key: K, finding: Finding) {
        if let Some(open) = self.get(key) {
            open.avoidable |= finding.avoidable;
            open.missing = open.missing.max(finding.missing);
        } else {
            self.open.insert(key, self.findings.len());
            self.findings.push(finding);
        }
    }

    pub fn get(&mut self, key: K) -> Option<&mut Finding> {
        self.findings.get_mut(*self.open.get(&key)?)
    }

    pub fn end(&mut self, key: K, at: Time) {
        if let Some(finding) = self.open.remove(&key).and_then(|index| self.findings.get_mut(index)) {
            finding.until = Some(at);
        }
    }

    pub fn open(&self) -> Vec<K> {
        self.open.keys().copied().collect()
    }

    pub fn take(&mut self) -> Vec<Finding> {
        std::mem::take(self).findings
    }
}

/// States that are findings once they last `orphan_grace`. One is avoidable if the control plane was free of faults
/// for that long.
pub struct GracePeriods<K> {
    since: BTreeMap<K, Time>,
    alarms: Alarms<K>,
    fault_free_since: Option<Time>,
    pub episodes: Episodes<K>,
}

impl<K: Ord> Default for GracePeriods<K> {
    fn default() -> Self {
        Self {
            since: BTreeMap::new(),
            alarms: Alarms::default(),
            fault_free_since: None,
            episodes: Episodes::default(),
        }
    }
}

impl<K: Ord + Copy> GracePeriods<K> {
    pub fn set(&mut self, key: K, holds: bool, context: &DetectorContext<'_>) {
        let now = context.truth.now;
        if !holds {
            if self.since.remove(&key).is_some() {
                self.episodes.end(key, now);
            }
        } else if let std::collections::btree_map::Entry::Vacant(since) = self.since.entry(key) {
            since.insert(now);
            self.alarms.set(now + context.deadlines.orphan_grace, key);
        }
    }

    pub fn follow_faults(&mut self, context: &DetectorContext<'_>) {
        if std::mem::replace(&mut self.fault_free_since, context.truth.fault_free_since) != self.fault_free_since
            && self.fault_free_since.is_some()
        {
            self.since.keys().for_each(|key| self.alarms.set(context.truth.now + context.deadlines.orphan_grace, *key));
        }
    }

    pub fn next_alarm(&self) -> Option<Time> {
        self.alarms.next()
    }

    pub fn advance(
        &mut self,
        until: Time,
        context: &DetectorContext<'_>,
        describe: impl Fn(K, Time) -> Option<Finding>,
    ) {
        let grace = context.deadlines.orphan_grace;
        while let Some((now, key)) = self.alarms.pop_due(until) {
            let Some(since) = self.since.get(&key).copied().filter(|since| *since + grace <= now) else { continue };
            if let Some(finding) = describe(key, since) {
                let avoidable = self.fault_free_since.is_some_and(|fault_free| fault_free + grace <= now);
                self.episodes.raise(key, Finding { avoidable, ..finding });
            }
        }
    }
}
