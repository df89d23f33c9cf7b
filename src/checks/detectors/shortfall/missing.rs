//! Which of a demand's missing replicas never started and which were lost. Each counts under one finding.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::checks::replica_status::StatusChange;
use crate::fleet::{Duration, FindingKind, Replicas, TargetId, Time};
use crate::world::Deadlines;

/// The position of a finding among all shortfalls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FindingId(pub usize);

/// Replicas that went missing at one instant.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    pub kind: FindingKind,
    pub since: Time,
    pub due: Time,
    pub count: Replicas,
    /// Where they stopped, or are stuck.
    pub target: Option<TargetId>,
    /// Absent until it is overdue.
    pub finding: Option<FindingId>,
}

#[derive(Clone, Default)]
pub struct MissingReplicas(pub SmallVec<[Batch; 1]>);

pub const KINDS: [FindingKind; 2] = [FindingKind::FailedScaleUp, FindingKind::LostReplicas];

pub fn deadline(kind: FindingKind, deadlines: &Deadlines) -> Duration {
    if kind == FindingKind::FailedScaleUp { deadlines.scale_up } else { deadlines.recovery }
}

impl MissingReplicas {
    pub fn under(&self, finding: FindingId) -> Replicas {
        self.0.iter().filter(|batch| batch.finding == Some(finding)).map(|batch| batch.count).sum()
    }

    /// Without the findings that have none.
    pub fn by_finding(&self) -> FxHashMap<FindingId, Replicas> {
        let mut counts: FxHashMap<FindingId, Replicas> = FxHashMap::default();
        let reported = self.0.iter().filter(|batch| batch.count != 0).filter_map(|it| Some((it.finding?, it.count)));
        reported.for_each(|(id, count)| *counts.entry(id).or_default() += count);
        counts
    }

    /// Puts that many of the batch at `position` under the finding.
    pub fn assign(&mut self, position: usize, count: Replicas, finding: FindingId, target: Option<TargetId>) {
        let batch = self.0[position];
        let assigned =
            Batch { count: count.min(batch.count), finding: Some(finding), target: batch.target.or(target), ..batch };
        if assigned.count < batch.count {
            self.0[position].count -= count;
            self.0.push(assigned);
        } else {
            self.0[position] = assigned;
        }
    }

    /// Records one instant. `on` is the target whose running replicas changed last in it. `scale_up_times` gets the
    /// duration of each scale-up that it completes.
    pub fn record(
        &mut self,
        StatusChange { before, after, was_updated, .. }: &StatusChange,
        on: Option<TargetId>,
        now: Time,
        deadlines: &Deadlines,
        scale_up_times: &mut Vec<Duration>,
    ) {
        let rise = after.missing() - before.missing();
        if rise > 0 {
            // A replica that an update could not replace is one that never started.
            let stopped = if before.owner == after.owner && !was_updated { before.running - after.running } else { 0 };
            let lost = stopped.min(rise - (after.wanted - before.wanted).max(0)).clamp(0, rise);
            let batches = KINDS.into_iter().zip([(rise - lost, None), (lost, on)]).filter(|(_, (count, _))| *count > 0);
            self.0.extend(batches.map(|(kind, (count, target))| Batch {
                kind,
                since: now,
                due: now + deadline(kind, deadlines),
                count,
                target,
                finding: None,
            }));
        } else if rise < 0 {
            let no_longer_wanted = (before.wanted - after.wanted).clamp(0, -rise);
            // A scale-down cancels the latest scale-ups first.
            self.cancel(no_longer_wanted, |batch| (batch.kind, Reverse(batch.since)), |_| {});
            // A replica that starts counts for those that were missing on its target, and then for a batch that can
            // still be on time. Otherwise one overdue batch would make every later scale-up overdue too.
            let order =
                |it: &Batch| (it.target.is_none() || it.target != on, it.due < now, Reverse(it.finding), it.due);
            self.cancel(-rise - no_longer_wanted, order, |started| {
                scale_up_times.extend((started.kind == FindingKind::FailedScaleUp).then(|| now - started.since));
            });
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
                let batch = self.0.remove(index);
                if self.0.iter().all(|other| (other.kind, other.since) != (batch.kind, batch.since)) {
                    cleared(batch);
                }
            }
        }
    }
}
