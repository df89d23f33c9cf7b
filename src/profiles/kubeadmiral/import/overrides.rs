//! The patches that KubeAdmiral applies to a copy after the scheduler's own.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::names::{GROUP, SCHEDULER};
use crate::import::overrides::Rule;
use crate::import::{Dump, Fields, Object, ScenarioBuilder, kube};

const OVERRIDE_CONTROLLER: &str = "kubeadmiral.io/overridepolicy-controller";

/// The rules that can matter, by `namespace/name` or, for a cluster-scoped policy, by name.
pub struct OverridePolicies(BTreeMap<String, Vec<Rule>>);

fn is_targeted(targets: &Value, name: &str, labels: &Value) -> bool {
    let (names, terms) = (targets["clusters"].texts(), targets["clusterAffinity"].items());
    let matches = |term: &Value| {
        !term.is_blank()
            && kube::passes(&term["matchExpressions"], |key| labels.get(key).map(Fields::text))
            && kube::passes(&term["matchFields"], |_| Some(name.to_owned()))
    };
    (names.is_empty() || names.iter().any(|it| it == name))
        && targets["clusterSelector"].entries().all(|(key, value)| labels[key] == value.text())
        && (terms.is_empty() || terms.iter().any(matches))
}

/// What the controllers that pass have written on the federated object.
pub fn stored(federated: &Value, by: impl Fn(&Value) -> bool) -> Vec<Rule> {
    let entries = federated.at("spec.overrides").items().iter().filter(|it| by(&it["controller"]));
    let rule = |it: &Value| Rule::patching(&it["patches"], || BTreeSet::from([it["cluster"].text()]));
    entries.flat_map(|it| it["clusters"].items()).filter_map(rule).collect()
}

pub fn is_other_controller(controller: &Value) -> bool {
    controller != SCHEDULER && controller != OVERRIDE_CONTROLLER
}

pub fn is_override_controller(controller: &Value) -> bool {
    controller == OVERRIDE_CONTROLLER
}

impl OverridePolicies {
    pub fn new(dump: &Dump, builder: &ScenarioBuilder) -> Self {
        let rule = |it: &Value| {
            let clusters = || builder.targets_where(|name, labels| is_targeted(&it["targetClusters"], name, labels));
            Rule::patching(it.at("overriders.jsonpatch"), clusters)
        };
        let entry = |policy: &Object| {
            let key = if policy.kind == "OverridePolicy" { policy.key() } else { policy.name.clone() };
            (key, policy.at("spec.overrideRules").items().iter().filter_map(rule).collect())
        };
        Self(dump.take(GROUP, &["OverridePolicy", "ClusterOverridePolicy"]).into_iter().map(entry).collect())
    }

    /// Absent unless the object names a policy, and the dump has all that it names.
    pub fn rules_for(&self, object: &Object) -> Option<Vec<&Rule>> {
        let label = |key: &str| object.label(&format!("{GROUP}/{key}")).word();
        let own = label("override-policy-name").map(|name| format!("{}/{name}", object.home()));
        let named = label("cluster-override-policy-name").into_iter().chain(own);
        let policies: Vec<&Vec<Rule>> = named.map(|key| self.0.get(&key)).collect::<Option<_>>()?;
        (!policies.is_empty()).then(|| policies.into_iter().flatten().collect())
    }
}
