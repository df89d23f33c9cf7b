//! A scheduler's answer.

use crate::fleet::{Basis, Binding, Claim, Name, Outcome, Problem, ProfileData, Replicas, TargetId, TargetSpec, Time};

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
    Bind {
        place: Place,
        replicas: Option<Replicas>,
        basis: Basis,
    },
    Resize {
        binding: Binding,
        replicas: Option<Replicas>,
    },
    /// Keeps a binding under a new basis, and revives it if it was unscheduled.
    Renew {
        binding: Binding,
        basis: Basis,
    },
    /// Deletes it.
    Unbind {
        binding: Binding,
    },
    /// Leaves its deletion to the [`Retire`](super::rules::Retire) rule.
    Unschedule {
        binding: Binding,
    },
    /// Says that the placement is now good without this binding, which somebody else unscheduled.
    Acknowledge {
        binding: Binding,
    },
    MakeCluster {
        name: Name,
        spec: TargetSpec,
        claims: Vec<Claim>,
    },
    SetClaims {
        target: TargetId,
        claims: Vec<Claim>,
    },
    Adopt {
        target: TargetId,
        spec: TargetSpec,
        claims: Vec<Claim>,
    },
    DeleteCluster {
        target: TargetId,
    },
}

impl Edit {
    pub fn bind(target: TargetId, replicas: Option<Replicas>) -> Self {
        Self::Bind { place: Place::Known(target), replicas, basis: Basis::default() }
    }
}

/// When to decide again even if nothing changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Again {
    #[default]
    Never,
    Now,
    At(Time),
    AfterBackoff,
}

#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub outcome: Outcome,
    pub edits: Vec<Edit>,
    pub again: Again,
    /// Replaces the demand's stored memo.
    pub memo: Option<ProfileData>,
}

impl Decision {
    pub fn new(outcome: Outcome, edits: Vec<Edit>) -> Self {
        Self { outcome, edits, ..Self::default() }
    }

    /// Stores nothing, and tries again after a back-off.
    pub fn error(problem: Problem) -> Self {
        Self { outcome: Outcome::Failed(problem), again: Again::AfterBackoff, ..Self::default() }
    }
}
