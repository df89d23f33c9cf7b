//! The `kcp` sub-tables.

use super::apis::SyncState;
use super::options::Location;
use crate::fleet::{Labels, Name, Selector, Time};
use crate::keys::{Flatten, Identifier, Map, Resolver, Result, TermKeys, TextOr, TextShorthand, Written, choice, keys};

choice!(SyncState, "state");

keys! {
    pub struct KcpSettings: Default in "[scheduler.kcp]" {
        /// Named sets of sync targets
        locations: Option<Vec<LocationKeys>>,
    }
}

keys! {
    pub struct LocationKeys in "a location" {
        term: Flatten<TermKeys>,
        /// Its name
        name: Written<Identifier>,
        /// What placements select
        labels: Labels = Labels::new(),
        /// Where it lives
        workspace: Identifier = "root",
    }
}

keys! {
    pub struct WorkloadKeys in "`kcp`" {
        /// Selectors of locations
        locations: Option<Written<Vec<Selector>>>,
        /// The APIs that each binding brings
        api_bindings: Map<Vec<Identifier>> = Vec::new(),
    }
}

keys! {
    pub struct ClusterKeys in "`kcp`" {
        /// Its synced resources
        synced: Option<Vec<TextOr<SyncedKeys>>>,
        /// When eviction begins
        evict_after: Option<Time>,
    }
}

keys! {
    pub struct SyncedKeys in "a synced resource" {
        /// Its name
        api: Identifier,
        /// What the syncer says
        state: SyncState = SyncState::Accepted,
    }
}

impl TextShorthand for SyncedKeys {
    const KEY: &'static str = "api";
}

/// Each with its labels, in name order.
pub fn resolve_locations(all: &[LocationKeys], resolver: &mut Resolver) -> Result<Vec<(Labels, Location)>> {
    let mut locations: Vec<(Labels, Location)> = Vec::new();
    for LocationKeys { term, name, labels, workspace } in all {
        if locations.iter().any(|(_, known)| known.name == **name) {
            return Err(name.error(format!("a location is already named `{}`", **name)).help("rename one of the two"));
        }
        locations.push((
            labels.clone(),
            Location { name: Name::clone(name), workspace: workspace.clone(), targets: term.resolve(resolver)? },
        ));
    }
    locations.sort_by(|one, other| one.1.name.cmp(&other.1.name));
    Ok(locations)
}
