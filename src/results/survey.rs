//! Which outages a fleet survives.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::sweep::Partition;
use crate::fleet::{Cause, Duration, Name, Replicas};

/// A demand that was still short when a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Short {
    pub subject: Name,
    pub wanted: Replicas,
    pub lowest: Replicas,
    pub end: Replicas,
    /// Absent if it fell short too late to be judged.
    pub cause: Option<Cause>,
}

/// How far a demand fell, and for how long, at worst.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutageDip {
    pub subject: Name,
    pub wanted: Replicas,
    pub lowest: Replicas,
    /// From the start of the outage until it is whole again. Absent: never.
    #[serde(rename = "recovery_ms")]
    pub recovery: Option<Duration>,
}

/// What it takes to survive an outage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    Capacity,
    Setting,
    SettingAndCapacity,
    /// A demand may run nowhere else.
    Pinned,
    /// The loss itself takes a demand below its `min_running`.
    Floor,
    /// The control plane does not recover, whatever room it has.
    ControlPlane,
}

/// The loss of one or more failure domains of one sort, over all seeds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outage {
    /// `cluster`, or a label.
    pub each: Name,
    pub values: Vec<Name>,
    pub clusters: Vec<Name>,
    /// Those of them that lose only a share.
    pub partly: Vec<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<Name>,
    pub survived: bool,
    /// Only a preview has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub survived_before: Option<bool>,
    pub runs: u64,
    pub failed: u64,
    #[serde(rename = "recovery_ms")]
    pub recovery: Option<Duration>,
    /// Worst first.
    pub short: Vec<Short>,
    pub remedy: Option<Vec<String>>,
    /// Absent if it is survived, or if no remedy was looked for.
    pub advice: Option<Advice>,
    /// What stands in the way of a remedy.
    pub obstacle: Option<String>,
    /// The worst that went wrong in its worst run.
    pub why: Option<String>,
    pub missing_replica_seconds: u64,
    /// The worst few, and how many there are in all.
    pub dips: Vec<OutageDip>,
    pub dipped: usize,
    /// Of its worst run.
    pub seed: u64,
    pub replay: String,
    /// Whether the baseline has it as not survived.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accepted: bool,
}

/// Like `zone=a,b`.
pub fn outage_name(each: &str, values: &[Name]) -> String {
    format!("{each}={}", values.join(","))
}

impl Outage {
    pub fn label(&self) -> String {
        let name = outage_name(&self.each, &self.values);
        self.variant.iter().fold(name, |name, variant| format!("{variant} / {name}"))
    }

    /// At the end.
    pub fn missing(&self) -> Replicas {
        self.short.iter().map(|it| it.wanted - it.end).fold(0, Replicas::saturating_add)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survey {
    /// Like `crash` or `drain for 10m`.
    pub action: String,
    pub seeds: u64,
    /// The replicas that are missing before any outage. No outage's figures count them.
    pub already_missing: Replicas,
    /// What no outage tests.
    pub notes: Vec<String>,
    /// What the import of a hub left out or had to assume.
    pub assumptions: Vec<String>,
    /// Worst first, once it is ranked.
    pub outages: Vec<Outage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition: Option<Partition>,
}

impl Survey {
    pub fn ranked(mut self) -> Self {
        self.outages.sort_by_cached_key(|it| {
            (it.survived, Reverse((it.missing(), it.missing_replica_seconds, it.recovery)), it.label())
        });
        self
    }

    pub fn passed(&self) -> bool {
        self.outages.iter().all(|it| it.survived || it.accepted)
    }
}
