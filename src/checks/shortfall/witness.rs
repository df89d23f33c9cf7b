//! Follows whether each short demand has somewhere to go.
//!
//! One target where it fits is kept as a witness. The fleet is searched again only when that one fails.

use std::collections::BTreeSet;

use crate::checks::fit::{self, Fit};
use crate::fleet::{Change, Demand, DemandId, IdMap, Request, TargetId};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Default)]
struct Witness {
    demands: BTreeSet<DemandId>,
    /// The most that any of them asks of each resource. While this fits, they all do.
    hungriest: Request,
}

#[derive(Default)]
pub struct Witnesses {
    fits: IdMap<DemandId, Option<Fit>>,
    by_target: IdMap<TargetId, Witness>,
    unfit: BTreeSet<DemandId>,
}

impl Witnesses {
    /// Adds the demands whose answer the fact may have changed.
    pub fn doubt(&self, fact: &Fact, truth: Truth<'_>, doubted: &mut Vec<DemandId>) {
        let (target, worse, better) = match fact {
            Fact::Replicas { target, before, after, .. } => {
                let (member, witness) = (truth.members.get(*target), &self.by_target[*target]);
                let tight = || member.condition.capacity.room(&member.used, &witness.hungriest) <= 0;
                (*target, after.admitted() > before.admitted() && tight(), after.admitted() < before.admitted())
            }
            Fact::Member { target, .. } => {
                doubted.extend(truth.hub.demands_on(*target));
                (*target, true, true)
            }
            Fact::Write { change: Change::Target { old, new, gone }, .. }
                if *gone || old.as_ref().is_none_or(|old| old.filters_differently(new)) =>
            {
                (new.id, true, true)
            }
            Fact::Write { change: Change::Binding { new, .. }, .. } if self.unfit.contains(&new.demand) => {
                return doubted.extend(
                    truth.hub.active_demand(new.demand).filter(|it| it.policy.purpose.is_some()).map(|it| it.id),
                );
            }
            _ => return,
        };
        if worse {
            doubted.extend(&self.by_target[target].demands);
        }
        if better {
            let fits = |id: &&DemandId| {
                truth.hub.active_demand(**id).is_some_and(|demand| fit::fits_on(truth, demand, target))
            };
            doubted.extend(self.unfit.iter().filter(fits));
        }
    }

    /// Returns whether a missing replica fits somewhere.
    pub fn check(&mut self, demand: &Demand, truth: Truth<'_>) -> bool {
        if matches!(self.fits[demand.id], Some(Fit::On(target)) if fit::fits_on(truth, demand, target)) {
            return true;
        }
        self.dismiss(demand.id);
        self.fits[demand.id] = fit::find(truth, demand);
        match self.fits[demand.id] {
            Some(Fit::On(target)) => {
                let witness = &mut self.by_target[target];
                witness.demands.insert(demand.id);
                for (resource, amount) in truth.hub.request(demand.id).iter() {
                    witness.hungriest.set(resource, amount.max(witness.hungriest.get(resource).unwrap_or_default()));
                }
            }
            Some(Fit::OnDemand) => {}
            None => drop(self.unfit.insert(demand.id)),
        }
        self.fits[demand.id].is_some()
    }

    pub fn dismiss(&mut self, id: DemandId) {
        self.unfit.remove(&id);
        if let Some(Fit::On(target)) = self.fits[id].take() {
            let witness = &mut self.by_target[target];
            witness.demands.remove(&id);
            if witness.demands.is_empty() {
                witness.hungriest = Request::default();
            }
        }
    }
}
