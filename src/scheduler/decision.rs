//! A scheduler's answer.

use crate::fleet::{
    Binding, BindingMemo, Claims, Name, Outcome, PerKind, Problem, ProfileData, Replicas, TargetId, TargetSpec, Time,
};

/// Where a new binding goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BindTarget {
    Known(TargetId),
    /// A cluster that an earlier edit of the same decision makes.
    New(Name),
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    Bind {
        place: BindTarget,
        replicas: Option<Replicas>,
        memo: BindingMemo,
    },
    Resize {
        binding: Binding,
        replicas: Option<Replicas>,
    },
    /// Keeps a binding with a new memo, and schedules it again if it was unscheduled.
    Renew {
        binding: Binding,
        memo: BindingMemo,
    },
    /// Deletes it.
    Unbind {
        binding: Binding,
    },
    /// Leaves its deletion to the profile's rollout controller.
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
        claims: Claims,
    },
    SetClaims {
        target: TargetId,
        claims: Claims,
    },
    UpdateCluster {
        target: TargetId,
        spec: TargetSpec,
        claims: Claims,
    },
    DeleteCluster {
        target: TargetId,
    },
}

impl Edit {
    pub fn bind(target: TargetId, replicas: Option<Replicas>) -> Self {
        Self::Bind { place: BindTarget::Known(target), replicas, memo: BindingMemo::default() }
    }

    /// The target of the binding that it makes or changes, unless that is yet to be made.
    pub fn bound_target(&self) -> Option<TargetId> {
        match self {
            Self::Bind { place: BindTarget::Known(target), .. } => Some(*target),
            Self::Resize { binding, .. }
            | Self::Renew { binding, .. }
            | Self::Unbind { binding }
            | Self::Unschedule { binding }
            | Self::Acknowledge { binding } => Some(binding.target),
            Self::Bind { .. }
            | Self::MakeCluster { .. }
            | Self::SetClaims { .. }
            | Self::UpdateCluster { .. }
            | Self::DeleteCluster { .. } => None,
        }
    }
}

/// When to decide again even if nothing changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recheck {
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
    pub again: Recheck,
    /// Replaces the demand's stored memo.
    pub memo: Option<ProfileData>,
    /// Whether each recheck would decide the same, and wait as long, for as long as the view stays the same.
    pub repeats: bool,
}

impl Decision {
    pub fn new(outcome: Outcome, edits: Vec<Edit>) -> Self {
        Self { outcome, edits, ..Self::default() }
    }

    /// Stores nothing, and tries again after a back-off.
    pub fn error(problem: Problem) -> Self {
        Self { outcome: Outcome::Failed(problem), again: Recheck::AfterBackoff, ..Self::default() }
    }
}

/// What a profile's controllers expect of the edits of any scheduler.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    /// Whether a request's claim on a cluster acts as a finalizer.
    pub claims_are_finalizers: bool,
    /// Whether a binding that is dropped is unscheduled, for another controller to delete.
    pub unschedules_first: PerKind<bool>,
}
