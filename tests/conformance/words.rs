//! Reading the vectors' fields, and writing them as a scenario does.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default()
}

pub fn flag(value: &Value) -> bool {
    value == true
}

pub fn list(value: &Value, each: impl FnMut(&Value) -> Value) -> Value {
    items(value).iter().map(each).collect()
}

/// Null for what the vectors write as empty and a scenario leaves out.
pub fn unless_empty(value: &Value) -> Value {
    if *value == "" || *value == json!([]) || *value == json!({}) { Value::Null } else { value.clone() }
}

pub fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let fields = fields.into_iter().filter(|(_, value)| !value.is_null());
            Value::Object(fields.map(|(key, value)| (key, without_nulls(value))).collect::<Map<_, _>>())
        }
        other => other,
    }
}

/// A malformed expression is written out as it stands, for the scenario reader to refuse.
fn expression(expression: &Value) -> String {
    let (key, operator) = (text(&expression["key"]), text(expression.get("operator").unwrap_or(&expression["op"])));
    let values = items(&expression["values"]).iter().map(text).collect::<Vec<_>>().join(",");
    match (operator, items(&expression["values"]).len()) {
        ("In", 1) => format!("{key}={values}"),
        ("NotIn", 1) => format!("{key}!={values}"),
        ("In", 2..) => format!("{key} in ({values})"),
        ("NotIn", 2..) => format!("{key} notin ({values})"),
        ("Exists", 0) => key.to_owned(),
        ("DoesNotExist", 0) => format!("!{key}"),
        ("Gt", _) => format!("{key}>{values}"),
        ("Lt", _) => format!("{key}<{values}"),
        _ => format!("{key} {operator} ({values})"),
    }
}

pub fn selector<'a>(labels: &Value, expressions: impl IntoIterator<Item = &'a Value>) -> String {
    let labels = entries(labels).map(|(key, value)| format!("{key}={}", text(value)));
    labels.chain(expressions.into_iter().map(expression)).collect::<Vec<_>>().join(",")
}

pub fn label_selector(value: &Value) -> String {
    selector(&value["match_labels"], items(&value["match_expressions"]))
}

pub fn taint(taint: &Value) -> Value {
    json!(format!("{}={}:{}", text(&taint["key"]), text(&taint["value"]), text(&taint["effect"])))
}

pub fn toleration(toleration: &Value) -> Value {
    let key = Some(text(&toleration["key"])).filter(|key| !key.is_empty()).unwrap_or("*");
    let exists = *toleration.get("operator").unwrap_or(&toleration["op"]) == "Exists";
    let value = if exists { String::new() } else { format!("={}", text(&toleration["value"])) };
    let effect = Some(text(&toleration["effect"])).filter(|it| !it.is_empty()).map(|it| format!(":{it}"));
    json!(format!("{key}{value}{}", effect.unwrap_or_default()))
}

/// The clusters, and for every other name in the case one that is gone.
pub fn with_absent(mut clusters: Vec<Value>, case: &Value) -> Vec<Value> {
    fn gather<'a>(value: &'a Value, found: &mut BTreeSet<&'a str>) {
        found.extend(value.as_str());
        found.extend(entries(value).map(|(key, _)| key.as_str()));
        items(value).iter().chain(entries(value).map(|(_, inner)| inner)).for_each(|inner| gather(inner, found));
    }
    let mut names: BTreeSet<&str> = BTreeSet::new();
    gather(case, &mut names);
    names.retain(|name| !name.is_empty() && !name.contains('*') && clusters.iter().all(|it| it["name"] != *name));
    clusters.extend(names.into_iter().map(|name| json!({ "name": name, "gone": true })));
    clusters
}
