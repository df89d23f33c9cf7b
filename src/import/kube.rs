//! Kubernetes' own shapes in a scenario's words: selectors, taints, resources and APIs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::object::Fields;
use crate::fleet::{Quantity, Selector};

/// In thousandths, by resource.
pub type Resources = BTreeMap<String, i128>;

pub fn labels(labels: &Value) -> Value {
    labels.entries().map(|(key, value)| (key.clone(), value.text())).collect()
}

/// An operator that is not known is written out as it stands, for the scenario reader to refuse.
fn expression(expression: &Value) -> String {
    let (key, values) = (expression["key"].text(), expression["values"].texts());
    let (count, values) = (values.len(), values.join(","));
    match (&*expression["operator"].text(), count) {
        // Unlike the text `in ()`, an empty `values` is invalid.
        (operator @ ("In" | "NotIn"), 0) => format!("{key} {operator} with no values"),
        ("In", 1) => format!("{key}={values}"),
        ("NotIn", 1) => format!("{key}!={values}"),
        ("In", _) => format!("{key} in ({values})"),
        ("NotIn", _) => format!("{key} notin ({values})"),
        ("Exists", _) => key,
        ("DoesNotExist", _) => format!("!{key}"),
        ("Gt", _) => format!("{key}>{values}"),
        ("Lt", _) => format!("{key}<{values}"),
        (other, _) => format!("{key} {other} ({values})"),
    }
}

pub fn requirements<'a>(labels: &Value, expressions: impl IntoIterator<Item = &'a Value>) -> String {
    let labels = labels.entries().map(|(key, value)| format!("{key}={}", value.text()));
    labels.chain(expressions.into_iter().map(expression)).collect::<Vec<_>>().join(",")
}

pub fn selector(selector: &Value) -> String {
    requirements(&selector["matchLabels"], selector["matchExpressions"].items())
}

/// Whether the labels that `value_of` gives pass the expressions, each with a key, an operator and values.
pub fn passes(expressions: &Value, value_of: impl Fn(&str) -> Option<String>) -> bool {
    expressions.items().iter().all(|it| {
        let (value, selector) = (value_of(&it["key"].text()), expression(it).parse::<Selector>());
        selector.is_ok_and(|selector| selector.0.iter().all(|part| part.operator.accepts(value.as_deref())))
    })
}

pub fn selects(label_selector: &Value, labels: &Value) -> bool {
    let value_of = |key: &str| labels.get(key).map(Fields::text);
    label_selector["matchLabels"].entries().all(|(key, value)| value_of(key) == Some(value.text()))
        && passes(&label_selector["matchExpressions"], value_of)
}

pub fn taint(taint: &Value) -> String {
    let (value, effect) = (taint["value"].text(), taint["effect"].as_str().unwrap_or("NoSchedule"));
    format!("{}{}{value}:{effect}", taint["key"].text(), if value.is_empty() { "" } else { "=" })
}

pub fn toleration(toleration: &Value) -> String {
    let key = Some(toleration["key"].text()).filter(|key| !key.is_empty()).unwrap_or_else(|| "*".to_owned());
    let value =
        if toleration["operator"] == "Exists" { String::new() } else { format!("={}", toleration["value"].text()) };
    let effect =
        Some(toleration["effect"].text()).filter(|effect| !effect.is_empty()).map(|effect| format!(":{effect}"));
    format!("{key}{value}{}", effect.unwrap_or_default())
}

pub fn tolerations(tolerations: &Value) -> Vec<String> {
    tolerations.items().iter().map(toleration).collect()
}

pub fn resources(amounts: &Value) -> Resources {
    amounts
        .entries()
        .filter_map(|(name, amount)| Some((name.clone(), amount.text().parse::<Quantity>().ok()?.to_millis())))
        .collect()
}

pub fn add(sum: &mut Resources, more: &Resources, times: i64) {
    for (name, amount) in more {
        let total = sum.entry(name.clone()).or_default();
        *total = total.saturating_add(amount.saturating_mul(times.into()));
    }
}

/// What is taken, from what there is and what is left. With no figure for what is left, nothing is.
pub fn taken(allocatable: &Resources, available: &Value) -> Resources {
    resources(available)
        .into_iter()
        .filter_map(|(name, left)| Some((name.clone(), allocatable.get(&name)?.saturating_sub(left))))
        .collect()
}

pub fn amount(millis: i128) -> Value {
    let binary =
        [("Ti", 40), ("Gi", 30), ("Mi", 20)].into_iter().find(|(_, bits)| millis > 0 && millis % (1000 << bits) == 0);
    match (binary, i64::try_from(millis / 1000)) {
        (Some((suffix, bits)), _) => json!(format!("{}{suffix}", millis / (1000 << bits))),
        (None, Ok(whole)) if millis % 1000 == 0 => json!(whole),
        _ => json!(format!("{millis}m")),
    }
}

/// Like `deployments.apps`.
pub fn api(plural: &str, group: &str) -> String {
    if group.is_empty() { plural.to_owned() } else { format!("{plural}.{group}") }
}

pub fn group_of(api_version: &Value) -> String {
    api_version.text().split_once('/').map(|(group, _)| group.to_owned()).unwrap_or_default()
}

/// The API that an object, or a reference to one, needs. The plural is formed as nearly all kinds form it.
pub fn api_of(object: &Value) -> String {
    let kind = object["kind"].text().to_lowercase();
    let plural = match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        Some(stem) => format!("{stem}ies"),
        None => format!("{kind}{}", if kind.ends_with('s') { "es" } else { "s" }),
    };
    api(&plural, &group_of(&object["apiVersion"]))
}
