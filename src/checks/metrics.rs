//! The run's metrics.

use super::replica_status::StatusChange;
use crate::fleet::{Duration, Metrics, TargetId, Time};
use crate::trace::{ChangedBy, Fact};
use crate::world::Truth;

#[derive(Clone, Default)]
pub struct MetricsCollector {
    metrics: Metrics,
    missing: i128,
    missing_since: Time,
    missing_replica_ms: i128,
}

impl MetricsCollector {
    pub fn observe(&mut self, facts: &[Fact], truth: Truth<'_>) {
        for fact in facts {
            match fact {
                Fact::Replicas { target, before, after, changed_by, .. } => {
                    if *changed_by == ChangedBy::Sync {
                        self.metrics.replicas_stopped += (before.running - after.running).max(0).unsigned_abs();
                    }
                    if after.admitted() > before.admitted() || *changed_by == ChangedBy::Release {
                        self.measure_utilization(*target, truth);
                    }
                }
                Fact::Member { target, .. } => self.measure_utilization(*target, truth),
                _ => {}
            }
        }
    }

    fn measure_utilization(&mut self, target: TargetId, truth: Truth<'_>) {
        let member = truth.members.get(target);
        for (resource, limit) in member.condition.capacity.limits().filter(|(_, limit)| limit.as_millis() > 0) {
            let utilization = member.used.millis(resource) as f64 / limit.as_millis() as f64;
            self.metrics.peak_utilization = self.metrics.peak_utilization.max(utilization);
        }
    }

    pub fn end_instant(&mut self, changes: &[StatusChange], now: Time) {
        self.missing_replica_ms += self.missing * i128::from((now - self.missing_since).as_millis());
        self.missing_since = now;
        self.missing +=
            changes.iter().map(|change| i128::from(change.after.missing() - change.before.missing())).sum::<i128>();
        self.metrics.peak_missing_replicas =
            self.metrics.peak_missing_replicas.max(u64::try_from(self.missing).unwrap_or(u64::MAX));
    }

    pub fn finish(mut self, end: Time, mut scale_up_times: Vec<Duration>) -> Metrics {
        self.end_instant(&[], end);
        scale_up_times.sort_unstable();
        let p99 = scale_up_times.get((scale_up_times.len() * 99).div_ceil(100).saturating_sub(1));
        Metrics {
            missing_replica_seconds: u64::try_from((self.missing_replica_ms + 500) / 1000).unwrap_or(u64::MAX),
            scale_up_p99_ms: p99.map_or(0, |time| time.as_millis().unsigned_abs()),
            peak_utilization: (self.metrics.peak_utilization * 1e6).round() / 1e6,
            ..self.metrics
        }
    }
}
