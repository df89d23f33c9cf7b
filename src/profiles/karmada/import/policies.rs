//! Which of Karmada's policies an object is under.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::Value;

use crate::import::{Fields, Object, kube};

/// How exactly a policy names an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    Kind,
    Labels,
    Name,
}

/// An object that a policy may select.
#[derive(Clone, Copy)]
pub struct Selected<'a> {
    /// Has its `apiVersion` and `kind`.
    pub typed: &'a Value,
    pub namespace: &'a str,
    pub name: &'a str,
    /// Absent if only its binding is in the dump.
    pub labels: Option<&'a Value>,
}

impl Selected<'_> {
    /// By the policy's closest selector. `unseen` is whether labels that the dump lacks are taken to match.
    pub fn closeness(self, policy: &Object, unseen: bool) -> Option<Closeness> {
        let of_selector = |selector: &Value| {
            let is_other = ["apiVersion", "kind"].iter().any(|key| selector[key] != self.typed[key])
                || selector["namespace"].word().is_some_and(|it| it != self.namespace);
            match (selector["name"].as_str().filter(|name| !name.is_empty()), &selector["labelSelector"]) {
                _ if is_other => None,
                (Some(name), _) => (name == self.name).then_some(Closeness::Name),
                (None, Value::Null) => Some(Closeness::Kind),
                (None, wanted) => {
                    self.labels.map_or(unseen, |labels| kube::selects(wanted, labels)).then_some(Closeness::Labels)
                }
            }
        };
        policy.at("spec.resourceSelectors").items().iter().filter_map(of_selector).max()
    }
}

/// Empty for a policy of the whole cluster.
pub fn scope(policy: &Object) -> &str {
    if policy.kind.starts_with("Cluster") { "" } else { policy.home() }
}

/// By scope, and then by name.
pub struct Policies<'a>(BTreeMap<&'a str, BTreeMap<&'a str, &'a Object>>);

impl<'a> Policies<'a> {
    pub fn new(all: &[&'a Object]) -> Self {
        let mut policies = Self(BTreeMap::new());
        for policy in all.iter().filter(|it| !it.is_deleting()) {
            policies.0.entry(scope(policy)).or_default().insert(&policy.name, policy);
        }
        policies
    }

    /// The one whose claim is on `marked`, the object or its binding. A claim lapses once its policy lets go.
    pub fn claiming(&self, marked: &Object, object: Selected<'_>) -> Option<&'a Object> {
        let claim = |prefix: &str, scope: &str| {
            marked.label(&format!("{prefix}.karmada.io/permanent-id")).word()?;
            let policy = self.0.get(scope)?.get(&*marked.annotation(&format!("{prefix}.karmada.io/name")).text())?;
            object.closeness(policy, true).map(|_| *policy)
        };
        let namespace = marked.annotation("propagationpolicy.karmada.io/namespace").word();
        namespace.and_then(|it| claim("propagationpolicy", &it)).or_else(|| claim("clusterpropagationpolicy", ""))
    }

    /// Namespaced first, then by priority, by closeness and by name.
    pub fn best(&self, object: Selected<'_>) -> Option<&'a Object> {
        let rank = |policy: &&'a Object| {
            let closeness = object.closeness(policy, false)?;
            Some(((policy.at("spec.priority").number().unwrap_or(0), closeness, Reverse(&policy.name)), *policy))
        };
        let best_in = |scope: &str| self.0.get(scope)?.values().filter_map(rank).max_by_key(|(rank, _)| *rank);
        [object.namespace, ""].into_iter().find_map(best_in).map(|(_, policy)| policy)
    }
}
