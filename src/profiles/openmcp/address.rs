//! openMCP's clusters live in namespaces. Here one goes by its bare name, unless another namespace's has that already.

use std::fmt;

use super::keys::{Template, namespace_of};
use crate::fleet::{Binding, Demand, Name, Records, Target, TargetId};

/// Also the memo: the request's `status.cluster`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub namespace: Name,
    pub name: Name,
}

/// What a cluster's record has beside the shared fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterOptions {
    pub namespace: Option<Name>,
    /// What its own spec says. The scheduler writes it and never reads it.
    pub exclusive: bool,
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.namespace, self.name)
    }
}

impl Address {
    fn parse(slot: &Name, namespace: impl FnOnce() -> Option<Name>) -> Self {
        match slot.split_once('/') {
            Some((namespace, name)) => Self { namespace: namespace.into(), name: name.into() },
            None => Self { namespace: namespace().unwrap_or_else(|| namespace_of(slot).into()), name: slot.clone() },
        }
    }

    pub fn of(cluster: &Target) -> Self {
        Self::parse(&cluster.name, || cluster.spec.profile_data.get::<ClusterOptions>()?.namespace.clone())
    }

    /// Of the cluster that the request was granted, which may be gone.
    pub(super) fn granted(view: &Records, request: &Demand, binding: &Binding) -> Self {
        let namespace =
            || Some(Template::of(request.policy.purpose.as_ref()?).ok()?.namespace_for(view.demand_name(request.id)));
        let remembered = request.memo.get::<Self>().cloned();
        let recorded = || view.target(binding.target).map(|cluster| Self::of(cluster));
        let slot = view.target_name(binding.target);
        let is_there = |it: &Self| it.name == *slot || it.to_string() == **slot;
        remembered.filter(is_there).or_else(recorded).unwrap_or_else(|| Self::parse(slot, namespace))
    }

    pub fn find<'a>(&self, view: &'a Records) -> Option<&'a Target> {
        let slots = [view.target_id(&self.to_string()), view.target_id(&self.name)];
        slots.into_iter().filter_map(|id| Some(&**view.target(id?)?)).find(|cluster| Self::of(cluster) == *self)
    }

    /// The name under which a cluster at this address is made.
    pub(super) fn slot_name(&self, view: &Records) -> Name {
        let points_elsewhere =
            |it: &Binding| view.demand(it.demand).is_some_and(|request| Self::granted(view, request, it) != *self);
        let is_taken = |id: TargetId| view.target(id).is_some() || view.live_bindings_on(id).any(points_elsewhere);
        let full = self.to_string();
        if view.target_id(&full).is_some() || view.target_id(&self.name).is_some_and(is_taken) {
            full.into()
        } else {
            self.name.clone()
        }
    }
}
