//! What the API server and the system's webhooks would refuse to store.

use serde_json::Value;

use super::importer::Importer;
use super::object::{Fields, Object};
use super::pods::{self, Kind};
use super::validate::validate;
use crate::fleet::Quantity;
use crate::keys::Diagnostic;

const DEPLOYMENT_FIELDS: [&str; 8] = [
    "replicas",
    "selector",
    "template",
    "strategy",
    "minReadySeconds",
    "revisionHistoryLimit",
    "paused",
    "progressDeadlineSeconds",
];

fn asks_above_its_limit(container: &Value) -> bool {
    let millis = |amount: &Value| amount.text().parse::<Quantity>().ok().map(Quantity::to_millis);
    container.at("resources.requests").entries().any(|(name, request)| {
        millis(&container.at("resources.limits")[name]).is_some_and(|limit| millis(request) > Some(limit))
    })
}

fn flaw_of_workload(old: &Value, new: &Object, manifest: &Object) -> Option<String> {
    let (selector, labels) = (new.at("spec.selector"), new.at("spec.template.metadata.labels"));
    let is_deployment = pods::kind(&new.body) == Some(Kind::Deployment);
    if let Some((key, _)) =
        manifest.at("spec").entries().find(|(key, _)| is_deployment && !DEPLOYMENT_FIELDS.contains(&key.as_str()))
    {
        return Some(format!("it has no field `spec.{key:.60}`"));
    }
    let rules = [
        (manifest.at("apiVersion") != "apps/v1", "its version has to be `apps/v1`"),
        (manifest.at("spec.replicas").is_string(), "`spec.replicas` has to be a number, without quotes"),
        (
            !old.at("spec.selector").is_null() && !old.at("spec.selector").means_same(selector),
            "`spec.selector` cannot be changed",
        ),
        (
            labels.is_object() && selector["matchLabels"].entries().any(|(key, it)| labels[key].text() != it.text()),
            "`spec.selector` does not match the labels of its pod template",
        ),
        (
            pods::spec(&new.body)["containers"].items().iter().any(asks_above_its_limit),
            "a container requests more than its limit",
        ),
    ];
    rules.into_iter().find(|(is_broken, _)| *is_broken).map(|(_, why)| why.to_owned())
}

/// `new` is what the manifest makes of `old`, which is null for a new object.
pub fn admit(old: &Value, new: &Object, manifest: &Object, importer: &Importer) -> Result<(), Diagnostic> {
    let why = (new.group == "apps").then(|| flaw_of_workload(old, new, manifest)).flatten();
    match why.or_else(|| (importer.refuses)(old, &new.body).map(str::to_owned)) {
        Some(why) => Err(Diagnostic::new(format!("{} would refuse {}: {why}", importer.title, new.origin()))),
        None if new.group.ends_with(importer.group) => validate(new, &importer.fields),
        None => Ok(()),
    }
}
