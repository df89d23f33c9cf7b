//! Each demand's status, recounted only where something touched it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::everywhere::{among, is_ruled_out};
use super::status::{ReplicaStatus, StatusChange};
use super::tally::{ShortTargets, Tally};
use super::vacancies::Vacancies;
use crate::checks::reading::{eligibility, wants};
use crate::fleet::{Change, Demand, DemandId, FilterCache, IdMap, Mode, Replicas, TargetId, visits};
use crate::trace::{ChangedBy, Counts, Fact};
use crate::world::{MemberCopy, Truth};

/// A demand, with a target if only its copy or its room there has changed.
type Touch = (DemandId, Option<TargetId>);

/// If more targets change in one instant, the demands that go everywhere are counted afresh.
const FEW_TARGETS: usize = 8;

#[derive(Clone, Default)]
pub struct StatusTracker {
    statuses: IdMap<DemandId, ReplicaStatus>,
    touched: Vec<Touch>,
    changed_targets: Vec<TargetId>,
    /// The touches of the last instant, sorted.
    last_touched: Vec<Touch>,
    tallies: FxHashMap<DemandId, Tally>,
    has_moved: IdMap<DemandId, bool>,
    updated: BTreeSet<DemandId>,
    stopped: BTreeMap<DemandId, Replicas>,
    changes: Vec<StatusChange>,
    /// The demands that want a copy on every cluster.
    everywhere: BTreeSet<DemandId>,
    vacancies: Vacancies,
    matches: FilterCache,
}

impl StatusTracker {
    pub fn status(&self, demand: DemandId) -> ReplicaStatus {
        self.statuses[demand]
    }

    /// Of the last instant, for every demand that something touched.
    pub fn changes(&self) -> &[StatusChange] {
        &self.changes
    }

    /// The targets on which the last instant changed the demand. Absent if it changed in any other way too.
    pub fn touched_on(&self, demand: DemandId) -> Option<impl Iterator<Item = TargetId>> {
        let from = &self.last_touched[self.last_touched.partition_point(|(id, _)| *id < demand)..];
        let is_local = from.first().is_some_and(|(id, target)| *id == demand && target.is_some());
        is_local.then(|| from.iter().take_while(move |(id, _)| *id == demand).filter_map(|(_, target)| *target))
    }

    /// Absent unless it is wide and goes everywhere.
    pub fn short_on(&self, demand: &Demand) -> Option<&ShortTargets> {
        self.tallies.get(&demand.id).filter(|_| wants::is_everywhere(demand)).map(|it| &it.short_on)
    }

    /// Whether the last instant changed more than its copies or its room on single targets.
    pub fn has_changed_as_a_whole(&self, demand: DemandId) -> bool {
        self.last_touched.binary_search(&(demand, None)).is_ok()
    }

    pub fn observe(&mut self, facts: &[Fact], truth: Truth<'_>) {
        self.vacancies.note_copies(facts, truth);
        for fact in facts {
            match fact {
                Fact::Replicas { demand, target, before, after, changed_by } => {
                    self.touched.push((*demand, Some(*target)));
                    self.has_moved[*demand] |= *changed_by != ChangedBy::Fault;
                    if after.running < before.running
                        && self.everywhere.contains(demand)
                        && !truth.members.get(*target).condition.crashed
                    {
                        *self.stopped.entry(*demand).or_default() += before.running - after.running;
                    }
                    let is_update = *changed_by == ChangedBy::Release;
                    self.updated.extend(is_update.then_some(*demand));
                    if before.admitted() != after.admitted() || is_update {
                        self.vacancies.recheck(truth, *target, |id| self.touched.push((id, Some(*target))));
                    }
                }
                Fact::Write { change: Change::Demand { new, .. }, .. } => {
                    self.touched.push((new.id, None));
                    self.vacancies.note_edit(new.id);
                }
                Fact::Write { change: Change::Target { old, new, gone }, .. } => {
                    let has_changed = eligibility::may_have_changed(old.as_deref(), new, *gone);
                    self.changed_targets.extend(has_changed.then_some(new.id));
                }
                Fact::Revision { demand, target, .. } => self.touched.push((*demand, Some(*target))),
                Fact::Member { target, .. } => self.changed_targets.push(*target),
                _ => {}
            }
        }
    }

    /// What a demand that goes everywhere wants changes with the fleet.
    fn touch_for_changed_targets(&mut self) {
        if self.changed_targets.len() > FEW_TARGETS {
            self.touched.extend(self.everywhere.iter().map(|id| (*id, None)));
        } else {
            for target in &self.changed_targets {
                self.touched.extend(self.everywhere.iter().map(|id| (*id, Some(*target))));
            }
        }
        self.changed_targets.clear();
    }

    pub fn end_instant(&mut self, truth: Truth<'_>) {
        self.touch_for_changed_targets();
        let mut touched = std::mem::take(&mut self.touched);
        touched.sort_unstable();
        touched.dedup();
        self.changes.clear();
        for touches in touched.chunk_by(|one, other| one.0 == other.0) {
            let (id, demand) = (touches[0].0, truth.hub.active_demand(touches[0].0));
            let after = demand.and_then(|it| self.update_tally(it, touches, truth)).unwrap_or_else(|| {
                self.everywhere.remove(&id);
                let tally =
                    demand.filter(|_| touches[0].1.is_some()).and_then(|it| Tally::new(truth, it, &mut self.matches));
                match tally {
                    Some(tally) => _ = self.tallies.insert(id, tally),
                    None if self.tallies.is_empty() => {}
                    None => _ = self.tallies.remove(&id),
                }
                demand.map(|demand| self.count(demand, truth)).unwrap_or_default()
            });
            self.changes.push(StatusChange {
                demand: id,
                before: std::mem::replace(&mut self.statuses[id], after),
                after,
                has_moved: std::mem::take(&mut self.has_moved[id]),
                was_updated: self.updated.remove(&id),
                stopped: self.stopped.remove(&id).unwrap_or(0),
            });
        }
        self.touched = std::mem::replace(&mut self.last_touched, touched);
        self.touched.clear();
    }

    /// Absent unless it has a tally that is enough.
    fn update_tally(&mut self, demand: &Demand, touches: &[Touch], truth: Truth<'_>) -> Option<ReplicaStatus> {
        let tally = self.tallies.get_mut(&demand.id)?;
        for (_, target) in touches {
            let target = (*target)?;
            tally.update(truth, demand, target, |fits| self.vacancies.add(truth, demand, target, fits));
        }
        let status = tally.status(demand).unwrap_or_else(|| self.count(demand, truth));
        debug_assert_eq!(status, visits::uncounted(|| self.count(demand, truth)), "a tally is out of date");
        Some(status)
    }

    fn count(&mut self, demand: &Demand, truth: Truth<'_>) -> ReplicaStatus {
        let mut status = self.count_as(MemberCopy::as_assigned, demand, truth);
        let copies = truth.members.copies(demand.id).iter().filter(|copy| copy.owner == demand.incarnation);
        if copies.clone().any(MemberCopy::is_updating) {
            status.being_updated = self.count_as(MemberCopy::as_before_update, demand, truth).met - status.met;
        }
        if copies.clone().all(|copy| copy.overridden.is_none()) {
            return status;
        }
        let pods: Replicas = copies.map(|copy| copy.counts.running).sum();
        ReplicaStatus { unassigned_pods: pods - status.met, ruled_out: 0, ..status }
    }

    fn count_as(
        &mut self,
        counts: impl Fn(&MemberCopy) -> Counts + Copy,
        demand: &Demand,
        truth: Truth<'_>,
    ) -> ReplicaStatus {
        let copies = truth.members.copies(demand.id).iter().filter(|copy| copy.owner == demand.incarnation);
        let counted = |copy: &MemberCopy| wants::counted(demand, counts(copy).running);
        let each = copies.clone().map(counted);
        let running: Replicas = each.clone().sum();
        let status = ReplicaStatus {
            owner: demand.incarnation,
            wanted: wants::total(demand),
            met: running,
            running,
            ..ReplicaStatus::default()
        };
        if demand.policy.mode == Mode::Divide {
            return status;
        }
        if wants::is_everywhere(demand) {
            let (wanted, met) = self.count_everywhere(counts, demand, truth);
            if wanted > 0 {
                let ruled_out = copies.filter(|copy| is_ruled_out(truth, demand, copy.target)).map(counted).sum();
                return ReplicaStatus { wanted, met, ruled_out, ..status };
            }
        }
        let mut each: SmallVec<[Replicas; 8]> = each.collect();
        each.sort_unstable();
        ReplicaStatus { met: each.iter().rev().take(demand.clusters.unwrap_or(1) as usize).sum(), ..status }
    }

    fn count_everywhere(
        &mut self,
        counts: impl Fn(&MemberCopy) -> Counts,
        demand: &Demand,
        truth: Truth<'_>,
    ) -> (Replicas, Replicas) {
        self.everywhere.insert(demand.id);
        let matching = self
            .matches
            .passing(truth.hub, demand.policy.id, |target| eligibility::is_matching(&demand.policy, target));
        let on_vacancy = |target: TargetId, fits: bool| self.vacancies.add(truth, demand, target, fits);
        let targets = among(truth, demand, matching, on_vacancy);
        let copies = targets.iter().filter_map(|target| wants::copy_on(truth, demand, *target));
        let running = copies.map(|copy| wants::counted(demand, counts(copy).running));
        (demand.replicas * targets.len() as Replicas, running.sum())
    }
}
