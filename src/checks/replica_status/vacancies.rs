//! The open targets on which a demand that goes everywhere has no copy. It wants one there only while one fits.

use std::collections::BTreeMap;

use crate::checks::reading::{room, wants};
use crate::fleet::{Amount, Demand, DemandId, IdMap, ResourceRequests, SizeId, TargetId, visits};
use crate::world::Truth;

/// What whole copies need, so that most changes of a target's load take no look at each demand.
#[derive(Clone, Default)]
struct Needs {
    /// While this fits, all that did still do.
    largest_fitting: ResourceRequests,
    /// Unless this fits, none does that did not.
    least_lacking: Option<ResourceRequests>,
    /// Whether one of them depends on the revision that its copy has.
    is_any_unknown: bool,
}

impl Needs {
    fn add(&mut self, truth: Truth<'_>, demand: &Demand, target: TargetId, fits: bool) {
        let catalog = truth.hub.catalog();
        self.is_any_unknown |= !catalog.sizes.is_empty()
            && (demand.revision.size != SizeId::DECLARED || truth.members.copy(demand.id, target).is_some());
        let whole = |each: Amount| Amount::from_millis(each.as_millis().saturating_mul(demand.replicas));
        let request = catalog.demands[demand.id].request_on(target);
        let need: ResourceRequests = request.iter().map(|(resource, each)| (resource, whole(each))).collect();
        match fits {
            true => self.largest_fitting = self.largest_fitting.most(&need),
            false => self.least_lacking = Some(self.least_lacking.as_ref().unwrap_or(&need).least(&need)),
        }
    }

    fn fit_as_before(&self, truth: Truth<'_>, target: TargetId) -> bool {
        let member = truth.members.get(target);
        let fits = |need: &ResourceRequests| room::has_any(&member.condition.capacity, &member.used, need);
        !self.is_any_unknown && fits(&self.largest_fitting) && !self.least_lacking.as_ref().is_some_and(fits)
    }
}

#[derive(Clone, Default)]
struct OnTarget {
    /// Whether a copy of each would fit. Some may have got one since.
    demands: BTreeMap<DemandId, bool>,
    needs: Needs,
}

#[derive(Clone, Default)]
pub struct Vacancies(IdMap<TargetId, OnTarget>);

impl Vacancies {
    pub fn add(&mut self, truth: Truth<'_>, demand: &Demand, target: TargetId, fits: bool) {
        let OnTarget { demands, needs } = &mut self.0[target];
        demands.insert(demand.id, fits);
        needs.add(truth, demand, target, fits);
    }

    /// Call it when the target's load has changed. It forgets each demand whose answer has too, and names it.
    pub fn recheck(&mut self, truth: Truth<'_>, target: TargetId, mut on_change: impl FnMut(DemandId)) {
        let OnTarget { demands, needs } = &mut self.0[target];
        let vacant = |id: DemandId| {
            let demand = truth.hub.active_demand(id).filter(|it| wants::replicas_on(truth, it, target).total() == 0)?;
            Some((demand, room::truly_on_member(truth, id, target) >= demand.replicas))
        };
        if demands.is_empty() || needs.fit_as_before(truth, target) {
            return;
        }
        visits::add(demands.len());
        *needs = Needs::default();
        demands.retain(|id, fitted| {
            let Some((demand, fits)) = vacant(*id) else { return false };
            match fits == *fitted {
                true => needs.add(truth, demand, target, fits),
                false => on_change(*id),
            }
            fits == *fitted
        });
    }
}
