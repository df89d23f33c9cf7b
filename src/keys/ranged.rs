//! Numbers that `[[chaos]]` may write as `"LOW..HIGH"`, to draw one for each event.

use schemars::{Schema, SchemaGenerator};

use super::diagnostic::Result;
use super::format::{Format, Reader};
use super::node::{Node, Value};
use super::schema;
use super::written::Written;

#[derive(Clone, Debug)]
pub struct Ranged<T> {
    /// The value, or the low end of the range.
    pub low: T,
    pub high: Option<Written<T>>,
}

impl<T> Ranged<T> {
    pub const fn fixed(value: T) -> Self {
        Self { low: value, high: None }
    }
}

/// The two ends of `"LOW..HIGH"`, each as if it stood alone. Absent if this is no range, or none is allowed here.
pub fn range_ends(node: &Node, reader: Reader<'_>) -> Option<[Node; 2]> {
    let (Value::Text(text), true) = (&node.value, reader.takes_ranges) else { return None };
    let end = |text: &str| {
        let number =
            text.parse().ok().map(Value::Integer).or(text.parse::<f64>().ok().map(|_| Value::Float(text.to_owned())));
        Node { value: number.unwrap_or_else(|| Value::Text(text.to_owned())), span: node.span.clone() }
    };
    text.split_once("..").map(|(low, high)| [end(low.trim()), end(high.trim())])
}

impl<F: Format> Format for Ranged<F> {
    type Value = Ranged<F::Value>;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        match range_ends(node, reader) {
            Some([low, high]) => {
                Ok(Ranged { low: F::read(&low, reader)?, high: Some(Written::<F>::read(&high, reader)?) })
            }
            None => F::read(node, reader).map(Ranged::fixed),
        }
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        schema::number()
    }

    fn show(value: &Self::Value) -> Option<serde_json::Value> {
        F::show(&value.low)
    }
}
