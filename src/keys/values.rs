//! The formats of single values.

use std::fmt::Display;
use std::marker::PhantomData;
use std::str::FromStr;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::Value as Json;
use strum::VariantNames;

use super::declare::choice;
use super::diagnostic::{Diagnostic, Result};
use super::format::{Format, Reader, Shape};
use super::node::{Node, Value};
use super::schema;
use super::span::Span;
use super::written::Written;
use crate::fleet::{
    Amount, Delay, Duration, IntOrPercent, Metric, Mode, Name, Quantity, RecordKind, SortOrder, Stat, Taint, Time,
    Toleration, Verb,
};

const MAX_NAME_BYTES: usize = 512;

/// Reads a scalar through its type's `FromStr`.
pub fn parse<T: FromStr<Err: Display>>(node: &Node) -> Result<T> {
    let text = node.scalar().ok_or_else(|| node.expected("a single value"))?;
    text.parse().map_err(|error| node.error(format!("`{text}`: {error}")))
}

/// Each line is `FORMAT => VALUE, how to read it, its schema`, and perhaps how to show it.
macro_rules! formats {
    ($($format:ty => $value:ty, $read:expr, $schema:expr $(, $show:expr)?;)*) => {$(
        impl Format for $format {
            type Value = $value;

            fn read(node: &Node, _: Reader<'_>) -> Result<$value> {
                $read(node)
            }

            fn schema(_: &mut SchemaGenerator) -> Schema {
                $schema
            }

            $(fn show(value: &$value) -> Option<Json> {
                Some($show(value).into())
            })?
        }
    )*};
}

/// Any text. An unquoted number or boolean reads as its text.
pub struct Text;

/// The name of something that events and paths can refer to.
pub struct Identifier;

/// The time between repeats of something, which would never end if it were zero.
pub struct Period;

formats! {
    bool => bool, flag, json_schema!({ "type": "boolean" }), bool::clone;
    Text => Name, text, text_schema(), Name::to_string;
    Identifier => Name, identifier, text_schema(), Name::to_string;
    Duration => Duration, duration, duration_schema(), Duration::to_string;
    Period => Duration, period, duration_schema(), Duration::to_string;
    Time => Time, time, duration_schema(), Time::to_string;
    Delay => Delay, delay, duration_schema(), Delay::to_string;
    Quantity => Quantity, parse, schema::number();
    Amount => Amount, amount, schema::number();
    IntOrPercent => IntOrPercent, parse, schema::number(), IntOrPercent::to_string;
    Taint => Taint, parse, text_schema();
    Toleration => Toleration, parse, text_schema();
}

fn text_schema() -> Schema {
    json_schema!({ "type": ["string", "number", "boolean"] })
}

fn duration_schema() -> Schema {
    schema::either(json_schema!({ "type": "string", "examples": ["30s", "5m", "1h30m"] }), json_schema!({ "const": 0 }))
}

fn flag(node: &Node) -> Result<bool> {
    match node.value {
        Value::Boolean(flag) => Ok(flag),
        _ => Err(node.expected("true or false, without quotes")),
    }
}

fn text(node: &Node) -> Result<Name> {
    node.scalar().map(Name::from).ok_or_else(|| node.expected("text"))
}

fn identifier(node: &Node) -> Result<Name> {
    let name = text(node)?;
    if name.is_empty() || name.len() > MAX_NAME_BYTES {
        return Err(node.error(format!("a name needs from 1 to {MAX_NAME_BYTES} bytes")));
    }
    if name.contains(['*', '?']) {
        return Err(node.error("a name cannot contain `*` or `?`, because they would read as a glob"));
    }
    Ok(name)
}

fn with_unit(node: &Node) -> Result<&Node> {
    match (&node.value, node.scalar()) {
        (Value::Integer(_) | Value::Float(_), Some(number)) if number != "0" => {
            Err(node.error(format!("{number} has no unit")).help(format!(r#"write "{number}s" or "{number}m""#)))
        }
        _ => Ok(node),
    }
}

fn duration(node: &Node) -> Result<Duration> {
    parse(with_unit(node)?)
}

fn period(node: &Node) -> Result<Duration> {
    Some(duration(node)?).filter(|period| *period > Duration::ZERO).ok_or_else(|| node.error("must be longer than 0s"))
}

fn time(node: &Node) -> Result<Time> {
    duration(node).map(|since_start| Time::ZERO + since_start)
}

fn delay(node: &Node) -> Result<Delay> {
    parse(with_unit(node)?)
}

fn amount(node: &Node) -> Result<Amount> {
    parse::<Quantity>(node)?.to_amount().map_err(|error| node.error(error.0))
}

/// A whole number from `MIN` to `MAX`, as a `T`.
pub struct Whole<const MIN: i64, const MAX: i64, T = i64>(PhantomData<T>);

pub type ReplicaCount = Whole<0, { crate::fleet::MAX_REPLICAS }>;

impl<const MIN: i64, const MAX: i64, T: TryFrom<i64> + Into<Json> + Copy> Format for Whole<MIN, MAX, T> {
    type Value = T;

    fn read(node: &Node, _: Reader<'_>) -> Result<T> {
        match node.value {
            Value::Integer(number) if number < MIN => Err(node.error(format!("must be at least {MIN}"))),
            Value::Integer(number) => (T::try_from(number).ok().filter(|_| number <= MAX))
                .ok_or_else(|| node.error(format!("{number} is above the limit of {MAX}"))),
            Value::Text(ref text) if text.parse::<i64>().is_ok() => {
                Err(node.expected("a whole number").help("remove the quotes"))
            }
            _ => Err(node.expected("a whole number")),
        }
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        if MIN < 0 { json_schema!({ "type": "integer" }) } else { json_schema!({ "type": "integer", "minimum": 0 }) }
    }

    fn show(value: &T) -> Option<Json> {
        Some((*value).into())
    }
}

/// One of an enum's words. [`choice!`] implements it.
pub trait Choice: FromStr + VariantNames + Copy {
    const NOUN: &'static str;

    fn word(self) -> &'static str;

    fn from_word(word: &str, span: &Span) -> Result<Self> {
        let unknown = || Diagnostic::at(span, format!("unknown {} `{word}`", Self::NOUN));
        word.parse().map_err(|_| unknown().suggest(word, Self::VARIANTS.iter().copied()))
    }
}

impl<T: Choice> Format for T {
    type Value = T;

    fn read(node: &Node, _: Reader<'_>) -> Result<T> {
        T::from_word(&text(node)?, &node.span)
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": T::VARIANTS })
    }

    fn show(value: &T) -> Option<Json> {
        Some(value.word().into())
    }
}

choice!(Mode, "mode");
choice!(SortOrder, "order");
choice!(RecordKind, "kind");
choice!(crate::fleet::StepKind, "step");
choice!(Verb, "action");
choice!(Metric, "metric");
choice!(Stat, "statistic");

/// A word that stands for no value.
pub trait Word {
    const WORD: &'static str;
}

macro_rules! words {
    ($($name:ident = $word:literal),*) => {$(
        pub struct $name;

        impl Word for $name {
            const WORD: &'static str = $word;
        }
    )*};
}

words!(All = "all", Forever = "forever", Never = "never", Off = "off", Unlimited = "unlimited");

/// A value, or a word that reads as `None`.
pub struct Or<F, W>(PhantomData<(F, W)>);

/// How much there is of a resource.
pub type Limit = Or<Amount, Unlimited>;

impl<F: Format, W: Word> Format for Or<F, W> {
    type Value = Option<F::Value>;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        if node.scalar().is_some_and(|text| text == W::WORD) { Ok(None) } else { F::read(node, reader).map(Some) }
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::either(schema::of::<F>(generator), json_schema!({ "const": W::WORD }))
    }

    fn show(value: &Self::Value) -> Option<Json> {
        value.as_ref().map_or(Some(W::WORD.into()), F::show)
    }
}

macro_rules! references {
    ($($name:ident => $list:literal),*) => {$(
        #[doc = concat!("A name, a group or a glob of `[[", $list, "]]` entries, or a list of those.")]
        pub struct $name;

        impl Format for $name {
            type Value = Vec<Written<Name>>;

            const SHAPE: Shape = Shape::Names($list);

            fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
                <Vec<Written<Text>>>::read(node, reader)
            }

            fn schema(generator: &mut SchemaGenerator) -> Schema {
                <Vec<Text>>::schema(generator)
            }
        }
    )*};
}

references!(Clusters => "cluster", Shards => "shard", Workloads => "workload", Workspaces => "workspace", Requests => "request");
