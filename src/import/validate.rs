//! Rejects what an API server would reject, since hand-written manifests have not been through one.

use serde_json::Value;

use super::object::{Fields, Object};
use crate::fleet::{Duration, Quantity};
use crate::keys::Diagnostic;

/// What the fields of these names must hold, wherever in an object they are.
pub struct FieldRules {
    /// Tables of quantities.
    pub amounts: &'static [&'static str],
    /// Whole numbers.
    pub counts: &'static [&'static str],
    pub durations: &'static [&'static str],
    pub choices: &'static [(&'static str, &'static [&'static str])],
    /// Their keys are the user's own, and can be any of the above by chance.
    pub free_form: &'static [&'static str],
    /// Anything else that is wrong with one table.
    pub check: fn(&Value) -> Option<&'static str>,
}

impl FieldRules {
    pub const NONE: Self =
        Self { amounts: &[], counts: &[], durations: &[], choices: &[], free_form: &[], check: |_| None };
}

const KUBERNETES: FieldRules = FieldRules {
    amounts: &["requests", "limits", "overhead", "allocatable"],
    counts: &["replicas", "weight", "parallelism", "completions"],
    choices: &[
        ("whenUnsatisfiable", &["DoNotSchedule", "ScheduleAnyway"]),
        ("effect", &["NoSchedule", "PreferNoSchedule", "NoExecute"]),
    ],
    free_form: &["metadata", "labels", "matchLabels", "value", "nodeSelector", "data", "volumes", "env", "properties"],
    ..FieldRules::NONE
};

/// A field that is wrong: the steps to it, innermost first, and what it should be.
type Flaw = (Vec<String>, String);

fn under(step: String, (mut path, why): Flaw) -> Flaw {
    path.push(step);
    (path, why)
}

fn flaw_of_expression(expression: &Value) -> Option<Flaw> {
    let (operator, has_values) = (expression["operator"].text(), !expression["values"].is_blank());
    let (field, why) = match &*operator {
        _ if expression["key"].is_null() => return None,
        "In" | "NotIn" | "Gt" | "Lt" if !has_values => ("values", format!("{operator} is invalid with no values")),
        "In" | "NotIn" | "Gt" | "Lt" | "Exists" | "DoesNotExist" => return None,
        _ => ("operator", "it has to be one of In, NotIn, Exists, DoesNotExist, Gt, Lt".to_owned()),
    };
    Some((vec![format!(".{field}")], why))
}

fn flaw_of_field(key: &str, value: &Value, own: &FieldRules) -> Option<Flaw> {
    let (rules, here) = ([&KUBERNETES, own], |why: String| Some((Vec::new(), why)));
    let choices = rules.iter().flat_map(|it| it.choices).find(|(field, _)| *field == key).map(|(_, choices)| choices);
    if rules.iter().any(|it| it.free_form.contains(&key)) {
        None
    } else if let Some(choices) = choices.filter(|choices| value.word().is_some_and(|it| !choices.contains(&&*it))) {
        here(format!("it has to be one of {}", choices.join(", ")))
    } else if rules.iter().any(|it| it.counts.contains(&key)) && value.word().is_some() && value.number().is_none() {
        here("it has to be a whole number".to_owned())
    } else if own.durations.contains(&key) && value.word().is_some_and(|it| it.parse::<Duration>().is_err()) {
        here("it has to be a duration, like 90s or 5m".to_owned())
    } else if rules.iter().any(|it| it.amounts.contains(&key)) {
        let is_bad = |amount: &Value| !amount.is_null() && amount.text().parse::<Quantity>().is_err();
        let (name, _) = value.entries().find(|(_, amount)| is_bad(amount))?;
        Some((vec![format!(".{name:.60}")], "it has to be a quantity, like 2, 500m or 2Gi".to_owned()))
    } else if key == "matchExpressions" {
        in_items(value, flaw_of_expression)
    } else {
        first_flaw(value, own)
    }
}

fn in_items(list: &Value, flaw: impl Fn(&Value) -> Option<Flaw>) -> Option<Flaw> {
    list.items().iter().enumerate().find_map(|(index, item)| flaw(item).map(|it| under(format!("[{index}]"), it)))
}

fn first_flaw(value: &Value, own: &FieldRules) -> Option<Flaw> {
    let in_field =
        |(key, inner): (&String, &Value)| flaw_of_field(key, inner, own).map(|it| under(format!(".{key:.60}"), it));
    (own.check)(value)
        .map(|why| (Vec::new(), why.to_owned()))
        .or_else(|| in_items(value, |item| first_flaw(item, own)))
        .or_else(|| value.entries().find_map(in_field))
}

pub fn validate(object: &Object, own: &FieldRules) -> Result<(), Diagnostic> {
    let Some((path, why)) = first_flaw(&object.body, own) else { return Ok(()) };
    let path: String = path.into_iter().rev().collect();
    let field = path.strip_prefix('.').map(|field| format!("{field}: ")).unwrap_or_default();
    Err(Diagnostic::new(format!("cannot import {}: {field}{why}", object.origin())))
}
