//! Changes that several schedulers wake for.

use crate::fleet::{Binding, Demand, DemandId, Records};

/// It was created, changed by its owner, or touched.
pub fn is_edited(old: Option<&Demand>, new: &Demand) -> bool {
    old.is_none_or(|old| (old.generation, old.touches) != (new.generation, new.touches))
}

/// As [`is_edited`], for a scheduler that never sees the replica count.
pub fn is_policy_edited(old: Option<&Demand>, new: &Demand) -> bool {
    old.is_none_or(|old| (old.policy.id, old.clusters, old.touches) != (new.policy.id, new.clusters, new.touches))
}

pub fn was_unscheduled(old: Option<&Binding>, new: &Binding) -> bool {
    new.is_unscheduled() && old.is_some_and(Binding::is_live)
}

pub fn everyone(view: &Records) -> impl Iterator<Item = DemandId> {
    view.demands().map(|demand| demand.id)
}
