//! `[scheduler]`, `[checks]`, `[tolerance]` and `capacity_scale`. `[timing]` and `[safeguards]` are in `profile`.

use schemars::{Schema, SchemaGenerator};

use crate::fleet::{Amount, Duration, Margin, Quantity};
use crate::keys::{Flatten, Format, Node, ProfileName, Reader, Result, SchedulerTables, Text, keys, schema};

keys! {
    pub struct SchedulerKeys: Default in "[scheduler]" {
        /// Whose scheduler decides
        profile: ProfileName = "default",
        profiles: Flatten<SchedulerTables>,
    }
}

keys! {
    /// How long the detectors wait before they call something a finding.
    #[derive(Copy)]
    pub struct Deadlines: Default in "[checks]" {
        /// For new replicas to run
        scale_up as "scale_up_deadline": Duration = Duration::minutes(5),
        /// For lost replicas to be replaced
        recovery as "recovery_deadline": Duration = Duration::minutes(10),
        /// For a drain to finish
        drain as "drain_deadline": Duration = Duration::minutes(30),
        /// For a release to reach every copy
        rollout as "rollout_deadline": Duration = Duration::minutes(30),
        /// Before an orphan or a leak counts
        orphan_grace: Duration = Duration::minutes(5),
        /// How stale a controller's view may be
        view_tolerance: Duration = Duration::seconds(10),
    }
}

/// A quantity within the limits of an amount, but not rounded as one.
pub struct CapacityScale;

impl Format for CapacityScale {
    type Value = Quantity;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Quantity> {
        Amount::read(node, reader).and_then(|_| Quantity::read(node, reader))
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Quantity::schema(generator)
    }
}

impl Format for Margin {
    type Value = Self;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        let text = Text::read(node, reader)?;
        let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        let margin = match text.strip_suffix('%') {
            _ if &*text == "any" => Some(Self::Any),
            Some(percent) => number(percent).map(Self::Percent),
            None => number(&text).map(Self::Absolute),
        };
        margin.ok_or_else(|| {
            node.error("not a tolerance").help(r#"write "10%", a number in the metric's unit, or "any""#)
        })
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        schema::described(schema::number(), r#"Like "10%", a number, or "any""#)
    }
}
