//! `[controller.NAME]`: what a scenario changes about how one controller is run.

use schemars::{Schema, SchemaGenerator};

use crate::fleet::{ControllerName, Delay, Duration};
use crate::keys::{Diagnostic, Field, Format, Node, Reader, Result, Shape, Text, Whole, Written, choice, keys, schema};
use crate::runtime::{Backoff, ControllerConfig, Pace, QueueConfig, Rate, Read};

choice!(Read, "way to read");

keys! {
    pub struct ControllerKeys in "[controller.NAME]" {
        /// How many keys it works on at once
        workers: Option<Whole<1, 100_000, u32>>,
        /// The first wait after a failure and the longest, like "5ms..1000s"
        backoff: Option<Backoff>,
        /// Writes and calls in a second
        rate: Option<Written<PerSecond>>,
        /// From its cache, or from the hub
        reads: Option<Read>,
    }
}

impl ControllerKeys {
    pub fn apply(&self, config: &mut ControllerConfig) {
        self.reads.into_iter().for_each(|read| config.read_all(read));
        config.map_queues(|queue| QueueConfig {
            workers: self.workers.unwrap_or(queue.workers),
            backoff: self.backoff.unwrap_or(queue.backoff),
            pace: match (self.rate.as_deref(), queue.pace) {
                (None, pace) => pace,
                (Some(rate), Pace::Rest(_)) => Pace::Rest(rate.every()),
                (Some(rate), _) => Pace::Requests(*rate),
            },
            ..queue
        });
    }
}

impl Format for Backoff {
    type Value = Self;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        match Delay::read(node, reader)? {
            Delay { min: Duration::ZERO, .. } => {
                Err(node.error("a back-off of zero would retry without end").help(r#"write it like "5ms..1000s""#))
            }
            Delay { min, max } => Ok(Self { base: min, max }),
        }
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Delay::schema(generator)
    }
}

/// A rate with no burst.
pub struct PerSecond;

impl Format for PerSecond {
    type Value = Rate;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Rate> {
        let rate = Text::read(node, reader)?.trim().parse::<f64>().ok().filter(|rate| (1e-5..=1e6).contains(rate));
        rate.map(|rate| Rate::new(rate, 1))
            .ok_or_else(|| node.error("a rate is a number of times a second, from 0.00001 to 1000000"))
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        schema::number()
    }
}

/// A table of [`ControllerKeys`] by controller.
pub struct ByController;

impl Format for ByController {
    type Value = Vec<(Written<ControllerName>, ControllerKeys)>;

    const SHAPE: Shape = Shape::Table(&[Field::Computed {
        keys: |vocabulary| vocabulary.controllers.iter().map(|it| (it.as_str(), ControllerKeys::SHAPE)).collect(),
        schema: Self::schema,
    }]);

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        let known = &reader.vocabulary.controllers;
        let mut tables = Self::Value::new();
        for entry in node.entries()? {
            let name = known.iter().find(|it| it.as_str() == entry.key).ok_or_else(|| {
                let error = Diagnostic::at(&entry.key_span, format!("unknown controller `{}`", entry.key));
                error.suggest(&entry.key, known.iter().map(|it| it.as_str()))
            })?;
            tables.push((Written::item(*name, &entry.key_span), ControllerKeys::read(&entry.node, reader)?));
        }
        Ok(tables)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::map(ControllerKeys::schema(generator))
    }
}
