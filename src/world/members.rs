//! Layer 1: what really runs on each cluster and shard.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use smallvec::SmallVec;

use super::chooser::ChoiceKind;
use super::copy::MemberCopy;
use super::env::{Env, Event};
use crate::fleet::{
    Apis, Binding, BindingId, Capacity, Catalog, DemandId, DemandKind, IdMap, Incarnation, Load, Replicas,
    ResourceRequests, Subject, TargetEntry, TargetId, Time,
};
use crate::trace::{ChangedBy, Counts, Fact, MemberEvent, MemberState};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Absent,
    Provisioning {
        done: Time,
    },
    Running,
}

/// The part of a member that a scenario can change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Condition {
    pub partitioned: bool,
    pub crashed: bool,
    /// Whether calls time out for that reason, and are not refused.
    pub partition_hangs: bool,
    pub crash_hangs: bool,
    pub capacity: Capacity,
    pub apis: Apis,
}

#[derive(Clone, Debug, Default)]
pub struct Member {
    phase: Phase,
    pub condition: Condition,
    /// Whether it lives on outside the fleet.
    pub has_left: bool,
    /// Foreign load, plus what starting and running replicas take.
    pub used: Load,
    /// What its pending replicas ask for, and foreign pods that wait.
    pub pending: Load,
    copies: BTreeSet<DemandId>,
    /// The copies with pending replicas.
    waiting: BTreeSet<DemandId>,
    /// The least that any of those asks of each resource. Unless this fits, none of them does.
    smallest_request: ResourceRequests,
    /// The copies that may differ from the last report.
    pub(super) unreported: Vec<DemandId>,
    times_provisioned: u32,
}

impl Member {
    pub fn exists(&self) -> bool {
        self.phase == Phase::Running
    }

    pub fn state(&self) -> MemberState {
        match self.condition {
            _ if !self.exists() => MemberState::Absent,
            Condition { crashed: true, .. } => MemberState::Crashed,
            Condition { partitioned: true, .. } => MemberState::Partitioned,
            _ => MemberState::Up,
        }
    }

    pub fn is_reachable(&self) -> bool {
        self.exists() && !self.condition.partitioned && !self.condition.crashed
    }

    pub fn hangs(&self) -> bool {
        self.exists() && (self.condition.partition_hangs || self.condition.crash_hangs)
    }

    /// In name order.
    pub fn copies(&self) -> impl Iterator<Item = DemandId> + '_ {
        self.copies.iter().copied()
    }

    pub(super) fn waiting(&self) -> impl Iterator<Item = DemandId> + '_ {
        self.waiting.iter().copied()
    }
}

#[derive(Clone)]
pub struct Members {
    catalog: Arc<Catalog>,
    members: IdMap<TargetId, Member>,
    /// Sorted by target.
    copies: IdMap<DemandId, SmallVec<[MemberCopy; 1]>>,
    /// The machines that were made on demand and not destroyed, as their cloud would list them.
    machines: BTreeSet<TargetId>,
    /// The members that have something to report since this was last emptied.
    pub(super) changed: Vec<TargetId>,
}

impl Members {
    pub(super) fn new(catalog: &Arc<Catalog>) -> Self {
        let catalog = Arc::clone(catalog);
        Self {
            catalog,
            members: IdMap::default(),
            copies: IdMap::default(),
            machines: BTreeSet::new(),
            changed: Vec::new(),
        }
    }

    pub fn get(&self, target: TargetId) -> &Member {
        &self.members[target]
    }

    #[cfg(test)]
    pub(super) fn get_mut(&mut self, target: TargetId) -> &mut Member {
        &mut self.members[target]
    }

    #[cfg(test)]
    pub(super) fn copies_mut(&mut self, demand: DemandId) -> &mut [MemberCopy] {
        &mut self.copies[demand]
    }

    pub fn copies(&self, demand: DemandId) -> &[MemberCopy] {
        &self.copies[demand]
    }

    pub fn copy(&self, demand: DemandId, target: TargetId) -> Option<&MemberCopy> {
        self.position(demand, target).ok().map(|index| &self.copies[demand][index])
    }

    pub fn counts(&self, demand: DemandId, target: TargetId) -> Counts {
        self.copy(demand, target).map(|copy| copy.counts).unwrap_or_default()
    }

    /// How many more of the demand's replicas fit.
    pub fn room(&self, demand: DemandId, target: TargetId) -> Replicas {
        let member = self.get(target);
        member.condition.capacity.room(&member.used, self.catalog.demands[demand].request_on(target))
    }

    pub fn machines(&self) -> &BTreeSet<TargetId> {
        &self.machines
    }

    fn position(&self, demand: DemandId, target: TargetId) -> Result<usize, usize> {
        self.copies[demand].binary_search_by_key(&target, |copy| copy.target)
    }

    fn note_change(&mut self, target: TargetId, event: MemberEvent, env: &mut Env) {
        env.facts.push(Fact::Member { target, event, state: self.get(target).state() });
        self.changed.push(target);
    }

    pub(super) fn take_unreported(&mut self, target: TargetId) -> Vec<DemandId> {
        let mut demands = std::mem::take(&mut self.members[target].unreported);
        demands.sort_unstable();
        demands.dedup();
        demands
    }

    pub(super) fn report_copy(&mut self, demand: DemandId, target: TargetId) {
        if self.copy(demand, target).is_some() {
            self.report_later(demand, target);
        }
    }

    pub(super) fn report_later(&mut self, demand: DemandId, target: TargetId) {
        self.members[target].unreported.push(demand);
        self.changed.push(target);
    }

    /// Queues a report of every copy and bound demand. A re-created record has no status, and its bindings may have a
    /// stale one.
    pub(super) fn report_everything(&mut self, target: TargetId, bound: impl Iterator<Item = DemandId>) {
        let member = &mut self.members[target];
        member.unreported.extend(member.copies.iter().copied().chain(bound));
        self.changed.push(target);
    }

    pub(super) fn join(&mut self, target: TargetId, condition: Condition, env: &mut Env) {
        let TargetEntry { foreign: used, foreign_pending: pending, .. } = self.catalog.targets[target].clone();
        self.members[target] = Member { phase: Phase::Running, condition, used, pending, ..Member::default() };
        self.note_change(target, MemberEvent::Made, env);
    }

    pub(super) fn provision(&mut self, target: TargetId, env: &mut Env) {
        if self.machines.insert(target) {
            let member = &mut self.members[target];
            member.times_provisioned += 1;
            let done = env.now()
                + env
                    .choices
                    .about(ChoiceKind::Provision, Subject::Target(target), member.times_provisioned)
                    .delay(env.timing.provision);
            member.phase = Phase::Provisioning { done };
            env.engine.schedule(done, Event::Provisioned(target));
        }
    }

    pub(super) fn finish_provisioning(&mut self, target: TargetId, env: &mut Env) {
        if self.members[target].phase == (Phase::Provisioning { done: env.now() }) {
            self.members[target].phase = Phase::Running;
            self.note_change(target, MemberEvent::Made, env);
        }
    }

    pub(super) fn destroy(&mut self, target: TargetId, env: &mut Env) {
        self.members[target].phase = Phase::Absent;
        self.empty(target, ChangedBy::Fault, env);
        self.machines.remove(&target);
        self.members[target] = Member { times_provisioned: self.get(target).times_provisioned, ..Member::default() };
        self.note_change(target, MemberEvent::Destroyed, env);
    }

    /// Its copies run on, and belong to no demand any more.
    pub(super) fn leave(&mut self, target: TargetId, env: &mut Env) {
        self.members[target].has_left = true;
        for demand in self.get(target).copies().collect::<Vec<_>>() {
            if let Ok(index) = self.position(demand, target) {
                self.copies[demand][index].owner = Incarnation::default();
                self.note_same_counts(demand, target, env);
            }
        }
        self.note_change(target, MemberEvent::Left, env);
    }

    /// Has the detectors count a copy again, although its replicas have not changed.
    fn note_same_counts(&self, demand: DemandId, target: TargetId, env: &mut Env) {
        let counts = self.counts(demand, target);
        env.facts.push(Fact::Replicas { demand, target, before: counts, after: counts, changed_by: ChangedBy::Sync });
    }

    /// A member keeps its objects through a crash, and starts them all again.
    pub(super) fn set_condition(&mut self, target: TargetId, new: Condition, env: &mut Env) {
        let old = std::mem::replace(&mut self.members[target].condition, new.clone());
        if old == new {
            return;
        }
        self.note_change(target, MemberEvent::Altered, env);
        if old.crashed == new.crashed && old.capacity == new.capacity {
            return;
        }
        for demand in self.get(target).copies().collect::<Vec<_>>().into_iter().rev() {
            let room = self.room(demand, target);
            let most = if new.crashed { 0 } else { (self.counts(demand, target).admitted() + room).max(0) };
            self.change(demand, target, ChangedBy::Fault, env, |copy, _| copy.limit_admitted(most));
        }
        self.admit_waiting(target, env);
    }

    /// Replicas that have been running since before the run began.
    pub(super) fn place(&mut self, binding: &Binding, replicas: Replicas, env: &mut Env) {
        self.adopt(binding);
        let (replicas, _) = self.apply_override(binding, replicas);
        let running = self.room(binding.demand, binding.target).clamp(0, replicas);
        self.change(binding.demand, binding.target, ChangedBy::Member, env, |copy, _| {
            copy.counts = Counts { pending: replicas - running, starting: 0, running };
        });
    }

    pub(super) fn apply(&mut self, binding: &Binding, replicas: Replicas, env: &mut Env) {
        let (demand, target) = (binding.demand, binding.target);
        let room = self.room(demand, target);
        let adopted = self.adopt(binding);
        let (replicas, is_reassigned) = self.apply_override(binding, replicas);
        let shrinks = replicas < self.counts(demand, target).admitted();
        let before = self.counts(demand, target);
        self.change(demand, target, ChangedBy::Sync, env, |copy, env| {
            copy.limit_admitted(replicas);
            copy.counts.pending = replicas - copy.counts.admitted();
            copy.start(demand, room, env);
        });
        if (adopted || is_reassigned) && self.counts(demand, target) == before {
            self.note_same_counts(demand, target, env);
        }
        if shrinks {
            self.admit_waiting(target, env);
        }
    }

    /// The count that the copy gets, and whether that now stands for another assignment.
    fn apply_override(&mut self, binding: &Binding, assigned: Replicas) -> (Replicas, bool) {
        let (demand, target) = (binding.demand, binding.target);
        match (self.catalog.demands[demand].overrides.get(target), self.position(demand, target)) {
            (Some(count), Ok(index)) => {
                (count, self.copies[demand][index].overridden.replace(assigned) != Some(assigned))
            }
            _ => (assigned, false),
        }
    }

    /// The member could not apply the binding, and will say so.
    pub(super) fn refuse(&mut self, binding: &Binding) {
        if self.copy(binding.demand, binding.target).is_none_or(|copy| copy.owner == binding.owner) {
            self.adopt(binding);
        }
    }

    /// Does nothing if another binding has taken the copy over.
    pub(super) fn remove(&mut self, demand: DemandId, target: TargetId, binding: BindingId, env: &mut Env) {
        if self.copy(demand, target).is_some_and(|copy| copy.binding == binding) {
            self.drop_copy(demand, target, ChangedBy::Sync, env);
            self.admit_waiting(target, env);
        }
    }

    pub(super) fn empty(&mut self, target: TargetId, changed_by: ChangedBy, env: &mut Env) {
        // The control plane clears a member of workloads only.
        let goes = |demand: &DemandId| {
            changed_by == ChangedBy::Fault || self.catalog.demands[*demand].kind == DemandKind::Workload
        };
        for demand in self.get(target).copies().filter(goes).collect::<Vec<_>>() {
            self.drop_copy(demand, target, changed_by, env);
        }
    }

    pub(super) fn finish_starting(&mut self, demand: DemandId, target: TargetId, env: &mut Env) {
        self.change(demand, target, ChangedBy::Member, env, |copy, env| copy.finish_starting(env.now()));
    }

    /// Makes the copy if it is missing. Returns whether it passed to a new owner.
    fn adopt(&mut self, binding: &Binding) -> bool {
        let (demand, target) = (binding.demand, binding.target);
        let index = self.position(demand, target).unwrap_or_else(|index| {
            self.copies[demand].insert(index, MemberCopy::on(target));
            self.members[target].copies.insert(demand);
            index
        });
        let copy = &mut self.copies[demand][index];
        let adopted = copy.owner != binding.owner;
        (copy.binding, copy.owner, copy.generation) = (binding.id, binding.owner, binding.generation);
        self.report_copy(demand, target);
        adopted
    }

    fn drop_copy(&mut self, demand: DemandId, target: TargetId, changed_by: ChangedBy, env: &mut Env) {
        self.report_copy(demand, target);
        if self.copy(demand, target).is_some_and(|copy| copy.overridden.is_some() && copy.counts.total() == 0) {
            self.note_same_counts(demand, target, env);
        }
        self.change(demand, target, changed_by, env, |copy, _| copy.counts = Counts::default());
        if let Ok(index) = self.position(demand, target) {
            self.copies[demand].remove(index);
            self.members[target].copies.remove(&demand);
        }
    }

    fn admit_waiting(&mut self, target: TargetId, env: &mut Env) {
        if self.get(target).condition.crashed {
            return;
        }
        let next = |member: &Member, after: Bound<DemandId>| {
            let next = member.waiting.range((after, Bound::Unbounded)).next().copied();
            next.filter(|_| member.condition.capacity.room(&member.used, &member.smallest_request) > 0)
        };
        let mut after: Bound<DemandId> = Bound::Unbounded;
        while let Some(demand) = next(self.get(target), after) {
            after = Bound::Excluded(demand);
            let room = self.room(demand, target);
            if room > 0 {
                self.change(demand, target, ChangedBy::Member, env, |copy, env| copy.start(demand, room, env));
            }
        }
    }

    /// Every change to a copy's counts goes through here, which keeps the member's totals and the trace in step.
    fn change(
        &mut self,
        demand: DemandId,
        target: TargetId,
        changed_by: ChangedBy,
        env: &mut Env,
        edit: impl FnOnce(&mut MemberCopy, &mut Env),
    ) {
        let Ok(index) = self.position(demand, target) else { return };
        let copy = &mut self.copies[demand][index];
        let before = copy.counts;
        edit(copy, env);
        let after = copy.counts;
        if after == before {
            return;
        }
        let member = &mut self.members[target];
        member.used.add(self.catalog.demands[demand].request_on(target), after.admitted() - before.admitted());
        member.pending.add(self.catalog.demands[demand].request_on(target), after.pending - before.pending);
        if after.pending > 0 {
            let request = self.catalog.demands[demand].request_on(target);
            member.smallest_request =
                if member.waiting.is_empty() { request.clone() } else { member.smallest_request.least(request) };
            member.waiting.insert(demand);
        } else if before.pending > 0 {
            member.waiting.remove(&demand);
        }
        env.facts.push(Fact::Replicas { demand, target, before, after, changed_by });
        self.report_copy(demand, target);
    }
}
