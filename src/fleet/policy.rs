//! Where a demand may go, and how it wants to be split.

use std::sync::Arc;

use super::{
    Api, Budget, DemandKind, Effect, Name, Origin, PolicyId, Rejection, Replicas, Selector, Taint, Target, TargetId,
    Toleration, UNBOUNDED,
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
}

impl Spread {
    pub fn by(label: Name) -> Self {
        Self { by: label }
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
    pub fn seats(self) -> usize {
        match self {
            Self::Exclusive => 1,
            Self::Limited(seats) => seats as usize,
            Self::Unlimited => usize::MAX,
        }
    }
}

/// What a request asks for: a kind of cluster, and how many requests may share one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Purpose {
    pub name: Name,
    pub tenancy: Tenancy,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    pub id: PolicyId,
    pub kind: DemandKind,
    pub mode: Mode,
    /// Sorted.
    pub only: Option<Vec<TargetId>>,
    pub selector: Selector,
    pub tolerations: Vec<Toleration>,
    pub apis: Vec<Api>,
    pub weights: PerTarget,
    pub min: PerTarget,
    pub max: PerTarget,
    pub spread: Vec<Spread>,
    pub budget: Option<Budget>,
    pub purpose: Option<Arc<Purpose>>,
    pub randomize_name: bool,
}

impl Policy {
    /// Whether the target is of the sort that this kind of demand is placed on at all.
    pub fn concerns(&self, target: &Target) -> bool {
        target.kind == self.kind.placed_on()
            && match &self.purpose {
                Some(purpose) => target.spec.purposes.contains(&purpose.name),
                None => target.origin == Origin::Declared,
            }
    }

    pub fn lists(&self, target: TargetId) -> bool {
        self.only.as_ref().is_none_or(|only| only.binary_search(&target).is_ok())
    }

    pub fn untolerated<'a>(&'a self, target: &'a Target, effect: Effect) -> impl Iterator<Item = &'a Taint> {
        let tolerated = |taint: &Taint| self.tolerations.iter().any(|toleration| toleration.matches(taint));
        target.spec.taints.iter().filter(move |taint| taint.effect == effect && !tolerated(taint))
    }

    pub fn is_repelled(&self, target: &Target, effect: Effect) -> bool {
        self.untolerated(target, effect).next().is_some()
    }

    /// Why, by this policy, replicas do not belong on the target even if they are already there. APIs aside.
    pub fn mismatch(&self, target: &Target) -> Option<Rejection> {
        if !self.concerns(target) || !self.lists(target.id) {
            Some(Rejection::NotListed)
        } else if !self.selector.matches(&target.spec.labels) {
            Some(Rejection::Selector)
        } else {
            self.is_repelled(target, Effect::NoExecute).then_some(Rejection::Taint)
        }
    }

    /// Whether this policy lets new replicas onto the target. APIs aside.
    pub fn welcomes(&self, target: &Target) -> bool {
        self.mismatch(target).is_none() && !self.is_repelled(target, Effect::NoSchedule)
    }

    /// The most replicas that a division may keep on the target.
    pub fn most_kept(&self, target: TargetId) -> Replicas {
        self.max.get(target).unwrap_or(UNBOUNDED)
    }

    /// The most replicas that a division may raise the target to. One that weighs nothing gets just its minimum.
    pub fn most_given(&self, target: TargetId) -> Replicas {
        let weightless = !self.weights.is_empty() && self.weights.get(target).unwrap_or(0) == 0;
        self.most_kept(target).min(if weightless { self.min.get(target).unwrap_or(0) } else { UNBOUNDED })
    }
}
