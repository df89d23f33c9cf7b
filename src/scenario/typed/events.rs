//! `[[event]]` and `[[chaos]]`: an action, and the keys that say when it happens.

use schemars::{Schema, SchemaGenerator};

use super::actions::ActionKeys;
use crate::fleet::{IntOrPercent, Time, Verb};
use crate::keys::{
    Diagnostic, Field, Flatten, Format, Identifier, Keys, Node, Period, Reader, Result, Shape, Table, Whole, Written,
    choice, keys, nearest, schema, write,
};

/// What the chaos of one run may be expected to make.
pub const MAX_CHAOS_EVENTS: i64 = 1_000_000;

/// An unnamed generator's random stream is named from these keys' text. Seeds depend on it, so the list must not change.
const STREAM_NAME_KEYS: [&str; 9] =
    ["action", "workload", "workspace", "request", "controller", "cluster", "shard", "cluster_of", "selector"];

keys! {
    pub struct CommonKeys {
        /// What happens
        action: Written<Verb>,
        /// Lets a path refer to it
        name: Option<Written<Identifier>>,
    }
}

keys! {
    pub struct EventTiming {
        /// When it happens
        at: Written<Time>,
        waves: Flatten<WaveKeys>,
    }
}

keys! {
    pub struct WaveKeys {
        /// Targets in each wave: a number or a percentage
        batch: Option<Written<IntOrPercent>>,
        /// A wave for each value of this label
        batch_by: Option<Written<Identifier>>,
        /// The time between waves
        every: Option<Written<Period>>,
        /// Each wave waits for the last
        wait: Option<Written<Wait>>,
    }
}

keys! {
    pub struct ChaosTiming {
        /// The mean gap
        every: Written<Period>,
        /// When it starts
        from: Option<Written<Time>>,
        /// When it stops
        until: Option<Written<Time>>,
        /// The most of its faults that overlap
        max_at_once: Option<Written<Whole<1, MAX_CHAOS_EVENTS, usize>>>,
    }
}

#[derive(Clone, Copy, Debug, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Wait {
    Settled,
}

choice!(Wait, "condition");

/// An action, with the timing keys `T`.
#[derive(Clone, Debug)]
pub struct Timed<T> {
    pub timing: T,
    pub common: CommonKeys,
    pub action: ActionKeys,
    /// Whether the action takes `for`.
    pub can_last: bool,
}

pub type EventKeys = Timed<EventTiming>;

impl<T: Keys> Format for Timed<T> {
    type Value = Self;

    const SHAPE: Shape =
        Shape::Table(&[Field::Group(T::FIELDS), Field::Group(CommonKeys::FIELDS), Field::Group(ActionKeys::ALL)]);

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        let verb = Verb::read(node.get("action").ok_or_else(|| missing_action(node))?, reader)?;
        let can_last = Field::find(ActionKeys::members(verb), "for", reader.vocabulary).is_some();
        if let Some(lasts) = node.get("for").filter(|_| !can_last) {
            return Err(lasts
                .error(format!("`for` has no meaning for `{verb}`"))
                .help("remove it, and undo this in another event"));
        }
        let members = [T::FIELDS, CommonKeys::FIELDS, ActionKeys::members(verb)].map(Field::Group);
        let table = Table::open(node, verb.into(), &members, reader)?;
        let (common, action) = (CommonKeys::read_keys(&table, reader)?, ActionKeys::read(verb, &table, reader)?);
        Ok(Self { common, action, can_last, timing: T::read_keys(&table, reader)? })
    }

    /// It has the keys of every action together. Which ones an action takes or needs is left to `simulate check`.
    fn schema(generator: &mut SchemaGenerator) -> Schema {
        let mut table = schema::table(&[T::FIELDS, CommonKeys::FIELDS].map(Field::Group), generator);
        let mut actions = schema::table(ActionKeys::ALL, generator);
        actions.remove("required");
        schema::add_keys(&mut table, actions);
        table
    }
}

/// The likeliest reason is a typo in the word `action` itself.
fn missing_action(node: &Node) -> Diagnostic {
    let entries = match node.entries() {
        Ok(entries) => entries,
        Err(error) => return error,
    };
    match entries.iter().find(|entry| nearest(&entry.key, ["action"]).is_some()) {
        Some(typo) => {
            Diagnostic::at(&typo.key_span, format!("unknown key `{}`", typo.key)).help("did you mean `action`?")
        }
        None => node.error("this needs an `action`"),
    }
}

#[derive(Clone, Debug)]
pub struct ChaosKeys {
    pub event: Timed<ChaosTiming>,
    /// Keys its random streams: its name, or else what it does to whom.
    pub stream_name: String,
}

impl Format for ChaosKeys {
    type Value = Self;

    const SHAPE: Shape = Timed::<ChaosTiming>::SHAPE;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        if let Some(at) = node.get("at") {
            return Err(at
                .error("chaos happens at random times")
                .help("write `from` and `until`, or make it an [[event]]"));
        }
        let event = Timed::<ChaosTiming>::read(node, Reader { takes_ranges: true, ..reader })?;
        let stream_name = match &event.common.name {
            Some(name) => name.to_string(),
            None => STREAM_NAME_KEYS.iter().filter_map(|key| node.get(key)).map(write::inline).collect(),
        };
        Ok(Self { event, stream_name })
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Timed::<ChaosTiming>::schema(generator)
    }
}
