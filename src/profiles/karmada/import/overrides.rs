//! Karmada's override policies.

use serde_json::Value;

use super::clusters::Clusters;
use super::names::GROUP;
use super::policies::{self, Selected};
use crate::import::overrides::Rule;
use crate::import::{Dump, Fields, Object};

/// Those with a rule that can matter.
pub struct OverridePolicies<'a>(Vec<(&'a Object, Vec<Rule>)>);

impl<'a> OverridePolicies<'a> {
    pub fn new(dump: &'a Dump, clusters: &Clusters<'_>) -> Self {
        let rule =
            |it: &Value| Rule::patching(it.at("overriders.plaintext"), || clusters.matching(&it["targetCluster"]));
        let rules = |policy: &'a Object| {
            // An older form has its one rule in the spec itself.
            let written = Some(policy.at("spec.overrideRules").items()).filter(|rules| !rules.is_empty());
            let rules: Vec<Rule> =
                written.unwrap_or(std::slice::from_ref(policy.at("spec"))).iter().filter_map(rule).collect();
            (!rules.is_empty()).then_some((policy, rules))
        };
        Self(dump.take(GROUP, &["OverridePolicy", "ClusterOverridePolicy"]).into_iter().filter_map(rules).collect())
    }

    /// In the order in which they apply: cluster-scoped first, then the closer later, then by name.
    pub fn rules_for(&self, object: Selected<'_>) -> Vec<&Rule> {
        let mut applying: Vec<_> = (self.0.iter())
            .filter(|(policy, _)| ["", object.namespace].contains(&policies::scope(policy)))
            .map(|(policy, rules)| (policy, object.closeness(policy, false), rules))
            .filter(|(policy, closeness, _)| closeness.is_some() || policy.at("spec.resourceSelectors").is_blank())
            .collect();
        applying.sort_by_key(|(policy, closeness, _)| (policies::scope(policy), *closeness, &policy.name));
        applying.into_iter().flat_map(|(.., rules)| rules).collect()
    }
}
