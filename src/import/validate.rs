//! What an API server would have refused. A hand-written manifest has met none, and must not be misread in silence.

use serde_json::Value;

use super::object::{Fields, Object};
use crate::fleet::Quantity;
use crate::scenario::Diagnostic;

const AMOUNTS: [&str; 7] =
    ["requests", "limits", "overhead", "resourceRequest", "allocatable", "allocated", "available"];
const COUNTS: [&str; 8] =
    ["replicas", "numberOfClusters", "maxClusters", "minReplicas", "maxReplicas", "minGroups", "maxGroups", "weight"];
const CHOICES: [(&str, &[&str]); 9] = [
    ("schedulingMode", &["Duplicate", "Divide"]),
    ("replicasStrategy", &["Spread", "Binpack"]),
    ("placementType", &["PickAll", "PickN", "PickFixed"]),
    ("whenUnsatisfiable", &["DoNotSchedule", "ScheduleAnyway"]),
    ("replicaSchedulingType", &["Duplicated", "Divided"]),
    ("replicaDivisionPreference", &["Aggregated", "Weighted"]),
    ("dynamicWeight", &["AvailableReplicas"]),
    ("spreadByField", &["cluster", "region", "zone", "provider"]),
    ("tenancy", &["Exclusive", "Shared"]),
];
/// Their keys are the user's own, and can be any of the above by chance.
const FREE_FORM: [&str; 8] =
    ["metadata", "matchLabels", "clusterSelector", "nodeSelector", "data", "volumes", "env", "properties"];

/// The field at fault, and what it should be.
fn fault(value: &Value) -> Option<String> {
    if value["placementType"] == "PickN" && value["numberOfClusters"].is_null() {
        return Some("PickN needs `numberOfClusters`".to_owned());
    }
    let in_field = |(key, inner): (&String, &Value)| {
        let (key, written) = (key.as_str(), inner.text());
        let choices = CHOICES.iter().find(|(field, _)| *field == key).map(|(_, choices)| choices);
        if FREE_FORM.contains(&key) {
            None
        } else if let Some(choices) = choices.filter(|choices| !written.is_empty() && !choices.contains(&&*written)) {
            Some(format!("`{key}` has to be one of {}", choices.join(", ")))
        } else if COUNTS.contains(&key) && !written.is_empty() && inner.number().is_none() {
            Some(format!("`{key}` has to be a whole number"))
        } else if AMOUNTS.contains(&key) {
            let is_bad = |amount: &Value| !amount.is_null() && amount.text().parse::<Quantity>().is_err();
            let (name, _) = inner.entries().find(|(_, amount)| is_bad(amount))?;
            Some(format!("`{key}.{name:.60}` has to be a quantity, like 2, 500m or 2Gi"))
        } else {
            fault(inner)
        }
    };
    value.items().iter().find_map(fault).or_else(|| value.entries().find_map(in_field))
}

pub fn validate(object: &Object) -> Result<(), Diagnostic> {
    fault(&object.body).map_or(Ok(()), |why| Err(Diagnostic::new(format!("{} {}: {why}", object.kind, object.title()))))
}
