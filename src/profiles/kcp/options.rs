//! What only kcp can be told.

use crate::fleet::{Name, Term, Time};

#[derive(Clone, Debug)]
pub struct Location {
    pub name: Name,
    pub workspace: Name,
    pub targets: Term,
}

/// One workload's.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Those that its location selectors match, in name order. Absent: it has one location, with every cluster in it.
    pub locations: Option<Vec<Location>>,
    /// What it needs served, by the name of the API binding that asks for it.
    pub api_bindings: Vec<(Name, Vec<Name>)>,
}

#[derive(Clone, Copy, Debug)]
pub struct ClusterOptions {
    /// No timer is set for it: it takes effect at the first reconcile from then on.
    pub evict_after: Option<Time>,
}
