//! Which of a demand's missing replicas never started and which were lost. Each counts under one kind of finding.

use smallvec::SmallVec;

use crate::checks::replica_status::StatusChange;
use crate::fleet::{Duration, FindingKind, Replicas, Time};
use crate::world::Deadlines;

/// Replicas that went missing at one instant.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    pub kind: FindingKind,
    pub since: Time,
    pub due: Time,
    pub count: Replicas,
}

/// Oldest first.
#[derive(Default)]
pub struct MissingReplicas(SmallVec<[Batch; 1]>);

pub const KINDS: [FindingKind; 2] = [FindingKind::FailedScaleUp, FindingKind::LostReplicas];

pub fn deadline(kind: FindingKind, deadlines: &Deadlines) -> Duration {
    if kind == FindingKind::FailedScaleUp { deadlines.scale_up } else { deadlines.recovery }
}

impl MissingReplicas {
    pub fn batches(&self) -> &[Batch] {
        &self.0
    }

    pub fn overdue(&self, kind: FindingKind, now: Time) -> impl Iterator<Item = &Batch> {
        self.0.iter().filter(move |batch| batch.kind == kind && batch.due <= now)
    }

    /// Records one instant. `scale_up_times` gets the duration of each scale-up that it completes.
    pub fn record(
        &mut self,
        change: &StatusChange,
        now: Time,
        deadlines: &Deadlines,
        scale_up_times: &mut Vec<Duration>,
    ) {
        let StatusChange { before, after, .. } = change;
        let rise = after.missing() - before.missing();
        if rise > 0 {
            let stopped = if before.owner == after.owner { before.running - after.running } else { 0 };
            let lost = stopped.min(rise - (after.wanted - before.wanted).max(0)).clamp(0, rise);
            let batches = KINDS.into_iter().zip([rise - lost, lost]).filter(|(_, count)| *count > 0);
            self.0.extend(batches.map(|(kind, count)| Batch {
                kind,
                since: now,
                due: now + deadline(kind, deadlines),
                count,
            }));
        } else if rise < 0 {
            let no_longer_wanted = (before.wanted - after.wanted).clamp(0, -rise);
            // A scale-down cancels the latest scale-ups first.
            self.cancel(no_longer_wanted, |batch| (batch.kind, -batch.since.as_millis()), |_| {});
            // A replica that starts counts for a batch that can still be on time. Otherwise one overdue batch would
            // make every later scale-up overdue too.
            self.cancel(
                -rise - no_longer_wanted,
                |batch| (batch.due < now, batch.due),
                |started| {
                    scale_up_times.extend((started.kind == FindingKind::FailedScaleUp).then(|| now - started.since));
                },
            );
        }
    }

    fn cancel<K: Ord>(&mut self, mut count: Replicas, order: impl Fn(&Batch) -> K, mut cleared: impl FnMut(Batch)) {
        while count > 0
            && let Some(index) = (0..self.0.len()).min_by_key(|index| order(&self.0[*index]))
        {
            let part = count.min(self.0[index].count);
            self.0[index].count -= part;
            count -= part;
            if self.0[index].count == 0 {
                cleared(self.0.remove(index));
            }
        }
    }
}
