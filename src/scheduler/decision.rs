//! A scheduler's answer.

use crate::fleet::{Binding, Claim, Name, Opaque, Outcome, Replicas, TargetId, TargetSpec, Time};

/// Where a new binding goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Known(TargetId),
    /// A cluster that an earlier edit of the same decision makes.
    New(Name),
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    Bind { place: Place, replicas: Option<Replicas> },
    Resize { binding: Binding, replicas: Option<Replicas> },
    Unbind { binding: Binding },
    MakeCluster { name: Name, spec: TargetSpec, claims: Vec<Claim> },
    SetClaims { target: TargetId, claims: Vec<Claim> },
    DeleteCluster { target: TargetId },
}

#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub outcome: Outcome,
    pub edits: Vec<Edit>,
    /// When to decide again even if nothing changes.
    pub look_again: Option<Time>,
    /// Replaces the demand's stored memo.
    pub memo: Option<Opaque>,
}
