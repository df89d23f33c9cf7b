//! What a call does, or did, for one binding.

use crate::fleet::{BindingId, Generation, Replicas, RevisionNumber};
use crate::runtime::Call;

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
