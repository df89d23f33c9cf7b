//! Which of a demand's missing replicas never came and which were lost. Each is owed once, under one kind.

use smallvec::SmallVec;

use crate::checks::supply::Shift;
use crate::fleet::{Deadlines, Duration, FindingKind, Replicas, Time};

#[derive(Clone, Copy, Debug)]
pub struct Debt {
    pub kind: FindingKind,
    pub since: Time,
    pub due: Time,
    pub count: Replicas,
}

/// Oldest first.
#[derive(Default)]
pub struct Ledger(SmallVec<[Debt; 1]>);

pub const KINDS: [FindingKind; 2] = [FindingKind::FailedScaleUp, FindingKind::LostReplicas];

pub fn deadline(kind: FindingKind, deadlines: &Deadlines) -> Duration {
    if kind == FindingKind::FailedScaleUp { deadlines.scale_up } else { deadlines.recovery }
}

impl Ledger {
    pub fn debts(&self) -> &[Debt] {
        &self.0
    }

    pub fn overdue(&self, kind: FindingKind, now: Time) -> impl Iterator<Item = &Debt> {
        self.0.iter().filter(move |debt| debt.kind == kind && debt.due <= now)
    }

    /// Books one instant. `took` gets the duration of each scale-up that it completes.
    pub fn book(&mut self, shift: &Shift, now: Time, deadlines: &Deadlines, took: &mut Vec<Duration>) {
        let Shift { before, after, .. } = shift;
        let change = after.missing() - before.missing();
        if change > 0 {
            let stopped = if before.owner == after.owner { before.running - after.running } else { 0 };
            let lost = stopped.min(change - (after.wanted - before.wanted).max(0)).clamp(0, change);
            let debts = KINDS.into_iter().zip([change - lost, lost]).filter(|(_, count)| *count > 0);
            self.0.extend(debts.map(|(kind, count)| Debt {
                kind,
                since: now,
                due: now + deadline(kind, deadlines),
                count,
            }));
        } else if change < 0 {
            let forgiven = (before.wanted - after.wanted).clamp(0, -change);
            // Wanting less first takes back the latest scale-ups.
            self.cancel(forgiven, |debt| (debt.kind, -debt.since.as_millis()), |_| {});
            // A new replica goes to whatever can still be on time, so that an old failure does not spread to it.
            self.cancel(
                -change - forgiven,
                |debt| (debt.due < now, debt.due),
                |paid| {
                    took.extend((paid.kind == FindingKind::FailedScaleUp).then(|| now - paid.since));
                },
            );
        }
    }

    fn cancel<K: Ord>(&mut self, mut count: Replicas, order: impl Fn(&Debt) -> K, mut cleared: impl FnMut(Debt)) {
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
