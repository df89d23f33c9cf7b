//! kcp's own keys, with their names resolved.

use crate::fleet::{Name, Term};

#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub name: Name,
    pub workspace: Name,
    pub targets: Term,
}

/// The options of one workload.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Those that its location selectors match, in name order. Absent: it has one location, with every cluster in it.
    pub locations: Option<Vec<Location>>,
    /// What it needs served, by the name of the API binding that asks for it.
    pub api_bindings: Vec<(Name, Vec<Name>)>,
}
