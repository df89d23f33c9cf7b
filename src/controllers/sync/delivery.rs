//! What a call does, or did, for one binding.

use crate::fleet::{Binding, BindingId, Generation, Replicas, RevisionNumber};
use crate::runtime::{Call, CallKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Applied(Generation, Replicas, RevisionNumber),
    Removed,
}

pub fn delivery(call: &Call) -> Option<(BindingId, Delivery)> {
    match call {
        Call::Apply { work, replicas, .. } => {
            Some((work.binding, Delivery::Applied(work.generation, *replicas, work.revision.number)))
        }
        Call::Remove { binding, .. } => Some((*binding, Delivery::Removed)),
        Call::RemoveAll(_) | Call::Unjoin(_) => None,
    }
}

pub fn key_of(binding: &Binding) -> CallKey {
    CallKey { demand: Some(binding.demand), target: binding.target }
}

pub fn is_confirmed(binding: &Binding, replicas: Replicas) -> bool {
    let status = binding.status;
    (status.observed, status.applied, status.revision) == (binding.generation, replicas, binding.revision.number)
}
