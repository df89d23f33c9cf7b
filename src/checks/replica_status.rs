//! How much each demand wants and how much of that truly runs, recounted only for those that something touched.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::fit;
use crate::fleet::{Change, Demand, DemandId, FilterCache, IdMap, Incarnation, Mode, Replicas, TargetId};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReplicaStatus {
    pub owner: Incarnation,
    pub wanted: Replicas,
    /// What runs and counts towards `wanted`.
    pub met: Replicas,
    /// What runs anywhere, but no more of a duplicate on one cluster than it asks for.
    pub running: Replicas,
}

impl ReplicaStatus {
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
}

#[derive(Default)]
pub struct StatusTracker {
    statuses: IdMap<DemandId, ReplicaStatus>,
    touched: Vec<DemandId>,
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
                Fact::Replicas { demand, target, before, after, .. } => {
                    self.touched.push(*demand);
                    if before.admitted() != after.admitted() {
                        self.recheck_vacancies(*target, truth);
                    }
                }
                Fact::Write { change: Change::Demand { new, .. }, .. } => self.touched.push(new.id),
                Fact::Write { change: Change::Target { old, new, gone }, .. } => {
                    fleet_changed |= *gone || old.as_ref().is_none_or(|old| old.filters_differently(new));
                }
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
            let fits = truth.hub.active_demand(*id).map(|demand| truth.members.room(*id, target) >= demand.replicas);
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
            });
        }
        self.touched = touched;
    }

    fn count(&mut self, demand: &Demand, truth: Truth<'_>) -> ReplicaStatus {
        let copies = truth.members.copies(demand.id).iter().filter(|copy| copy.owner == demand.incarnation);
        let each = copies.map(|copy| demand.counted_replicas(copy.counts.running));
        let running: Replicas = each.clone().sum();
        let status = ReplicaStatus { owner: demand.incarnation, wanted: demand.wanted(), met: running, running };
        if demand.policy.mode == Mode::Divide {
            return status;
        }
        if demand.goes_everywhere() {
            let (wanted, met) = self.count_everywhere(demand, truth);
            if wanted > 0 {
                return ReplicaStatus { wanted, met, ..status };
            }
        }
        let mut each: SmallVec<[Replicas; 8]> = each.collect();
        each.sort_unstable();
        ReplicaStatus { met: each.iter().rev().take(demand.clusters.unwrap_or(1) as usize).sum(), ..status }
    }

    /// Counts each cluster that is not terminating, matches the demand, and holds a copy or could take one.
    fn count_everywhere(&mut self, demand: &Demand, truth: Truth<'_>) -> (Replicas, Replicas) {
        self.everywhere.insert(demand.id);
        let policy = &demand.policy;
        let (mut wanted, mut met): (Replicas, Replicas) = (0, 0);
        for id in self.matches.passing(truth.hub, policy.id, |it| !it.is_terminating() && policy.mismatch(it).is_none())
        {
            let (condition, own) = (&truth.members.get(id).condition, fit::replicas_on(truth, demand, id));
            let hosts_copy = if own.total() > 0 {
                !condition.crashed && condition.apis.serve(&policy.apis)
            } else if truth.hub.target(id).is_some_and(|target| fit::is_eligible(truth, demand, target)) {
                let fits = truth.members.room(demand.id, id) >= demand.replicas;
                self.vacancies[id].insert(demand.id, fits);
                fits
            } else {
                false
            };
            if hosts_copy {
                wanted += demand.replicas;
                met += demand.counted_replicas(own.running);
            }
        }
        (wanted, met)
    }
}
