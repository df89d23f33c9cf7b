//! Affinity: descriptions of clusters that a demand requires or prefers.

use super::{Property, PropertyTest, Selector, Target, TargetId};

/// A set of clusters. All its parts must hold, so the empty term matches every cluster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Term {
    pub selector: Selector,
    /// Sorted.
    pub only: Option<Vec<TargetId>>,
    /// Sorted.
    pub except: Vec<TargetId>,
    pub properties: Vec<PropertyTest>,
}

impl Term {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Leaves out the tests on reported resources, which placing the demand could itself make false.
    pub fn matches(&self, target: &Target) -> bool {
        self.only.as_ref().is_none_or(|only| only.binary_search(&target.id).is_ok())
            && self.except.binary_search(&target.id).is_err()
            && self.selector.matches(&target.spec.labels)
            && self.properties.iter().all(|test| test.property.reported.is_some() || test.holds(target))
    }

    pub fn matches_with_reports(&self, target: &Target) -> bool {
        self.matches(target) && self.properties.iter().all(|test| test.holds(target))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum SortOrder {
    /// The largest value earns the whole weight.
    #[default]
    Descending,
    Ascending,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Preference {
    pub weight: i64,
    pub term: Term,
    /// Scales the weight by where the cluster stands among all that have the property.
    pub sort: Option<(Property, SortOrder)>,
}
