//! Where a demand may go, and how it wants to be split.

use std::sync::Arc;

use super::{
    Api, Budget, DemandKind, Effect, IntOrPercent, Name, Origin, PolicyId, PolicyRules, Preference, ProfileData,
    Rejection, Replicas, Selector, Taint, Target, TargetId, Term, Toleration, UNBOUNDED,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    /// The replicas are split among the chosen clusters.
    #[default]
    Divide,
    /// Each chosen cluster gets all the replicas.
    Duplicate,
}

/// A number for some targets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PerTarget(Vec<(TargetId, i64)>);

impl PerTarget {
    pub fn get(&self, target: TargetId) -> Option<i64> {
        self.0.binary_search_by_key(&target, |(id, _)| *id).ok().map(|index| self.0[index].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TargetId, i64)> + '_ {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<(TargetId, i64)> for PerTarget {
    /// Of two numbers for one target, the later counts.
    fn from_iter<T: IntoIterator<Item = (TargetId, i64)>>(entries: T) -> Self {
        Self(entries.into_iter().collect::<std::collections::BTreeMap<_, _>>().into_iter().collect())
    }
}

/// Asks for an even spread over the values of a label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spread {
    pub by: Name,
    /// By how many clusters one value may lead another.
    pub max_skew: u32,
    /// Whether a cluster that breaks `max_skew` is only ranked last, and not ruled out.
    pub soft: bool,
    /// Whether the scenario writes `max_skew` or `soft`, and does not leave both to their defaults.
    pub is_skew_written: bool,
    /// How many values to use.
    pub min: Option<u32>,
    pub max: Option<u32>,
}

/// How far a rolling update may stray from the number of bindings that it aims for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RolloutLimits {
    pub max_unavailable: IntOrPercent,
    pub max_surge: IntOrPercent,
}

impl Default for RolloutLimits {
    fn default() -> Self {
        Self { max_unavailable: IntOrPercent::Percent(2500), max_surge: IntOrPercent::Percent(2500) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tenancy {
    #[default]
    Exclusive,
    Limited(u32),
    Unlimited,
}

impl Tenancy {
    pub fn max_tenants(self) -> usize {
        match self {
            Self::Exclusive => 1,
            Self::Limited(tenants) => tenants as usize,
            Self::Unlimited => usize::MAX,
        }
    }
}

/// What a request asks for: a kind of cluster, and how many requests may share one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Purpose {
    pub name: Name,
    pub tenancy: Tenancy,
    /// What only the chosen profile can read.
    pub profile_data: ProfileData,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    pub id: PolicyId,
    /// The id that it had when it last changed in anything that affects placement.
    pub revision: PolicyId,
    pub kind: DemandKind,
    pub mode: Mode,
    /// Sorted.
    pub only: Option<Vec<TargetId>>,
    pub selector: Selector,
    /// Alternatives. With none, every cluster matches.
    pub affinity: Vec<Term>,
    pub prefer: Vec<Preference>,
    pub tolerations: Vec<Toleration>,
    pub apis: Vec<Api>,
    pub weights: PerTarget,
    pub min: PerTarget,
    pub max: PerTarget,
    pub spread: Vec<Spread>,
    pub budget: Option<Budget>,
    pub purpose: Option<Arc<Purpose>>,
    pub randomize_name: bool,
    pub rollout: RolloutLimits,
    pub rules: PolicyRules,
    /// What only the chosen profile can read.
    pub profile_data: ProfileData,
}

impl Policy {
    /// Whether the two differ only in what does not affect where a demand goes.
    pub fn has_same_placement(&self, other: &Self) -> bool {
        let Self { id, revision, budget, rollout, .. } = *other;
        Self { id, revision, budget, rollout, ..self.clone() } == *other
    }

    /// Whether the target is of the sort that this kind of demand is placed on at all.
    pub fn applies_to(&self, target: &Target) -> bool {
        target.kind == self.kind.placed_on()
            && match &self.purpose {
                Some(purpose) => target.spec.purposes.contains(&purpose.name),
                None => target.origin == Origin::Declared,
            }
    }

    pub fn lists(&self, target: TargetId) -> bool {
        self.only.as_ref().is_none_or(|only| only.binary_search(&target).is_ok())
    }

    /// Whether it passes `selector`, `affinity` and the profile's alternatives.
    pub fn selects(&self, target: &Target) -> bool {
        self.selector.matches(&target.spec.labels)
            && self.has_affinity(|term| term.matches(target))
            && self.rules.alternatives.as_ref().is_none_or(|all| all.iter().flatten().any(|term| term.matches(target)))
    }

    pub fn has_affinity(&self, matches: impl Fn(&Term) -> bool) -> bool {
        self.affinity.is_empty() || self.affinity.iter().any(matches)
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.matches(taint))
    }

    pub fn has_untolerated_taint(&self, target: &Target, effect: Effect) -> bool {
        target.spec.taints.iter().any(|taint| taint.effect == effect && !self.tolerates(taint))
    }

    /// Why, by this policy, replicas do not belong on the target even if they are already there. APIs aside.
    pub fn mismatch(&self, target: &Target) -> Option<Rejection> {
        if !self.applies_to(target) || !self.lists(target.id) {
            Some(Rejection::NotListed)
        } else if !self.selects(target) {
            Some(Rejection::Selector)
        } else {
            self.has_untolerated_taint(target, Effect::NoExecute).then_some(Rejection::Taint)
        }
    }

    /// Whether this policy lets new replicas onto the target. APIs aside.
    pub fn admits(&self, target: &Target) -> bool {
        self.mismatch(target).is_none() && !self.has_untolerated_taint(target, Effect::NoSchedule)
    }

    /// The most replicas that a division may keep on the target.
    pub fn max_kept(&self, target: TargetId) -> Replicas {
        self.max.get(target).unwrap_or(UNBOUNDED)
    }

    /// The most replicas that a division may raise the target to. One with weight 0 gets just its minimum.
    pub fn max_assigned(&self, target: TargetId) -> Replicas {
        let weightless = !self.weights.is_empty() && self.weights.get(target).unwrap_or(0) == 0;
        self.max_kept(target).min(if weightless { self.min.get(target).unwrap_or(0) } else { UNBOUNDED })
    }
}
