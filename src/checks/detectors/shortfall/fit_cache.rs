//! Follows whether each short demand has somewhere to go.
//!
//! It remembers one target where the demand fits, and searches the fleet again only when it no longer fits there.

use std::collections::BTreeSet;

use crate::checks::fit::{self, Fit};
use crate::fleet::{Change, Demand, DemandId, IdMap, ResourceRequests, TargetId};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Default)]
struct FittingDemands {
    demands: BTreeSet<DemandId>,
    /// The most that any of them asks of each resource. While this fits, they all do.
    largest_request: ResourceRequests,
}

#[derive(Default)]
pub struct FitCache {
    fits: IdMap<DemandId, Option<Fit>>,
    by_target: IdMap<TargetId, FittingDemands>,
    unfit: BTreeSet<DemandId>,
}

impl FitCache {
    /// Adds the demands whose answer the fact may have changed.
    pub fn add_affected(&self, fact: &Fact, truth: Truth<'_>, dirty: &mut Vec<DemandId>) {
        let (target, worse, better) = match fact {
            Fact::Replicas { target, before, after, .. } => {
                let (member, fitting) = (truth.members.get(*target), &self.by_target[*target]);
                let tight = || member.condition.capacity.room(&member.used, &fitting.largest_request) <= 0;
                (*target, after.admitted() > before.admitted() && tight(), after.admitted() < before.admitted())
            }
            Fact::Member { target, .. } => {
                dirty.extend(truth.hub.demands_on(*target));
                (*target, true, true)
            }
            Fact::Write { change: Change::Target { old, new, gone }, .. }
                if *gone || old.as_ref().is_none_or(|old| old.filters_differently(new)) =>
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
            let fits = |id: &&DemandId| {
                truth.hub.active_demand(**id).is_some_and(|demand| fit::fits_on(truth, demand, target))
            };
            dirty.extend(self.unfit.iter().filter(fits));
        }
    }

    /// Returns whether a missing replica fits somewhere.
    pub fn check(&mut self, demand: &Demand, truth: Truth<'_>) -> bool {
        if matches!(self.fits[demand.id], Some(Fit::On(target)) if fit::fits_on(truth, demand, target)) {
            return true;
        }
        self.forget(demand.id);
        self.fits[demand.id] = fit::find(truth, demand);
        match self.fits[demand.id] {
            Some(Fit::On(target)) => {
                let fitting = &mut self.by_target[target];
                fitting.demands.insert(demand.id);
                for (resource, amount) in truth.hub.request(demand.id).iter() {
                    fitting
                        .largest_request
                        .set(resource, amount.max(fitting.largest_request.get(resource).unwrap_or_default()));
                }
            }
            Some(Fit::OnDemand) => {}
            None => drop(self.unfit.insert(demand.id)),
        }
        self.fits[demand.id].is_some()
    }

    pub fn forget(&mut self, id: DemandId) {
        self.unfit.remove(&id);
        if let Some(Fit::On(target)) = self.fits[id].take() {
            let fitting = &mut self.by_target[target];
            fitting.demands.remove(&id);
            if fitting.demands.is_empty() {
                fitting.largest_request = ResourceRequests::default();
            }
        }
    }
}
