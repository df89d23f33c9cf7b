//! The few targets of a full fleet that have room. Thousands of demands may look for it before anything changes.

use std::collections::BTreeMap;

use crate::checks::reading::fit::{Fit, Fits};
use crate::checks::reading::room;
use crate::fleet::{Demand, ResourceRequests, TargetId, visits};
use crate::world::Truth;

#[derive(Clone, Default)]
pub struct RoomyTargets {
    /// Where the members' log ended, and how many targets there were.
    as_of: (usize, usize),
    by_request: BTreeMap<ResourceRequests, Vec<TargetId>>,
    /// Whether the last search found no room, or little. If not, the next will end long before it has seen the fleet.
    seems_full: bool,
}

impl RoomyTargets {
    /// As [`Fits::anywhere`].
    pub fn search(&mut self, truth: Truth<'_>, demand: &Demand, mut fits: Fits<'_>) -> Option<Fit> {
        let roomy = self.seems_full.then(|| self.get(truth, demand)).flatten();
        let few = roomy.filter(|it| it.len() * 4 <= truth.hub.target_count());
        few.iter().for_each(|it| fits.set_roomy(it));
        let fit = fits.anywhere();
        self.seems_full = few.is_some() || (roomy.is_none() && fit.is_none());
        fit
    }

    /// Those with room for one more replica, in name order. Absent if its replicas are not of one size everywhere.
    fn get(&mut self, truth: Truth<'_>, demand: &Demand) -> Option<&[TargetId]> {
        if !truth.hub.catalog().demands[demand.id].request_overrides.is_empty() {
            return None;
        }
        let now = (truth.members.log().end(), truth.hub.target_count());
        if std::mem::replace(&mut self.as_of, now) != now {
            self.by_request.clear();
        }
        let request = truth.hub.request(demand.id);
        let search = || {
            let all = truth.hub.target_ids().iter().copied().inspect(|_| visits::add(1));
            all.filter(|id| room::has_any_on(truth, *id, &request)).collect::<Vec<TargetId>>()
        };
        let roomy = self.by_request.entry((*request).clone()).or_insert_with(search);
        debug_assert_eq!(*roomy, visits::uncounted(search), "the targets with room are out of date");
        Some(roomy)
    }
}
