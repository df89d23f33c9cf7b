//! How much each demand wants and how much of that truly runs, recounted only for those that something touched.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::reading::{eligibility, fit, room, spread, wants};
use crate::fleet::{Change, Demand, DemandId, FilterCache, IdMap, Incarnation, Mode, Name, Replicas, Target, TargetId};
use crate::trace::{ChangedBy, Counts, Fact};
use crate::world::{MemberCopy, Truth};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReplicaStatus {
    pub owner: Incarnation,
    pub wanted: Replicas,
    /// What runs and counts towards `wanted`.
    pub met: Replicas,
    /// What runs anywhere, but no more of a duplicate on one cluster than it asks for.
    pub running: Replicas,
    /// How many more pods truly run than `met` says, because an override sets a count. It can be negative.
    pub unassigned_pods: Replicas,
    /// How many more would count towards `wanted`, had updates not stopped them.
    pub being_updated: Replicas,
}

impl ReplicaStatus {
    pub fn pods(self) -> Replicas {
        self.met + self.unassigned_pods
    }

    /// As if updates had stopped nothing.
    pub fn updates_aside(self) -> Self {
        let (met, running) = (self.met + self.being_updated, self.running + self.being_updated);
        Self { met, running, being_updated: 0, ..self }
    }

    pub fn missing(self) -> Replicas {
        (self.wanted - self.met).max(0)
    }
}

/// What the events of one instant did to one demand.
#[derive(Clone, Copy, Debug)]
pub struct StatusChange {
    pub demand: DemandId,
    pub before: ReplicaStatus,
    pub after: ReplicaStatus,
    /// Whether its replicas changed, other than by a fault.
    pub has_moved: bool,
    /// Whether an update has changed them.
    pub was_updated: bool,
}

impl StatusChange {
    pub fn updates_aside(self) -> Self {
        Self { before: self.before.updates_aside(), after: self.after.updates_aside(), ..self }
    }
}

#[derive(Clone, Default)]
pub struct StatusTracker {
    statuses: IdMap<DemandId, ReplicaStatus>,
    touched: Vec<DemandId>,
    has_moved: IdMap<DemandId, bool>,
    updated: BTreeSet<DemandId>,
    changes: Vec<StatusChange>,
    /// The demands that want a copy on every cluster. What they want changes with the fleet.
    everywhere: BTreeSet<DemandId>,
    /// Those of them that lack a copy on an eligible target, and whether one would fit.
    vacancies: IdMap<TargetId, BTreeMap<DemandId, bool>>,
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

    pub fn observe(&mut self, facts: &[Fact], truth: Truth<'_>) {
        let mut fleet_changed = false;
        for fact in facts {
            match fact {
                Fact::Replicas { demand, target, before, after, changed_by } => {
                    self.touched.push(*demand);
                    self.has_moved[*demand] |= *changed_by != ChangedBy::Fault;
                    let is_update = *changed_by == ChangedBy::Release;
                    self.updated.extend(is_update.then_some(*demand));
                    if before.admitted() != after.admitted() || is_update {
                        self.recheck_vacancies(*target, truth);
                    }
                }
                Fact::Write { change: Change::Demand { new, .. }, .. } => self.touched.push(new.id),
                Fact::Write { change: Change::Target { old, new, gone }, .. } => {
                    fleet_changed |= eligibility::may_have_changed(old.as_deref(), new, *gone);
                }
                Fact::Revision { demand, .. } => self.touched.push(*demand),
                Fact::Member { .. } => fleet_changed = true,
                _ => {}
            }
        }
        if fleet_changed {
            self.touched.extend(&self.everywhere);
        }
    }

    fn recheck_vacancies(&mut self, target: TargetId, truth: Truth<'_>) {
        self.vacancies[target].retain(|id, fitted| {
            let fits =
                truth.hub.active_demand(*id).map(|demand| room::truly_on_member(truth, *id, target) >= demand.replicas);
            if fits != Some(*fitted) {
                self.touched.push(*id);
            }
            fits == Some(*fitted)
        });
    }

    pub fn end_instant(&mut self, truth: Truth<'_>) {
        let mut touched = std::mem::take(&mut self.touched);
        touched.sort_unstable();
        touched.dedup();
        self.changes.clear();
        for id in touched.drain(..) {
            self.everywhere.remove(&id);
            let after = truth.hub.active_demand(id).map(|demand| self.count(demand, truth)).unwrap_or_default();
            self.changes.push(StatusChange {
                demand: id,
                before: std::mem::replace(&mut self.statuses[id], after),
                after,
                has_moved: std::mem::take(&mut self.has_moved[id]),
                was_updated: self.updated.remove(&id),
            });
        }
        self.touched = touched;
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
        ReplicaStatus { unassigned_pods: pods - status.met, ..status }
    }

    fn count_as(
        &mut self,
        counts: impl Fn(&MemberCopy) -> Counts + Copy,
        demand: &Demand,
        truth: Truth<'_>,
    ) -> ReplicaStatus {
        let copies = truth.members.copies(demand.id).iter().filter(|copy| copy.owner == demand.incarnation);
        let each = copies.map(|copy| wants::counted(demand, counts(copy).running));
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
                return ReplicaStatus { wanted, met, ..status };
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
        let matching = self.matches.passing(truth.hub, demand.policy.id, |target| is_matching(demand, target));
        let on_vacancy = |target: TargetId, fits: bool| _ = self.vacancies[target].insert(demand.id, fits);
        let targets = among(truth, demand, matching, on_vacancy);
        let copies = targets.iter().filter_map(|target| wants::copy_on(truth, demand, *target));
        let running = copies.map(|copy| wants::counted(demand, counts(copy).running));
        (demand.replicas * targets.len() as Replicas, running.sum())
    }
}

fn is_matching(demand: &Demand, target: &Target) -> bool {
    !target.is_terminating() && eligibility::may_stay(&demand.policy, target)
}

/// The clusters on which a demand that goes everywhere wants a copy.
pub fn wanted_on(truth: Truth<'_>, demand: &Demand) -> Vec<TargetId> {
    among(truth, demand, truth.hub.targets().filter(|it| is_matching(demand, it)).map(|it| it.id), |_, _| {})
}

/// Those that hold a copy or could take one. `on_vacancy` is told whether a copy fits on each open one that has none.
fn among(
    truth: Truth<'_>,
    demand: &Demand,
    matching: impl Iterator<Item = TargetId>,
    mut on_vacancy: impl FnMut(TargetId, bool),
) -> Vec<TargetId> {
    let (policy, record) = (&demand.policy, |id: &TargetId| truth.hub.target(*id));
    let is_wanted = |id: &TargetId| {
        let condition = &truth.members.get(*id).condition;
        if wants::replicas_on(truth, demand, *id).total() > 0 {
            return !condition.crashed && eligibility::missing_api(policy, &condition.apis).is_none();
        }
        let (is_open, fits) = (
            record(id).is_some_and(|it| fit::is_truly_open(truth, demand, it)),
            room::truly_on_member(truth, demand.id, *id) >= demand.replicas,
        );
        if is_open {
            on_vacancy(*id, fits);
        }
        is_open && fits
    };
    let mut targets: Vec<TargetId> = matching.filter(is_wanted).collect();
    if policy.rules.alternatives.is_some() {
        let is_in = |alternative, id: &TargetId| record(id).is_some_and(|it| eligibility::is_in(alternative, it));
        let first_usable = || eligibility::alternatives(policy).find(|it| targets.iter().any(|id| is_in(*it, id)));
        let alternative = wants::alternative_in_use(truth, demand).or_else(first_usable).flatten();
        targets.retain(|id| is_in(alternative, id));
    }
    // A spread that counts values leaves the choice of them to the scheduler.
    for limit in spread::limits(truth, demand).iter().filter(|it| it.min_values.or(it.max_values).is_some()) {
        let copies =
            wants::copies(truth, demand).filter(|(target, counts)| counts.total() > 0 && targets.contains(&target.id));
        let in_use: BTreeSet<&Name> = copies.filter_map(|(target, _)| target.spec.labels.get(&limit.by)).collect();
        targets.retain(|id| {
            record(id).and_then(|it| it.spec.labels.get(&limit.by)).is_some_and(|value| in_use.contains(value))
        });
    }
    targets
}
