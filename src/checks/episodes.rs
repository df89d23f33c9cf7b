//! One finding per subject and episode.

use std::collections::BTreeMap;

use super::Scene;
use super::alarms::Alarms;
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

/// States that are findings once they outlast `orphan_grace`, and avoidable after one such grace of calm.
pub struct Lingering<K> {
    since: BTreeMap<K, Time>,
    alarms: Alarms<K>,
    calm_since: Option<Time>,
    pub episodes: Episodes<K>,
}

impl<K: Ord> Default for Lingering<K> {
    fn default() -> Self {
        Self { since: BTreeMap::new(), alarms: Alarms::default(), calm_since: None, episodes: Episodes::default() }
    }
}

impl<K: Ord + Copy> Lingering<K> {
    pub fn set(&mut self, key: K, holds: bool, scene: &Scene<'_>) {
        let now = scene.truth.now;
        if !holds {
            if self.since.remove(&key).is_some() {
                self.episodes.end(key, now);
            }
        } else if let std::collections::btree_map::Entry::Vacant(since) = self.since.entry(key) {
            since.insert(now);
            self.alarms.set(now + scene.deadlines.orphan_grace, key);
        }
    }

    pub fn note_calm(&mut self, scene: &Scene<'_>) {
        if std::mem::replace(&mut self.calm_since, scene.truth.calm_since) != self.calm_since
            && self.calm_since.is_some()
        {
            self.since.keys().for_each(|key| self.alarms.set(scene.truth.now + scene.deadlines.orphan_grace, *key));
        }
    }

    pub fn next_alarm(&self) -> Option<Time> {
        self.alarms.next()
    }

    pub fn advance(&mut self, until: Time, scene: &Scene<'_>, describe: impl Fn(K, Time) -> Option<Finding>) {
        let grace = scene.deadlines.orphan_grace;
        while let Some((now, key)) = self.alarms.ring(until) {
            let Some(since) = self.since.get(&key).copied().filter(|since| *since + grace <= now) else { continue };
            if let Some(finding) = describe(key, since) {
                let avoidable = self.calm_since.is_some_and(|calm| calm + grace <= now);
                self.episodes.raise(key, Finding { avoidable, ..finding });
            }
        }
    }
}
