//! Layer 1: what really runs on each cluster and shard.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::chooser::ChoiceKind;
use super::copies::Copies;
use super::copy::{MemberCopy, Update};
use super::env::{Env, Event};
use super::member::{Condition, Member, Phase};
use super::updates;
use super::zones::Zones;
use crate::fleet::{
    BindingId, Catalog, DemandId, DemandKind, IdMap, Incarnation, Replicas, Revision, RevisionNumber, Subject, Tail,
    TargetEntry, TargetId, visits,
};
use crate::runtime::Work;
use crate::trace::{ChangedBy, Counts, Fact, Failure, MemberEvent, UpdateStage};

#[derive(Clone)]
pub struct Members {
    catalog: Arc<Catalog>,
    members: IdMap<TargetId, Member>,
    copies: IdMap<DemandId, Copies>,
    /// The machines that were made on demand and not destroyed, as their cloud would list them.
    machines: BTreeSet<TargetId>,
    /// The members that have something to report since this was last emptied.
    pub(super) changed: Vec<TargetId>,
    /// Each that has changed, or on which a copy has.
    log: Tail,
    /// Whether any has ever misreported or refused deletes. Most runs have none, and need not look.
    pub has_misbehaved: bool,
    /// Whether any has ever been given a new revision.
    pub has_had_release: bool,
    /// Where each revision never becomes ready, sorted.
    pub(super) failing: FxHashMap<(DemandId, RevisionNumber), Arc<[TargetId]>>,
}

impl Members {
    pub(super) fn new(catalog: &Arc<Catalog>) -> Self {
        Self {
            catalog: Arc::clone(catalog),
            members: IdMap::default(),
            copies: IdMap::with_capacity(catalog.demands.iter().len()),
            machines: BTreeSet::new(),
            changed: Vec::new(),
            log: Tail::default(),
            has_misbehaved: false,
            has_had_release: false,
            failing: FxHashMap::default(),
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
    pub(super) fn copy_mut(&mut self, demand: DemandId, target: TargetId) -> &mut MemberCopy {
        self.copies[demand].get_or_make(target).0
    }

    pub fn copies(&self, demand: DemandId) -> &Copies {
        &self.copies[demand]
    }

    pub fn copy_count(&self, demand: DemandId) -> usize {
        self.copies[demand].len()
    }

    pub fn copy(&self, demand: DemandId, target: TargetId) -> Option<&MemberCopy> {
        self.copies[demand].get(target)
    }

    pub fn counts(&self, demand: DemandId, target: TargetId) -> Counts {
        self.copy(demand, target).map(|copy| copy.counts).unwrap_or_default()
    }

    /// How many more replicas fit, of the size that the demand's copy there has.
    pub fn room(&self, demand: DemandId, target: TargetId) -> Replicas {
        let copy = (!self.catalog.sizes.is_empty()).then(|| self.copy(demand, target)).flatten();
        let request = self.catalog.request_on(demand, target, copy.map(|it| it.size).unwrap_or_default().into());
        let member = self.get(target);
        if member.condition.degraded { 0 } else { member.condition.capacity.room(&member.used, &request) }
    }

    pub fn machines(&self) -> &BTreeSet<TargetId> {
        &self.machines
    }

    pub fn log(&self) -> &Tail {
        &self.log
    }

    fn add_to_log(&mut self, target: TargetId) {
        self.log.push(target, self.members.iter().len());
    }

    fn note_change(&mut self, target: TargetId, event: MemberEvent, env: &mut Env) {
        self.add_to_log(target);
        let condition = &self.get(target).condition;
        self.has_misbehaved |= condition.misreport.is_some() || !condition.undeletable.is_empty();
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
        let unreported = &mut self.members[target].unreported;
        unreported.extend((unreported.last() != Some(&demand)).then_some(demand));
        self.changed.push(target);
    }

    /// Queues a report of every copy and bound demand. A re-created record has no status, and its bindings may have a
    /// stale one.
    pub(super) fn report_everything(&mut self, target: TargetId, bound: impl Iterator<Item = DemandId>) {
        let member = &mut self.members[target];
        member.unreported.extend(member.copies.iter().chain(bound));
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
        for demand in self.get(target).copies().collect::<Vec<_>>() {
            self.drop_copy(demand, target, ChangedBy::Fault, env);
        }
        self.machines.remove(&target);
        self.members[target] = Member { times_provisioned: self.get(target).times_provisioned, ..Member::default() };
        self.note_change(target, MemberEvent::Destroyed, env);
    }

    /// Its copies run on, and belong to no demand any more.
    pub(super) fn leave(&mut self, target: TargetId, env: &mut Env) {
        self.members[target].has_left = true;
        for demand in self.get(target).copies().collect::<Vec<_>>() {
            if let Some(copy) = self.copies[demand].get_mut(target) {
                copy.owner = Incarnation::default();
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
        if env.focus.is_some() && (&old.misreport, &old.undeletable) != (&new.misreport, &new.undeletable) {
            let (misreports, refuses_deletes) = (new.misreport.is_some(), !new.undeletable.is_empty());
            env.facts.push(Fact::Conduct { target, misreports, refuses_deletes });
        }
        if old.runs_nothing() == new.runs_nothing() && (&old.capacity, &old.zones) == (&new.capacity, &new.zones) {
            return;
        }
        if old.zones != new.zones {
            self.follow_zones(target, &old.zones, env);
        }
        for demand in self.get(target).copies().collect::<Vec<_>>().into_iter().rev() {
            let room = self.room(demand, target);
            let most = if new.runs_nothing() { 0 } else { (self.counts(demand, target).admitted() + room).max(0) };
            self.change(demand, target, ChangedBy::Fault, env, |copy, _| copy.limit_admitted(most));
        }
        self.admit_waiting(target, env);
    }

    /// Stops what ran in the zones that are newly lost, foreign load included.
    fn follow_zones(&mut self, target: TargetId, before: &Zones, env: &mut Env) {
        let zones = self.get(target).condition.zones.clone();
        for demand in self.get(target).copies().collect::<Vec<_>>() {
            let most = zones.survivors(before, self.counts(demand, target).admitted());
            self.change(demand, target, ChangedBy::Fault, env, |copy, _| copy.limit_admitted(most));
        }
        let (member, foreign) = (&mut self.members[target], &self.catalog.targets[target].foreign);
        member.used.add(&member.stranded, 1);
        member.pending.add(&member.stranded, -1);
        member.stranded = zones.stranded(foreign, &member.used.less(foreign), &member.condition.capacity);
        member.used.add(&member.stranded, -1);
        member.pending.add(&member.stranded, 1);
    }

    /// Replicas that have been running since before the run began.
    pub(super) fn place(&mut self, work: &Work, replicas: Replicas, env: &mut Env) {
        self.adopt(work);
        let (replicas, _) = self.apply_override(work, replicas);
        let running = self.room(work.demand, work.target).clamp(0, replicas);
        let fails = self.fails_on(work.demand, work.revision.number, work.target);
        self.change(work.demand, work.target, ChangedBy::Member, env, |copy, _| {
            copy.revision = if fails { copy.revision } else { work.revision };
            copy.counts = Counts { pending: replicas - running, starting: 0, running };
        });
        self.give_revision(work.demand, work.target, work.revision, env);
    }

    pub(super) fn apply(&mut self, work: &Work, replicas: Replicas, env: &mut Env) {
        let (demand, target) = (work.demand, work.target);
        let adopted = self.adopt(work);
        if self.counts(demand, target).total() == 0 {
            self.give_revision(demand, target, work.revision, env);
        }
        let room = self.room(demand, target);
        let (replicas, is_reassigned) = self.apply_override(work, replicas);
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
        self.give_revision(demand, target, work.revision, env);
        if shrinks {
            self.admit_waiting(target, env);
        }
    }

    /// The count that the copy gets, and whether that now stands for another assignment.
    fn apply_override(&mut self, work: &Work, assigned: Replicas) -> (Replicas, bool) {
        let (demand, target) = (work.demand, work.target);
        match (self.catalog.demands[demand].overrides.get(target), self.copies[demand].get_mut(target)) {
            (Some(count), Some(copy)) => (count, copy.overridden.replace(assigned) != Some(assigned)),
            _ => (assigned, false),
        }
    }

    /// The member could not apply the binding, and will say so.
    pub(super) fn refuse(&mut self, work: &Work) {
        if self.copy(work.demand, work.target).is_none_or(|copy| copy.owner == work.owner) {
            self.adopt(work);
        }
    }

    /// Does nothing if another binding has taken the copy over.
    pub(super) fn remove(
        &mut self,
        demand: DemandId,
        target: TargetId,
        binding: BindingId,
        env: &mut Env,
    ) -> Result<(), Failure> {
        if self.copy(demand, target).is_some_and(|copy| copy.binding == binding) {
            if self.get(target).condition.refuses_to_delete(demand) {
                return Err(Failure::DeleteRefused);
            }
            self.drop_copy(demand, target, ChangedBy::Sync, env);
            self.admit_waiting(target, env);
        }
        Ok(())
    }

    /// Removes each workload's copy that it can.
    pub(super) fn remove_workloads(&mut self, target: TargetId, env: &mut Env) -> Result<(), Failure> {
        let member = self.get(target);
        let workloads = member.copies().filter(|id| self.catalog.demands[*id].kind == DemandKind::Workload);
        let (kept, removed): (Vec<DemandId>, Vec<DemandId>) =
            workloads.partition(|id| member.condition.refuses_to_delete(*id));
        removed.into_iter().for_each(|demand| self.drop_copy(demand, target, ChangedBy::Sync, env));
        if kept.is_empty() {
            return Ok(());
        }
        self.admit_waiting(target, env);
        Err(Failure::DeleteRefused)
    }

    pub(super) fn finish_starting(&mut self, demand: DemandId, target: TargetId, env: &mut Env) {
        self.change(demand, target, ChangedBy::Member, env, |copy, env| copy.finish_starting(env.now()));
        self.finish_update(demand, target, env);
    }

    /// Makes the copy if it is missing. Returns whether it passed to a new owner.
    fn adopt(&mut self, work: &Work) -> bool {
        let (demand, target) = (work.demand, work.target);
        self.add_to_log(target);
        let (copy, is_new) = self.copies[demand].get_or_make(target);
        if is_new {
            self.members[target].copies.insert(demand);
        }
        let adopted = copy.owner != work.owner;
        (copy.binding, copy.owner, copy.generation) = (work.binding, work.owner, work.generation);
        self.report_copy(demand, target);
        adopted
    }

    fn drop_copy(&mut self, demand: DemandId, target: TargetId, changed_by: ChangedBy, env: &mut Env) {
        self.report_copy(demand, target);
        if self.copy(demand, target).is_some_and(|copy| copy.overridden.is_some() && copy.counts.total() == 0) {
            self.note_same_counts(demand, target, env);
        }
        self.change(demand, target, changed_by, env, |copy, _| (copy.counts, copy.update) = Default::default());
        if self.copies[demand].remove(target) {
            self.members[target].copies.remove(demand);
        }
    }

    fn admit_waiting(&mut self, target: TargetId, env: &mut Env) {
        if self.get(target).condition.runs_nothing() {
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
        self.resume_updates(target, env);
    }

    pub fn fails_on(&self, demand: DemandId, revision: RevisionNumber, target: TargetId) -> bool {
        self.failing.get(&(demand, revision)).is_some_and(|targets| targets.binary_search(&target).is_ok())
    }

    fn give_revision(&mut self, demand: DemandId, target: TargetId, revision: Revision, env: &mut Env) {
        let Some(copy) = self.copy(demand, target).filter(|copy| copy.revision != revision) else { return };
        let (has_old, fails) = (copy.counts.running > 0, self.fails_on(demand, revision.number, target));
        self.has_had_release = true;
        let stage = if fails { UpdateStage::Failing } else { UpdateStage::Begun };
        env.facts.push(Fact::Revision { demand, target, revision: revision.number, stage });
        self.change(demand, target, ChangedBy::Release, env, |copy, _| {
            (copy.revision, copy.fails) = (revision, fails);
            if has_old {
                updates::begin(copy);
            } else {
                copy.limit_admitted(0);
                (copy.size, copy.update) = (revision.size, None);
            }
        });
        self.admit_waiting(target, env);
    }

    /// Starts the new replicas of each update that has been waiting, if they can start now.
    fn resume_updates(&mut self, target: TargetId, env: &mut Env) {
        visits::add(self.get(target).waiting_updates.len());
        for demand in self.get(target).waiting_updates.iter().copied().collect::<Vec<_>>() {
            let can_finish = |copy: &MemberCopy| updates::can_finish(self.get(target), &self.catalog, demand, copy);
            if self.copy(demand, target).is_some_and(can_finish) {
                self.change(demand, target, ChangedBy::Release, env, |copy, env| {
                    let due = Some(copy.schedule_start(demand, env));
                    copy.update = copy.update.map(|it| Update { due, ..it });
                });
            }
        }
    }

    /// Ends the copy's update, if it is due now.
    fn finish_update(&mut self, demand: DemandId, target: TargetId, env: &mut Env) {
        let is_due = |copy: &&MemberCopy| copy.update.is_some_and(|it| it.due == Some(env.now()));
        let Some(copy) = self.copy(demand, target).filter(is_due) else { return };
        if !updates::can_finish(self.get(target), &self.catalog, demand, copy) {
            let wait = |copy: &mut MemberCopy, _: &mut Env| copy.update.iter_mut().for_each(|it| it.due = None);
            return self.change(demand, target, ChangedBy::Release, env, wait);
        }
        let (fitting, revision) = (updates::room(self.get(target), &self.catalog, demand, copy, 0), copy.revision);
        self.change(demand, target, ChangedBy::Release, env, |copy, _| updates::finish(copy, fitting));
        env.facts.push(Fact::Revision { demand, target, revision: revision.number, stage: UpdateStage::Done });
        self.report_copy(demand, target);
        self.admit_waiting(target, env);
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
        self.add_to_log(target);
        let Some(copy) = self.copies[demand].get_mut(target) else { return };
        let (before, old_size, was_updating) = (copy.counts, copy.size, copy.is_updating());
        edit(copy, env);
        if was_updating || copy.is_updating() {
            let member = &mut self.members[target];
            member.updates = member.updates + u32::from(copy.is_updating()) - u32::from(was_updating);
            match copy.has_waiting_update() {
                true => member.waiting_updates.insert(demand),
                false => member.waiting_updates.remove(&demand),
            };
        }
        let (after, size) = (copy.counts, copy.size);
        if (after, size) == (before, old_size) {
            return;
        }
        let (member, request) = (&mut self.members[target], self.catalog.request_on(demand, target, size.into()));
        if size != old_size {
            for (request, sign) in [(&self.catalog.request_on(demand, target, old_size.into()), -1), (&request, 1)] {
                member.used.add(request, sign * before.admitted());
                member.pending.add(request, sign * before.pending);
            }
        }
        member.used.add(&request, after.admitted() - before.admitted());
        member.pending.add(&request, after.pending - before.pending);
        if after.pending > 0 {
            member.smallest_request =
                if member.waiting.is_empty() { request.into_owned() } else { member.smallest_request.least(&request) };
            member.waiting.insert(demand);
        } else if before.pending > 0 {
            member.waiting.remove(&demand);
        }
        env.facts.push(Fact::Replicas { demand, target, before, after, changed_by });
        self.report_copy(demand, target);
    }
}
