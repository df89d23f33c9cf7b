//! What the planners of the separate parts share.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use super::profiles::Profiles;
use super::timeline::Timeline;
use crate::fleet::{ControllerName, DemandId, DemandKind, Name, Purpose, ReleasedSizes, TargetId};
use crate::keys::{Diagnostic, Directory, Group, Resolver, Result, Span, Written};
use crate::profile::{ControlPlane, OnDemandNames};

pub struct Context {
    pub profiles: Profiles,
    pub control_plane: ControlPlane,
    pub resolver: Resolver,
    pub demands: Directory<DemandKind, DemandId>,
    pub purposes: BTreeMap<Name, Arc<Purpose>>,
    /// The targets that are not there at time 0.
    pub late_joiners: BTreeMap<TargetId, Name>,
    pub on_demand: OnDemandNames,
    pub sizes: ReleasedSizes,
    pub timeline: Timeline,
}

impl Context {
    pub fn purpose(&self, name: &Written<Name>) -> Result<&Arc<Purpose>> {
        let unknown = || name.error(format!("no [[purpose]] is named `{}`", **name));
        self.purposes.get(&**name).ok_or_else(|| unknown().suggest(name, self.purposes.keys().map(|name| &**name)))
    }

    pub fn warn_unless_running(&mut self, controller: &Written<ControllerName>) {
        if self.control_plane.config(**controller).is_none() {
            let (name, profile) = (controller.as_str(), self.profiles.registration.name);
            let message = format!("no `{name}` controller runs under the profile `{profile}` as it is set");
            self.resolver.warnings.add(controller.span(), message);
        }
    }

    pub fn warn_of_taints<T>(&mut self, taints: Option<&Written<T>>) {
        self.resolver.warnings.ignores_key(taints.filter(|_| !self.profiles.registration.features.taints));
    }
}

/// One declared entry: its kind, where it is written, its `name` and its `count`.
pub type Declared<'a, K> = (K, &'a Span, &'a Written<Name>, Option<&'a Written<i64>>);

/// Refuses more than `limit` members in all. `what` names them.
pub fn groups<'a, K>(
    entries: impl Iterator<Item = Declared<'a, K>>,
    limit: i64,
    what: impl Display,
) -> Result<Vec<Group<K>>> {
    let mut members: i64 = 0;
    let group = |(kind, span, name, count): Declared<'a, K>| {
        members += count.map_or(1, |count| **count);
        if members > limit {
            let message = format!("the scenario has more than the limit of {limit} {what}");
            return Err(Diagnostic::at(count.map_or(span, Written::span), message));
        }
        Ok(Group::new(kind, name, count.map(|count| **count)))
    };
    entries.map(group).collect()
}
