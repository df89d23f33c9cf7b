//! A KubeFleet placement's policy as a workload's keys.

use serde_json::{Value, json};

use super::clusters::TOTAL;
use crate::import::{Fields, KeyFields, Object, ScenarioBuilder, condition, kube, merged};

const RESOURCES: &str = "resources.kubernetes-fleet.io/";
pub const FIELDS: KeyFields = &[
    ("clusters", "spec.policy.numberOfClusters"),
    ("only", "spec.policy.clusterNames"),
    ("selector", "spec.policy.affinity"),
    ("affinity", "spec.policy.affinity"),
    ("prefer", "spec.policy.affinity"),
    ("spread", "spec.policy.topologySpreadConstraints"),
    ("tolerations", "spec.policy.tolerations"),
    ("rollout", "spec.strategy.rollingUpdate"),
];
const REQUIRED: &str = "affinity.clusterAffinity.requiredDuringSchedulingIgnoredDuringExecution.clusterSelectorTerms";
const PREFERRED: &str = "affinity.clusterAffinity.preferredDuringSchedulingIgnoredDuringExecution";
pub const KNOWN: [&str; 13] = [
    "resourceSelectors",
    "policy.placementType",
    "policy.numberOfClusters",
    "policy.clusterNames",
    "policy.tolerations",
    "policy.topologySpreadConstraints",
    "policy.affinity.clusterAffinity.requiredDuringSchedulingIgnoredDuringExecution.clusterSelectorTerms.labelSelector",
    "policy.affinity.clusterAffinity.requiredDuringSchedulingIgnoredDuringExecution.clusterSelectorTerms.propertySelector",
    "policy.affinity.clusterAffinity.preferredDuringSchedulingIgnoredDuringExecution.weight",
    "policy.affinity.clusterAffinity.preferredDuringSchedulingIgnoredDuringExecution.preference.labelSelector",
    "policy.affinity.clusterAffinity.preferredDuringSchedulingIgnoredDuringExecution.preference.propertySorter",
    "strategy.rollingUpdate.maxUnavailable",
    "strategy.rollingUpdate.maxSurge",
];

fn property(name: &Value) -> String {
    let name = name.text();
    name.strip_prefix(RESOURCES)
        .and_then(|it| it.strip_prefix("total-"))
        .map_or(name.clone(), |resource| format!("{TOTAL}{resource}"))
}

fn available_resource(test: &Value) -> Option<&str> {
    test["name"].as_str()?.strip_prefix(RESOURCES)?.strip_prefix("available-")
}

/// What every policy asks of every cluster, looked up once.
pub struct Member<'a> {
    name: &'a str,
    usage: &'a Value,
    /// Absent if it does not report them.
    namespaces: Option<&'a Value>,
}

impl<'a> Member<'a> {
    pub fn new(cluster: &'a Object) -> Self {
        let collected = condition(cluster.at("status.conditions"), "NamespaceCollectionSucceeded");
        let namespaces = collected.map(|_| cluster.at("status.namespaces"));
        Self { name: &cluster.name, usage: cluster.at("status.resourceUsage"), namespaces }
    }

    /// Whether it reports a resource, but not how much of it is available.
    fn lacks_available(&self, resource: &str) -> bool {
        self.usage["available"][resource].is_null() && !self.usage["allocatable"][resource].is_null()
    }

    fn lacks_namespace(&self, namespace: &str) -> bool {
        self.namespaces.is_some_and(|all| all.get(namespace).is_none())
    }
}

fn property_test(test: &Value) -> String {
    let signs = [("Gt", ">"), ("Ge", ">="), ("Lt", "<"), ("Le", "<="), ("Eq", "=="), ("Ne", "!=")];
    let sign = signs.into_iter().find(|(name, _)| test["operator"] == *name).map_or("?", |(_, sign)| sign);
    format!("{} {sign} {}", property(&test["name"]), test["values"][0].text())
}

/// A namespaced placement has its `namespace`.
pub fn keys(policy: &Value, namespace: Option<&str>, members: &[Member<'_>], builder: &mut ScenarioBuilder) -> Value {
    if policy["placementType"] == "PickFixed" {
        return json!({ "only": builder.mention_all(&policy["clusterNames"]) });
    }
    let required = |term: &Value| {
        let tests = term.at("propertySelector.matchExpressions").items();
        let resources: Vec<&str> = tests.iter().filter_map(available_resource).collect();
        let is_out = |it: &&Member<'_>| {
            namespace.is_some_and(|own| it.lacks_namespace(own)) || resources.iter().any(|own| it.lacks_available(own))
        };
        let can_be_out = namespace.is_some() || !resources.is_empty();
        let (out, others): (Vec<&Member<'_>>, Vec<&Member<'_>>) =
            members.iter().take_while(|_| can_be_out).partition(is_out);
        let (key, listed) = if out.len() > others.len() { ("only", others) } else { ("except", out) };
        let names: Vec<&str> = listed.iter().map(|it| it.name).collect();
        json!({ "selector": kube::selector(&term["labelSelector"]), "properties": Vec::from_iter(tests.iter().map(property_test)), key: names })
    };
    let preferred = |term: &Value| {
        let sorter = term.at("preference.propertySorter");
        let order = sorter["sortOrder"].text().to_lowercase();
        json!({ "weight": term["weight"], "selector": kube::selector(term.at("preference.labelSelector")), "sort_by": property(&sorter["name"]), "order": order })
    };
    let spread = |it: &Value| json!({ "by": it["topologyKey"], "max_skew": it["maxSkew"], "soft": (it["whenUnsatisfiable"] == "ScheduleAnyway").then_some(true) });
    let terms = Some(policy.at(REQUIRED).items()).filter(|terms| !terms.is_empty()).unwrap_or(&[Value::Null]);
    let where_to = match &terms.iter().map(required).collect::<Vec<Value>>()[..] {
        [one] if one["properties"].is_blank() && one["except"].is_blank() && one["only"].is_null() => {
            json!({ "selector": one["selector"] })
        }
        terms => json!({ "affinity": terms }),
    };
    let clusters = (policy["placementType"] == "PickN").then(|| policy["numberOfClusters"].number().unwrap_or(0));
    let ranking = json!({
        "prefer": Value::from_iter(policy.at(PREFERRED).items().iter().map(preferred)),
        "spread": Value::from_iter(policy["topologySpreadConstraints"].items().iter().map(spread)),
        "tolerations": kube::tolerations(&policy["tolerations"]),
    });
    merged(merged(json!({ "clusters": clusters }), where_to), ranking)
}
