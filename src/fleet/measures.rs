//! The numbers that sum up a run.

use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

/// How the fleet fared. Lower is better for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Metrics {
    pub missing_replica_seconds: u64,
    pub peak_missing_replicas: u64,
    pub replicas_stopped: u64,
    pub scale_up_p99_ms: u64,
    pub peak_utilization: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    MissingReplicaSeconds,
    PeakMissingReplicas,
    ReplicasStopped,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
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
