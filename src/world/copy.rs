//! One demand's replicas on one member.

use smallvec::SmallVec;

use super::chooser::ChoiceKind;
use super::env::{Env, Event};
use crate::fleet::{
    BindingId, DemandId, Generation, Incarnation, OnTarget, Replicas, Revision, SizeId, TargetId, Time,
};
use crate::trace::Counts;

/// A rolling update inside a member.
#[derive(Clone, Copy, Debug)]
pub(super) struct Update {
    /// How many replicas of the earlier revision it keeps until new ones run.
    pub old: Replicas,
    /// How many it has stopped to make way.
    pub stopped: Replicas,
    /// When the new ones will run. Absent while they cannot.
    pub due: Option<Time>,
}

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
    /// The last that it was given, and whether that fails here.
    pub revision: Revision,
    pub fails: bool,
    /// Of its replicas. It is the earlier revision's until an update is done.
    pub size: SizeId,
    pub(super) update: Option<Update>,
    /// Those of its starting replicas that wait for the update, or for a revision that does not fail.
    pub(super) held: Replicas,
}

impl OnTarget for MemberCopy {
    fn target(&self) -> TargetId {
        self.target
    }
}

impl MemberCopy {
    pub(super) fn on(target: TargetId) -> Self {
        Self { target, ..Self::default() }
    }

    /// Its counts in proportion to what was assigned. They differ from the true ones only under an override.
    pub fn as_assigned(&self) -> Counts {
        self.in_proportion(self.counts)
    }

    /// As [`Self::as_assigned`], as if the replicas that its update has stopped were still running.
    pub fn as_before_update(&self) -> Counts {
        let Counts { pending, starting, running } = self.counts;
        let stopped = self.update.map_or(0, |it| it.stopped.min(starting));
        self.in_proportion(Counts { pending, starting: starting - stopped, running: running + stopped })
    }

    pub fn is_updating(&self) -> bool {
        self.update.is_some()
    }

    /// Whether its new replicas have yet to start, and will once the member has room and runs.
    pub(super) fn has_waiting_update(&self) -> bool {
        !self.fails && self.update.is_some_and(|it| it.due.is_none())
    }

    /// Whether it has no replica of another revision, and none that will never run.
    pub fn has_only(&self, revision: Revision) -> bool {
        self.revision.number == revision.number && !self.is_updating() && !self.fails
    }

    /// Whether any of its replicas has a time at which it will run.
    pub fn is_starting(&self) -> bool {
        self.counts.starting > self.held || self.update.is_some_and(|it| it.due.is_some())
    }

    fn in_proportion(&self, counts: Counts) -> Counts {
        let Some(assigned) = self.overridden else { return counts };
        let share = |count: Replicas| count.saturating_mul(assigned).checked_div(counts.total()).unwrap_or(assigned);
        let (running, admitted) = (share(counts.running), share(counts.admitted()));
        Counts { pending: assigned - admitted, starting: admitted - running, running }
    }

    /// Makes replicas pending until only `most` take room, the newest first.
    pub(super) fn limit_admitted(&mut self, most: Replicas) {
        let mut excess = (self.counts.admitted() - most).max(0);
        self.counts.pending += excess;
        for count in std::iter::once(&mut self.held).chain(self.batches.iter_mut().rev().map(|(_, count)| count)) {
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
            let at = self.schedule_start(demand, env);
            self.counts.pending -= count;
            self.counts.starting += count;
            self.batches.push((at, count));
        }
    }

    /// Returns when replicas that begin to start now will run.
    pub(super) fn schedule_start(&self, demand: DemandId, env: &mut Env) -> Time {
        let mut draws = env.choices.about_copy(ChoiceKind::Startup, demand, self.target, self.generation.0);
        let delay = draws.delay(env.timing.startup);
        let at = env.now() + delay;
        env.engine.schedule(at, Event::Started { demand, target: self.target });
        at
    }

    /// The replicas that have a time at which they will run, or a reason not to.
    pub(super) fn due_to_start(&self) -> Replicas {
        self.held + self.batches.iter().map(|(_, count)| count).sum::<Replicas>()
    }

    pub(super) fn finish_starting(&mut self, now: Time) {
        let due: Replicas = self.batches.iter().filter(|(at, _)| *at <= now).map(|(_, count)| count).sum();
        self.batches.retain(|(at, _)| *at > now);
        let most = self.update.map(|it| it.old).or(self.fails.then_some(0));
        let started = most.map_or(due, |most| due.min(most - self.counts.running).max(0));
        self.held += due - started;
        self.counts.starting -= started;
        self.counts.running += started;
    }
}
