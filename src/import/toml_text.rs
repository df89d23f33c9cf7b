//! Tables of keys as TOML.

use serde_json::Value;

use super::kube::{self, Resources};

/// The shared keys under which an empty list means something.
const KEEP_EMPTY: [&str; 3] = ["only", "apis", "scheduler_resources"];

fn without_empty(value: &Value, keeps: &[&str]) -> Option<toml::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Array(items) => toml::Value::Array(items.iter().filter_map(|it| without_empty(it, keeps)).collect()),
        Value::Object(fields) => {
            let field = |(key, value): (&String, &Value)| {
                let value =
                    if key == "labels" { toml::Value::try_from(value).ok()? } else { without_empty(value, keeps)? };
                let is_empty = value.as_str() == Some("")
                    || value.as_array().is_some_and(Vec::is_empty)
                    || value.as_table().is_some_and(toml::Table::is_empty);
                (!is_empty
                    || KEEP_EMPTY.iter().chain(keeps).any(|it| it == key)
                    || (key == "resources" && fields.contains_key("cluster")))
                .then(|| (key.clone(), value))
            };
            toml::Value::Table(fields.iter().filter_map(field).collect())
        }
        scalar => toml::Value::try_from(scalar).ok()?,
    })
}

pub fn amounts(resources: &Resources) -> Value {
    resources.iter().map(|(name, millis)| (name.clone(), kube::amount(*millis))).collect()
}

/// `keeps` are the system's own keys under which an empty list means something.
pub fn table(comment: &str, header: &str, keys: &Value, keeps: &[&str]) -> String {
    let mut text = "\n".to_owned();
    text.extend(comment.lines().map(|line| format!("# {}\n", line.replace(char::is_control, " "))));
    text += &format!("{header}\n");
    let table = without_empty(keys, keeps);
    text.extend(
        table.iter().filter_map(toml::Value::as_table).flatten().map(|(key, value)| format!("{key} = {value}\n")),
    );
    text
}
