//! The targets that an event names.

use wildmatch::WildMatch;

use crate::fleet::{DemandId, Selector, TargetId};

/// Which targets an event hits. Only the declared ones are known before the run.
#[derive(Clone, Debug, Default)]
pub struct TargetSelection {
    pub declared: Vec<TargetId>,
    /// For the names of clusters made on demand.
    pub patterns: Vec<WildMatch>,
    /// The clusters that these requests have at the time.
    pub clusters_of: Vec<DemandId>,
    /// Narrows all of the above, by their labels at the time.
    pub selector: Selector,
}
