//! What KubeFleet notes on each binding.

use crate::fleet::{BindingMemo, PolicyId};

/// Larger is better, and spread counts before affinity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    pub spread: i32,
    pub affinity: i32,
}

/// The policy and score with which a binding was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingChoice {
    /// The policy's revision, which stands for upstream's policy snapshot.
    pub policy: PolicyId,
    pub score: Option<Score>,
}

impl From<BindingChoice> for BindingMemo {
    fn from(BindingChoice { policy, score }: BindingChoice) -> Self {
        let Score { spread, affinity } = score.unwrap_or_default();
        Self([policy.0, score.is_some().into(), spread.cast_unsigned(), affinity.cast_unsigned()])
    }
}

impl From<BindingMemo> for BindingChoice {
    fn from(BindingMemo([policy, is_scored, spread, affinity]): BindingMemo) -> Self {
        let score = Score { spread: spread.cast_signed(), affinity: affinity.cast_signed() };
        Self { policy: PolicyId(policy), score: (is_scored != 0).then_some(score) }
    }
}
