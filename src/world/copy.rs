//! One demand's replicas on one member.

use smallvec::SmallVec;

use super::chooser::ChoiceKind;
use super::env::{Env, Event};
use crate::fleet::{BindingId, DemandId, Generation, Incarnation, Replicas, TargetId, Time};
use crate::trace::Counts;

#[derive(Clone, Debug, Default)]
pub struct MemberCopy {
    pub target: TargetId,
    /// The binding for which it was last applied, with that binding's owner and generation then.
    pub binding: BindingId,
    pub owner: Incarnation,
    pub generation: Generation,
    pub counts: Counts,
    /// If an override sets its count: the count that it was assigned.
    pub overridden: Option<Replicas>,
    /// When each batch of its starting replicas will run. Oldest first.
    batches: SmallVec<[(Time, Replicas); 1]>,
}

impl MemberCopy {
    pub(super) fn on(target: TargetId) -> Self {
        Self { target, ..Self::default() }
    }

    /// Its counts in proportion to what was assigned. They differ from the true ones only under an override.
    pub fn as_assigned(&self) -> Counts {
        let Some(assigned) = self.overridden else { return self.counts };
        let share =
            |count: Replicas| count.saturating_mul(assigned).checked_div(self.counts.total()).unwrap_or(assigned);
        let (running, admitted) = (share(self.counts.running), share(self.counts.admitted()));
        Counts { pending: assigned - admitted, starting: admitted - running, running }
    }

    /// Makes replicas pending until only `most` take room, the newest first.
    pub(super) fn limit_admitted(&mut self, most: Replicas) {
        let mut excess = (self.counts.admitted() - most).max(0);
        self.counts.pending += excess;
        for (_, count) in self.batches.iter_mut().rev() {
            let taken = excess.min(*count);
            (*count, self.counts.starting, excess) = (*count - taken, self.counts.starting - taken, excess - taken);
        }
        self.batches.retain(|(_, count)| *count > 0);
        self.counts.running -= excess;
    }

    /// Begins to start as many pending replicas as there is room for.
    pub(super) fn start(&mut self, demand: DemandId, room: Replicas, env: &mut Env) {
        let count = self.counts.pending.min(room);
        if count > 0 {
            let at = env.now()
                + env
                    .choices
                    .about_copy(ChoiceKind::Startup, demand, self.target, self.generation.0)
                    .delay(env.timing.startup);
            self.counts.pending -= count;
            self.counts.starting += count;
            self.batches.push((at, count));
            env.engine.schedule(at, Event::Started { demand, target: self.target });
        }
    }

    /// The replicas that have a time at which they will run.
    pub(super) fn due_to_start(&self) -> Replicas {
        self.batches.iter().map(|(_, count)| count).sum()
    }

    pub(super) fn finish_starting(&mut self, now: Time) {
        let due: Replicas = self.batches.iter().filter(|(at, _)| *at <= now).map(|(_, count)| count).sum();
        self.batches.retain(|(at, _)| *at > now);
        self.counts.starting -= due;
        self.counts.running += due;
    }
}
