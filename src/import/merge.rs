//! The three-way merge of `kubectl apply`: the hub's object, what was applied last, and what is applied now.

use serde_json::Value;

use super::object::{Fields, LABEL_MAPS, has_same_labels, is_blank_field};
use crate::fleet::Quantity;

/// Lists whose items are told apart by their names. Any other is replaced whole.
const NAMED_LISTS: [&str; 4] = ["containers", "initContainers", "env", "volumes"];
const AMOUNTS: [&str; 3] = ["requests", "limits", "overhead"];

/// Whether the hub's value is the written one, but for what the API server fills in.
fn has_all_of(live: &Value, written: &Value) -> bool {
    match (live, written) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(key, it)| has_all_of(&live[key], it) && has_same_labels(key, &live[key], it))
        }
        (Value::Array(live), Value::Array(items)) => {
            live.len() == items.len() && live.iter().zip(items).all(|(live, it)| has_all_of(live, it))
        }
        _ => live.means_same(written),
    }
}

fn named<'a>(list: &'a Value, item: &Value) -> &'a Value {
    list.items().iter().find(|it| it["name"] == item["name"]).unwrap_or(&Value::Null)
}

/// `key` is the one that all three are under. `last` is null if nothing was applied there.
pub fn three_way(key: &str, live: &Value, last: &Value, new: &Value) -> Value {
    match (live, new) {
        (Value::Object(fields), Value::Object(written)) => {
            let mut merged = fields.clone();
            merged.retain(|name, _| written.get(name).map_or(last.get(name).is_none(), |it| !it.is_null()));
            for (name, value) in written.iter().filter(|(_, it)| !it.is_null()) {
                let [had, wants] =
                    [&live[name], value].map(|it| it.text().parse::<Quantity>().ok().map(Quantity::to_millis));
                let is_same_amount = AMOUNTS.contains(&key) && had.is_some() && had == wants;
                let stays_blank = is_blank_field(name, value) && is_blank_field(name, &live[name]);
                if LABEL_MAPS.contains(&key) {
                    merged.insert(name.clone(), value.clone());
                } else if !is_same_amount && !stays_blank {
                    merged.insert(name.clone(), three_way(name, &live[name], &last[name], value));
                }
            }
            merged.into()
        }
        (Value::Array(items), Value::Array(written)) if NAMED_LISTS.contains(&key) => {
            let merged = written.iter().map(|it| three_way("", named(live, it), named(last, it), it));
            let others = items.iter().filter(|it| named(new, it).is_null() && named(last, it).is_null());
            merged.chain(others.cloned()).collect()
        }
        (Value::Null, _) => new.clone(),
        // A webhook that has added tolerations adds them again.
        (Value::Array(items), Value::Array(written))
            if key.ends_with("olerations")
                && last.means_same(new)
                && written.iter().all(|it| items.iter().any(|live| has_all_of(live, it))) =>
        {
            live.clone()
        }
        _ if has_all_of(live, new) && (last.is_null() || !new.is_array()) => live.clone(),
        _ => new.clone(),
    }
}
