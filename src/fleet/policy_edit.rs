//! A change to a policy.

use super::{
    Api, Budget, Mode, PerTarget, Policy, Preference, ProfileData, RolloutLimits, Selector, Spread, TargetId, Term,
    Toleration,
};

/// The placement keys that were written. The others stay as they are.
#[derive(Clone, Debug, Default)]
pub struct PolicyEdit {
    pub mode: Option<Mode>,
    pub only: Option<Vec<TargetId>>,
    pub selector: Option<Selector>,
    pub tolerations: Option<Vec<Toleration>>,
    pub apis: Option<Vec<Api>>,
    pub weights: Option<PerTarget>,
    pub min: Option<PerTarget>,
    pub max: Option<PerTarget>,
    pub spread: Option<Vec<Spread>>,
    pub budget: Option<Option<Budget>>,
    pub affinity: Option<Vec<Term>>,
    pub prefer: Option<Vec<Preference>>,
    pub rollout: Option<RolloutLimits>,
    pub profile_data: Option<ProfileData>,
}

impl PolicyEdit {
    /// The result still has the id of `policy`.
    pub fn applied_to(&self, policy: &Policy) -> Policy {
        let (edit, policy) = (self.clone(), policy.clone());
        Policy {
            mode: edit.mode.unwrap_or(policy.mode),
            only: edit.only.or(policy.only),
            selector: edit.selector.unwrap_or(policy.selector),
            tolerations: edit.tolerations.unwrap_or(policy.tolerations),
            apis: edit.apis.unwrap_or(policy.apis),
            weights: edit.weights.unwrap_or(policy.weights),
            min: edit.min.unwrap_or(policy.min),
            max: edit.max.unwrap_or(policy.max),
            spread: edit.spread.unwrap_or(policy.spread),
            budget: edit.budget.unwrap_or(policy.budget),
            affinity: edit.affinity.unwrap_or(policy.affinity),
            prefer: edit.prefer.unwrap_or(policy.prefer),
            rollout: edit.rollout.unwrap_or(policy.rollout),
            profile_data: edit.profile_data.unwrap_or(policy.profile_data),
            ..policy
        }
    }
}
