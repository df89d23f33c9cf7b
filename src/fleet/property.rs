//! A cluster's numeric properties, and tests on them such as `node-count >= 3`.

use std::cmp::Ordering;

use super::{Amount, Name, Quantity, ResourceId, Target};

/// A property that follows from the member's reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportedResource {
    Capacity(ResourceId),
    Available(ResourceId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    pub name: Name,
    /// Read if the cluster declares no property of that name.
    pub reported: Option<ReportedResource>,
}

impl Property {
    /// An unlimited or unlisted resource has no figure.
    pub fn of(&self, target: &Target) -> Option<Quantity> {
        target.spec.properties.get(&self.name).copied().or_else(|| {
            let (ReportedResource::Capacity(resource) | ReportedResource::Available(resource)) = self.reported?;
            let limit = Some(target.report.capacity.get(resource))
                .filter(|limit| *limit != Amount::UNLIMITED && target.report.capacity.lists(resource))?;
            let used = if self.reported == Some(ReportedResource::Available(resource)) {
                target.report.used.millis(resource)
            } else {
                0
            };
            Quantity::from_millis((i128::from(limit.as_millis()) - used).max(0))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString, strum::VariantNames)]
pub enum Comparison {
    #[strum(serialize = ">=")]
    AtLeast,
    #[strum(serialize = "<=")]
    AtMost,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    Unequal,
    #[strum(serialize = ">")]
    Above,
    #[strum(serialize = "<")]
    Below,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PropertyTest {
    pub property: Property,
    pub comparison: Comparison,
    pub value: Quantity,
}

impl PropertyTest {
    /// A cluster without the property fails every test, even `!=`.
    pub fn holds(&self, target: &Target) -> bool {
        let accepts = match self.comparison {
            Comparison::AtLeast => Ordering::is_ge,
            Comparison::AtMost => Ordering::is_le,
            Comparison::Equal => Ordering::is_eq,
            Comparison::Unequal => Ordering::is_ne,
            Comparison::Above => Ordering::is_gt,
            Comparison::Below => Ordering::is_lt,
        };
        self.property.of(target).is_some_and(|value| accepts(value.cmp(&self.value)))
    }
}
