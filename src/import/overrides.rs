//! What override policies make of a workload's copies: another count, or other requests.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::kube::Resources;
use super::object::Fields;
use super::pods;
use super::summary::{Heading, Summary};

/// A patch below one of these changes neither a count, nor a request, nor where a pod fits.
const HARMLESS: [&str; 10] = [
    "imagePullPolicy",
    "livenessProbe",
    "readinessProbe",
    "metadata",
    "image",
    "env",
    "envFrom",
    "args",
    "command",
    "ports",
];

/// One rule of an override policy.
pub struct Rule {
    clusters: BTreeSet<String>,
    /// As JSON patch operations.
    patches: Vec<Value>,
    deletes: bool,
}

/// What the copies on some clusters get.
pub struct Override {
    pub clusters: Vec<String>,
    pub replicas: Option<i64>,
    pub requests: Option<Resources>,
}

impl Rule {
    /// Absent if it cannot matter. Each patch has a `path`, a `value`, and an `op` or an `operator`.
    pub fn patching(patches: &Value, clusters: impl FnOnce() -> BTreeSet<String>) -> Option<Self> {
        let matters = |patch: &&Value| !patch["path"].text().split('/').any(|part| HARMLESS.contains(&part));
        let patches: Vec<Value> = patches.items().iter().filter(matters).cloned().collect();
        (!patches.is_empty()).then(|| Self { clusters: clusters(), patches, deletes: false })
    }

    /// It keeps the object off those clusters.
    pub fn deleting(clusters: BTreeSet<String>) -> Self {
        Self { clusters, patches: Vec::new(), deletes: true }
    }
}

/// A manifest lacks the defaults that a hub adds, so what is to be replaced is added if it is missing.
fn apply(object: &mut Value, patch: &Value) -> bool {
    let operator = patch["op"].word().or(patch["operator"].word()).unwrap_or_else(|| "replace".to_owned());
    let mut attempt = |operator: &str| {
        let operation = json!({ "op": operator, "path": patch["path"], "value": patch["value"] });
        serde_json::from_value(operation).is_ok_and(|operation| json_patch::patch(object, &[operation]).is_ok())
    };
    attempt(&operator) || (operator == "replace" && attempt("add"))
}

/// `rules` are in the order in which they apply.
pub fn resolve(object: &Value, name: &str, rules: &[&Rule], summary: &mut Summary) -> Vec<Override> {
    let mut alike: BTreeMap<Vec<usize>, Vec<String>> = BTreeMap::new();
    for cluster in rules.iter().flat_map(|rule| &rule.clusters).collect::<BTreeSet<&String>>() {
        let applied = (0..rules.len()).filter(|position| rules[*position].clusters.contains(cluster));
        alike.entry(applied.collect()).or_default().push(cluster.clone());
    }
    let mut overrides: Vec<Override> = Vec::new();
    for (applied, clusters) in alike {
        let (mut copy, mut sets_count) = (object.clone(), false);
        for patch in applied.iter().flat_map(|position| &rules[*position].patches) {
            match apply(&mut copy, patch) {
                true => sets_count |= [pods::count_path(object), "/spec"].contains(&&*patch["path"].text()),
                false => summary.note(Heading::Skipped, "an override whose patch does not apply", name),
            }
        }
        pods::note_left_out(&copy, name, summary);
        let is_deleted = applied.iter().any(|position| rules[*position].deletes);
        let replicas = if is_deleted { Some(0) } else { sets_count.then(|| pods::count(&copy).max(0)) };
        let requests = Some(pods::reserved(&copy)).filter(|requests| *requests != pods::reserved(object));
        overrides.extend((replicas.is_some() || requests.is_some()).then_some(Override {
            clusters,
            replicas,
            requests,
        }));
    }
    overrides.sort_by(|one, other| one.clusters.cmp(&other.clusters));
    overrides
}
