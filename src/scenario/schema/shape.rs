//! JSON Schema's words for the values that a scenario is made of.

use serde_json::{Map, Value, json};
use strum::VariantNames;

/// A key's name, the shape of its value, and what an editor says about it.
pub type Key = (&'static str, Value, &'static str);

/// A table that takes these keys and no others.
pub fn table(keys: impl IntoIterator<Item = Key>) -> Value {
    let describe = |(name, mut shape, about): Key| {
        shape["description"] = about.into();
        (name.to_owned(), shape)
    };
    let properties: Map<String, Value> = keys.into_iter().map(describe).collect();
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

pub fn requiring(keys: &[&str], mut table: Value) -> Value {
    table["required"] = keys.into();
    table
}

/// A table whose keys the user makes up. An unquoted dot in one nests a table.
pub fn map(value: Value) -> Value {
    json!({ "type": "object", "additionalProperties": either(value, json!({ "type": "object" })) })
}

pub fn either(one: Value, other: Value) -> Value {
    json!({ "anyOf": [one, other] })
}

pub fn array(item: Value) -> Value {
    json!({ "type": "array", "items": item })
}

/// A list of one needs no brackets.
pub fn list(item: Value) -> Value {
    either(array(item.clone()), item)
}

pub fn defined(name: &str) -> Value {
    json!({ "allOf": [{ "$ref": format!("#/definitions/{name}") }] })
}

pub fn words(words: &[&str]) -> Value {
    json!({ "enum": words })
}

pub fn choice<T: VariantNames>() -> Value {
    words(T::VARIANTS)
}

/// An unquoted number or boolean reads as its text.
pub fn text() -> Value {
    json!({ "type": ["string", "number", "boolean"] })
}

pub fn names() -> Value {
    list(text())
}

pub fn flag() -> Value {
    json!({ "type": "boolean" })
}

pub fn integer() -> Value {
    json!({ "type": "integer" })
}

pub fn count() -> Value {
    json!({ "type": "integer", "minimum": 0 })
}

/// Or text in its place: a quantity, a percentage, a bound or a range.
pub fn number() -> Value {
    json!({ "type": ["number", "string"] })
}

pub fn duration() -> Value {
    either(json!({ "type": "string", "examples": ["30s", "5m", "1h30m"] }), json!({ "const": 0 }))
}

pub fn selector() -> Value {
    either(json!({ "type": "string" }), map(text()))
}
