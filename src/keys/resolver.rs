//! What it takes to turn the names in typed keys into ids.

use super::collections::Leaf;
use super::diagnostic::Result;
use super::directory::Directory;
use super::resources::Resources;
use super::warnings::Warnings;
use super::written::Written;
use crate::fleet::{Name, PerTarget, TargetId, TargetKind};

pub struct Resolver {
    pub targets: Directory<TargetKind, TargetId>,
    pub resources: Resources,
    pub warnings: Warnings,
    /// What systems put in front of the properties that follow a member's reports, such as `available-cpu`.
    pub property_prefixes: Vec<&'static str>,
    /// Whether the chosen profile can test such properties.
    pub tests_reported_properties: bool,
}

impl Resolver {
    /// In name order.
    pub fn clusters(&self, patterns: &[Written<Name>]) -> Result<Vec<TargetId>> {
        self.targets.resolve(patterns, TargetKind::Cluster)
    }

    /// A cluster's own name beats a group or a glob.
    pub fn by_cluster<T>(&self, leaves: &[Leaf<T>], number: impl Fn(&T) -> i64) -> Result<PerTarget> {
        let mut leaves: Vec<&Leaf<T>> = leaves.iter().collect();
        leaves.sort_by_key(|leaf| self.targets.is_member(&leaf.name));
        let mut numbers: Vec<(TargetId, i64)> = Vec::new();
        for Leaf { name, key_span, value } in leaves {
            let clusters = self.targets.require(name, key_span, Some(TargetKind::Cluster))?;
            numbers.extend(clusters.into_iter().map(|id| (id, number(value))));
        }
        Ok(numbers.into_iter().collect())
    }
}
