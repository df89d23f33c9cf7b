//! The numbers that sum up a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

/// How the fleet fared. Lower is better for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    pub missing_replica_seconds: u64,
    pub peak_missing_replicas: u64,
    pub replicas_stopped: u64,
    pub scale_up_p99_ms: u64,
    pub peak_utilization: f64,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Display,
    EnumString,
    VariantNames,
    PartialOrd,
    Ord,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    MissingReplicaSeconds,
    PeakMissingReplicas,
    ReplicasStopped,
    #[serde(rename = "scale_up_p99_ms")]
    #[strum(serialize = "scale_up_p99_ms")]
    ScaleUpP99,
    PeakUtilization,
}

impl Metrics {
    pub fn get(&self, metric: Metric) -> f64 {
        match metric {
            Metric::MissingReplicaSeconds => self.missing_replica_seconds as f64,
            Metric::PeakMissingReplicas => self.peak_missing_replicas as f64,
            Metric::ReplicasStopped => self.replicas_stopped as f64,
            Metric::ScaleUpP99 => self.scale_up_p99_ms as f64,
            Metric::PeakUtilization => self.peak_utilization,
        }
    }
}

/// How much work the run took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stats {
    pub events: u64,
    pub decisions: u64,
    pub writes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Stat {
    Events,
    Decisions,
    Writes,
}

impl Stats {
    pub fn get(&self, stat: Stat) -> u64 {
        match stat {
            Stat::Events => self.events,
            Stat::Decisions => self.decisions,
            Stat::Writes => self.writes,
        }
    }
}

/// How much worse than its baseline a metric may get.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Margin {
    Percent(f64),
    /// In the metric's own unit.
    Absolute(f64),
    Any,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerance(pub BTreeMap<Metric, Margin>);

impl Tolerance {
    /// The worst value that still passes.
    pub fn limit(&self, metric: Metric, before: f64) -> f64 {
        match self.0.get(&metric).copied().unwrap_or(Margin::Percent(5.0)) {
            Margin::Percent(percent) => before * (100.0 + percent) / 100.0,
            Margin::Absolute(amount) => before + amount,
            Margin::Any => f64::INFINITY,
        }
    }
}
