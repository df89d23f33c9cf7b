//! KubeFleet's overrides.

use serde_json::Value;

use super::names::GROUP;
use super::selection;
use crate::import::overrides::Rule;
use crate::import::{Dump, Fields, Object, ScenarioBuilder, kube};

/// Those with a rule that can matter: the cluster-scoped first, and each sort in name order.
pub struct Overrides<'a>(Vec<(&'a Object, Vec<Rule>)>);

impl<'a> Overrides<'a> {
    pub fn new(dump: &'a Dump, builder: &ScenarioBuilder) -> Self {
        let rule = |it: &Value| {
            let terms = it.at("clusterSelector.clusterSelectorTerms").items();
            let matches = |labels: &Value| {
                terms.is_empty() || terms.iter().any(|term| kube::selects(&term["labelSelector"], labels))
            };
            let clusters = || builder.targets_where(|_, labels| !it["clusterSelector"].is_null() && matches(labels));
            if it["overrideType"] == "Delete" {
                Some(Rule::deleting(clusters()))
            } else {
                Rule::patching(&it["jsonPatchOverrides"], clusters)
            }
        };
        let all = dump.take(GROUP, &["ClusterResourceOverride", "ResourceOverride"]).into_iter();
        let all = all
            .map(|it| (it, it.at("spec.policy.overrideRules").items().iter().filter_map(rule).collect::<Vec<Rule>>()));
        Self(all.filter(|(_, rules)| !rules.is_empty()).collect())
    }

    pub fn rules_for(&self, placement: &Object, namespace: &str, body: &Value) -> Vec<&Rule> {
        let is_for_placement = |own: &Value| {
            own["name"].word().is_none_or(|name| {
                name == placement.name && (own["scope"] == "Namespaced") == (placement.kind == "ResourcePlacement")
            })
        };
        let names_namespace = |it: &Value| selection::is_namespace(it) && it["name"] == namespace;
        let names_object = |it: &Value| {
            it["kind"] == body["kind"]
                && it["group"].text() == kube::group_of(&body["apiVersion"])
                && it["name"] == *body.at("metadata.name")
        };
        let applies = |it: &Object| {
            let selects = it.at("spec.clusterResourceSelectors").items().iter().any(names_namespace)
                || (it.home() == namespace && it.at("spec.resourceSelectors").items().iter().any(names_object));
            selects && is_for_placement(it.at("spec.placement"))
        };
        self.0.iter().filter(|(it, _)| applies(it)).flat_map(|(_, rules)| rules).collect()
    }
}
