//! One finding per subject and episode.

use std::collections::BTreeMap;

use crate::fleet::{Finding, Time};

/// Findings, and which of them are still going on.
#[derive(Clone)]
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
