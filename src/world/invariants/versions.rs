//! Versions only rise, also when a name is used again.

use super::violation::{Checked, require};
use crate::fleet::{BindingId, Change, DemandId, IdMap, Records, TargetId, Version};

/// The latest version of each record.
#[derive(Clone, Default)]
pub struct Versions {
    targets: IdMap<TargetId, Version>,
    demands: IdMap<DemandId, Version>,
    bindings: IdMap<BindingId, Version>,
}

impl Versions {
    pub fn observe(&mut self, change: &Change, names: &Records) -> Checked {
        let (latest, version) = match change {
            Change::Target { new, .. } => (&mut self.targets[new.id], new.version),
            Change::Demand { new, .. } => (&mut self.demands[new.id], new.version),
            Change::Binding { new, .. } => (&mut self.bindings[new.id], new.version),
        };
        let (kind, name) = (change.kind(), names.name(change.subject()));
        require!(version > *latest, "the version of a {kind:?} record of {name} went from {latest:?} to {version:?}");
        *latest = version;
        Ok(())
    }
}
