//! The open targets on which a demand that goes everywhere has no copy. It wants one there only while one fits.

use std::collections::{BTreeMap, BTreeSet};

use crate::checks::reading::room;
use crate::fleet::{Demand, DemandId, DemandSet, IdMap, ResourceRequests, TargetId, visits};
use crate::trace::Fact;
use crate::world::Truth;

/// Bounds on what whole copies need, so that most changes of a target's load take no look at each demand.
#[derive(Clone, Default)]
struct Needs {
    /// While this fits, all that did still do.
    largest_fitting: ResourceRequests,
    /// Unless this fits, none does that did not.
    least_lacking: Option<ResourceRequests>,
    /// The demands that the bounds may not hold for, since they or their copies have changed.
    uncovered: BTreeSet<DemandId>,
}

fn fits_whole(truth: Truth<'_>, demand: &Demand, target: TargetId) -> bool {
    room::truly_on_member(truth, demand.id, target) >= demand.replicas
}

impl Needs {
    fn add(&mut self, truth: Truth<'_>, demand: &Demand, target: TargetId, fits: bool) {
        let need = room::needed_for_more(truth, demand.id, target, demand.replicas);
        match fits {
            true => self.largest_fitting = self.largest_fitting.most(&need),
            false => self.least_lacking = Some(self.least_lacking.as_ref().unwrap_or(&need).least(&need)),
        }
    }

    fn fit_as_before(&self, truth: Truth<'_>, target: TargetId) -> bool {
        let fits = |need: &ResourceRequests| room::has_any_on(truth, target, need);
        !truth.members.get(target).condition.degraded
            && fits(&self.largest_fitting)
            && !self.least_lacking.as_ref().is_some_and(fits)
    }
}

#[derive(Clone, Default)]
struct OnTarget {
    /// Whether a copy of each would fit. Some may have got one since.
    demands: BTreeMap<DemandId, bool>,
    needs: Needs,
}

#[derive(Clone, Default)]
pub struct Vacancies {
    targets: IdMap<TargetId, OnTarget>,
    /// Those that have ever had one.
    demands: DemandSet,
}

impl Vacancies {
    pub fn add(&mut self, truth: Truth<'_>, demand: &Demand, target: TargetId, fits: bool) {
        let OnTarget { demands, needs } = &mut self.targets[target];
        if demands.insert(demand.id, fits).is_none() {
            self.demands.insert(demand.id);
        }
        needs.add(truth, demand, target, fits);
    }

    pub fn note_edit(&mut self, id: DemandId) {
        if self.demands.contains(id) {
            let concerned = self.targets.values_mut().filter(|it| it.demands.contains_key(&id));
            concerned.for_each(|it| _ = it.needs.uncovered.insert(id));
        }
    }

    /// What a copy needs in order to grow depends on its replicas only while they are of another size than the newest.
    pub fn note_copies(&mut self, facts: &[Fact], truth: Truth<'_>) {
        for fact in facts.iter().filter(|_| !truth.hub.catalog().sizes.is_empty()) {
            if let Fact::Replicas { demand, target, .. } | Fact::Revision { demand, target, .. } = fact
                && self.targets[*target].demands.contains_key(demand)
            {
                self.targets[*target].needs.uncovered.insert(*demand);
            }
        }
    }

    /// Call it when the target's load has changed. It forgets each demand whose answer has too, and names it.
    pub fn recheck(&mut self, truth: Truth<'_>, target: TargetId, mut on_change: impl FnMut(DemandId)) {
        let OnTarget { demands, needs } = &mut self.targets[target];
        if demands.is_empty() {
            return;
        }
        if !needs.fit_as_before(truth, target) {
            *needs = Needs { uncovered: demands.keys().copied().collect(), ..Needs::default() };
        }
        visits::add(needs.uncovered.len());
        for id in std::mem::take(&mut needs.uncovered) {
            let answer = truth.hub.active_demand(id).map(|demand| (demand, fits_whole(truth, demand, target)));
            match answer.filter(|(_, fits)| demands.get(&id) == Some(fits)) {
                Some((demand, fits)) => needs.add(truth, demand, target, fits),
                None => {
                    demands.remove(&id);
                    on_change(id);
                }
            }
        }
        let is_current = |(id, fitted): (&DemandId, &bool)| {
            truth.hub.active_demand(*id).is_none_or(|it| fits_whole(truth, it, target) == *fitted)
        };
        debug_assert!(visits::uncounted(|| demands.iter().all(is_current)), "a vacancy is out of date");
    }
}
