//! The surplus of a widely divided workload, as a sum that one copy can update.

use rustc_hash::FxHashMap;

use super::breaches;
use crate::checks::reading::wants;
use crate::fleet::{Demand, Mode, Replicas, TargetId, WIDE};
use crate::world::Truth;

/// It holds until the demand changes, if it is updated for each target that does.
#[derive(Clone, Default)]
pub struct DividedSurplus {
    /// Without the targets on which none count.
    running_on: FxHashMap<TargetId, Replicas>,
    running: Replicas,
}

impl DividedSurplus {
    /// Absent if it has few copies, or breaks anything but its total.
    pub fn new(truth: Truth<'_>, demand: &Demand) -> Option<Self> {
        let mut surplus = Self::default();
        let is_wide = demand.policy.mode == Mode::Divide && truth.members.copy_count(demand.id) >= WIDE;
        (is_wide && surplus.lasts(truth, demand, wants::copies(truth, demand).map(|(it, _)| it.id))).then_some(surplus)
    }

    /// Takes in changes on those targets. Returns whether it is still the only breach, and has no excuse.
    /// After `false` it is out of date.
    pub fn lasts(&mut self, truth: Truth<'_>, demand: &Demand, targets: impl Iterator<Item = TargetId>) -> bool {
        for id in targets {
            let Some(running) = breaches::allowed_on(truth, demand, id) else { return false };
            let earlier = if running > 0 { self.running_on.insert(id, running) } else { self.running_on.remove(&id) };
            self.running += running - earlier.unwrap_or(0);
        }
        self.running > wants::total(demand) && self.running_on.len() <= wants::max_clusters(demand)
    }
}
