//! The surplus of a widely divided workload, as a sum that one copy can update.

use rustc_hash::FxHashMap;

use super::one_target;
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
        if demand.policy.mode != Mode::Divide || truth.members.copy_count(demand.id) < WIDE {
            return None;
        }
        Self::default().updated(truth, demand, wants::copies(truth, demand).map(|(it, _)| it.id))
    }

    /// After changes on those targets. Absent unless it is still the only breach, and has no excuse.
    pub fn updated(
        mut self,
        truth: Truth<'_>,
        demand: &Demand,
        targets: impl Iterator<Item = TargetId>,
    ) -> Option<Self> {
        for id in targets {
            let running = one_target::allowed_on(truth, demand, id)?;
            let earlier = if running > 0 { self.running_on.insert(id, running) } else { self.running_on.remove(&id) };
            self.running += running - earlier.unwrap_or(0);
        }
        (self.running > wants::total(demand) && self.running_on.len() <= wants::max_clusters(demand)).then_some(self)
    }

    pub fn running(&self) -> Replicas {
        self.running
    }
}
