//! What keeps a control plane from removing a copy, however it tries.

use crate::fleet::{DemandId, TargetId};
use crate::world::Truth;

/// A state that lasts is timed apart under each, since nothing can be done about it while one is in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub enum Obstacle {
    None,
    Refusal,
    /// The member's heartbeats do not say whether it can be reached.
    Misreport,
}

impl Obstacle {
    pub fn find(demand: DemandId, target: TargetId, truth: Truth<'_>) -> Self {
        let member = truth.members.get(target);
        match () {
            () if member.condition.refuses_to_delete(demand) && truth.members.copy(demand, target).is_some() => {
                Self::Refusal
            }
            () if member.misreports_health() => Self::Misreport,
            () => Self::None,
        }
    }
}
