//! Follows whether each short demand has somewhere to go.
//!
//! It remembers one target where the demand fits, and searches the fleet again only when it no longer fits there.

use std::collections::BTreeSet;

use crate::checks::reading::fit::{self, Fit, Fits};
use crate::checks::reading::{eligibility, room, wants};
use crate::checks::recheck::Recheck;
use crate::fleet::{Change, Demand, DemandId, IdMap, ResourceRequests, TargetId};
use crate::trace::{ChangedBy, Fact};
use crate::world::Truth;

#[derive(Clone, Default)]
struct FittingDemands {
    demands: BTreeSet<DemandId>,
    /// The most that any of them asks of each resource. While this fits, they all do.
    largest_request: ResourceRequests,
}

#[derive(Clone, Default)]
pub struct FitCache {
    fits: IdMap<DemandId, Option<Fit>>,
    by_target: IdMap<TargetId, FittingDemands>,
    unfit: BTreeSet<DemandId>,
    /// Those whose answer a change anywhere could turn.
    pub sampled: Recheck,
}

impl FitCache {
    /// Adds the demands whose answer the fact may have changed.
    pub fn add_affected(&mut self, fact: &Fact, truth: Truth<'_>, dirty: &mut Vec<DemandId>) {
        self.sampled.observe(fact, truth.now);
        let (target, worse, better) = match fact {
            Fact::Replicas { target, changed_by: ChangedBy::Release, .. } | Fact::Revision { target, .. } => {
                (*target, true, true)
            }
            Fact::Replicas { target, before, after, .. } => {
                let (member, fitting) = (truth.members.get(*target), &self.by_target[*target]);
                let tight = || room::beside(&member.condition.capacity, &member.used, &fitting.largest_request) == 0;
                (*target, after.admitted() > before.admitted() && tight(), after.admitted() < before.admitted())
            }
            Fact::Member { target, .. } => {
                dirty.extend(truth.hub.demands_on(*target));
                (*target, true, true)
            }
            Fact::Write { change: Change::Target { old, new, gone }, .. }
                if eligibility::may_have_changed(old.as_deref(), new, *gone)
                    || old.as_ref().is_some_and(|old| old.report.has_stalled != new.report.has_stalled) =>
            {
                (new.id, true, true)
            }
            Fact::Write { change: Change::Binding { new, .. }, .. } if self.unfit.contains(&new.demand) => {
                return dirty.extend(
                    truth.hub.active_demand(new.demand).filter(|it| it.policy.purpose.is_some()).map(|it| it.id),
                );
            }
            _ => return,
        };
        if worse {
            dirty.extend(&self.by_target[target].demands);
        }
        if better {
            let fits = |demand: &Demand| {
                fit::capacity(truth, demand, target) > wants::replicas_on(truth, demand, target).running
                    && Fits::new(truth, demand).on(target)
            };
            dirty.extend(self.unfit.iter().filter(|id| truth.hub.active_demand(**id).is_some_and(|it| fits(it))));
        }
    }

    pub fn check(&mut self, demand: &Demand, truth: Truth<'_>) -> Option<Fit> {
        let fits = Fits::new(truth, demand);
        if matches!(self.fits[demand.id], Some(Fit::On(target)) if fits.on(target)) {
            return self.fits[demand.id];
        }
        self.forget(demand.id);
        let fit = fits.anywhere();
        match fit {
            Some(Fit::On(target)) => {
                let fitting = &mut self.by_target[target];
                fitting.demands.insert(demand.id);
                for (resource, amount) in room::request_on(truth, demand.id, target).iter() {
                    let largest = fitting.largest_request.get(resource).unwrap_or_default();
                    fitting.largest_request.set(resource, amount.max(largest));
                }
            }
            Some(Fit::OnDemand) => {}
            Some(Fit::ByMoving) | None => drop(self.unfit.insert(demand.id)),
        }
        self.sampled.set(demand.id, fit::depends_on_the_fleet(truth, demand));
        self.fits[demand.id] = fit;
        fit
    }

    pub fn forget(&mut self, id: DemandId) {
        self.unfit.remove(&id);
        self.sampled.set(id, false);
        if let Some(Fit::On(target)) = self.fits[id].take() {
            let fitting = &mut self.by_target[target];
            fitting.demands.remove(&id);
            if fitting.demands.is_empty() {
                fitting.largest_request = ResourceRequests::default();
            }
        }
    }
}
