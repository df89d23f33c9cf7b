//! Rejects what an API server would reject, since hand-written manifests have not been through one.

use serde_json::Value;

use super::object::{Fields, Object};
use crate::fleet::Quantity;
use crate::keys::Diagnostic;

/// What the fields of these names must hold, wherever in an object they are.
pub struct FieldRules {
    /// Tables of quantities.
    pub amounts: &'static [&'static str],
    /// Whole numbers.
    pub counts: &'static [&'static str],
    pub choices: &'static [(&'static str, &'static [&'static str])],
    /// Their keys are the user's own, and can be any of the above by chance.
    pub free_form: &'static [&'static str],
    /// Anything else that is wrong with one table.
    pub check: fn(&Value) -> Option<&'static str>,
}

impl FieldRules {
    pub const NONE: Self = Self { amounts: &[], counts: &[], choices: &[], free_form: &[], check: |_| None };
}

const KUBERNETES: FieldRules = FieldRules {
    amounts: &["requests", "limits", "overhead", "allocatable"],
    counts: &["replicas", "weight"],
    choices: &[("whenUnsatisfiable", &["DoNotSchedule", "ScheduleAnyway"])],
    free_form: &["metadata", "matchLabels", "nodeSelector", "data", "volumes", "env", "properties"],
    ..FieldRules::NONE
};

/// The first field that is wrong, and what it should be.
fn first_error(value: &Value, own: &FieldRules) -> Option<String> {
    if let Some(error) = (own.check)(value) {
        return Some(error.to_owned());
    }
    let in_field = |(key, inner): (&String, &Value)| {
        let (key, written, rules) = (key.as_str(), inner.text(), [&KUBERNETES, own]);
        let choices =
            rules.iter().flat_map(|it| it.choices).find(|(field, _)| *field == key).map(|(_, choices)| choices);
        if rules.iter().any(|it| it.free_form.contains(&key)) {
            None
        } else if let Some(choices) = choices.filter(|choices| !written.is_empty() && !choices.contains(&&*written)) {
            Some(format!("`{key}` has to be one of {}", choices.join(", ")))
        } else if rules.iter().any(|it| it.counts.contains(&key)) && !written.is_empty() && inner.number().is_none() {
            Some(format!("`{key}` has to be a whole number"))
        } else if rules.iter().any(|it| it.amounts.contains(&key)) {
            let is_bad = |amount: &Value| !amount.is_null() && amount.text().parse::<Quantity>().is_err();
            let (name, _) = inner.entries().find(|(_, amount)| is_bad(amount))?;
            Some(format!("`{key}.{name:.60}` has to be a quantity, like 2, 500m or 2Gi"))
        } else {
            first_error(inner, own)
        }
    };
    value.items().iter().find_map(|item| first_error(item, own)).or_else(|| value.entries().find_map(in_field))
}

pub fn validate(object: &Object, own: &FieldRules) -> Result<(), Diagnostic> {
    first_error(&object.body, own)
        .map_or(Ok(()), |why| Err(Diagnostic::new(format!("{} {}: {why}", object.kind, object.title()))))
}
