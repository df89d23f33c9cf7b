//! `[expect]` and `[[assert]]`.

use std::collections::BTreeMap;

use schemars::{Schema, SchemaGenerator};
use strum::VariantArray;

use crate::fleet::{Cause, FindingKind, IntOrPercent, Metric, Replicas, Stat, Time};
use crate::keys::{
    ByWord, Diagnostic, Entry, Field, Flatten, Format, Identifier, Keys, Leaf, Map, Node, Reader, ReplicaCount, Result,
    Shape, Table, Written, keys, parse, schema,
};
use crate::scenario::plan::{Bound, FindingBound};

const BOUND_HELP: &str = r#"A number, ">=1", "<=3" or "any""#;

keys! {
    pub struct ExpectKeys: Default in "[expect]" {
        findings: Flatten<FindingBounds>,
        end: Flatten<StateKeys>,
        /// Drop unavoidable findings before counting
        ignore_unavoidable: bool = false,
        /// By demand: a floor like "80%" for its worst moment
        min_running: Map<IntOrPercent> = Vec::new(),
        /// Bounds on the report's metrics
        metrics: ByWord<Metric, Bound> = Vec::new(),
        /// Bounds on the report's statistics
        stats: ByWord<Stat, Bound> = Vec::new(),
    }
}

keys! {
    pub struct StateKeys: Default {
        /// By demand: a bound, or an exact table by target
        running: RunningByDemand = Vec::new(),
        /// By workload: a bound on the copies that wholly run its newest revision
        updated: Map<Bound> = Vec::new(),
        /// A bound on the hub's bindings
        bindings: Option<Bound>,
    }
}

keys! {
    pub struct AssertKeys in "[[assert]]" {
        /// When it is checked
        at: Written<Time>,
        /// Lets a path refer to it
        _name as "name": Option<Identifier>,
        state: Flatten<StateKeys>,
    }
}

/// [`ExpectKeys`], which the schema defines once for the scenario and its variants.
pub struct ExpectTable;

impl Format for ExpectTable {
    type Value = ExpectKeys;

    const SHAPE: Shape = ExpectKeys::SHAPE;
    const DEFINITION: Option<&'static str> = Some("expect");

    fn read(node: &Node, reader: Reader<'_>) -> Result<ExpectKeys> {
        ExpectKeys::read(node, reader)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        ExpectKeys::schema(generator)
    }
}

impl Format for Bound {
    type Value = Self;

    fn read(node: &Node, _: Reader<'_>) -> Result<Self> {
        parse(node)
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        schema::described(schema::number(), BOUND_HELP)
    }
}

/// One key for each kind of finding.
#[derive(Clone, Debug, Default)]
pub struct FindingBounds(pub BTreeMap<FindingKind, FindingBound>);

impl Keys for FindingBounds {
    const FIELDS: &'static [Field] = &[Field::Computed {
        keys: |_| FindingKind::VARIANTS.iter().map(|kind| (kind.into(), Shape::Plain)).collect(),
        schema: |_| schema::object(FindingKind::VARIANTS.iter().map(finding_schema)),
    }];

    fn read_keys(table: &Table<'_>, _: Reader<'_>) -> Result<Self> {
        let written = FindingKind::VARIANTS.iter().filter_map(|kind| Some((*kind, table.node.get(kind.into())?)));
        written.map(|(kind, node)| Ok((kind, finding_bound(kind, node)?))).collect::<Result<_>>().map(Self)
    }
}

fn finding_schema(kind: &FindingKind) -> (&'static str, Schema, &'static str) {
    let by_cause = schema::object(kind.causes().iter().map(|cause| (cause.into(), schema::number(), BOUND_HELP)));
    (
        kind.into(),
        schema::either(schema::number(), by_cause),
        "A bound on such findings, or one for each cause; 0 if left out",
    )
}

fn finding_bound(kind: FindingKind, node: &Node) -> Result<FindingBound> {
    if !node.is_table() {
        return parse(node).map(FindingBound::Total);
    }
    let by_cause = node.entries()?.iter().map(|Entry { key, key_span, node }| {
        let cause = key.parse::<Cause>().ok().filter(|cause| kind.causes().contains(cause)).ok_or_else(|| {
            let error = Diagnostic::at(key_span, format!("`{key}` is not a cause of {kind}"));
            error.suggest(key, kind.causes().iter().map(<&str>::from))
        })?;
        Ok((cause, parse(node)?))
    });
    by_cause.collect::<Result<_>>().map(FindingBound::ByCause)
}

#[derive(Clone, Debug)]
pub enum RunningBound {
    Total(Bound),
    ByTarget(Vec<Leaf<Replicas>>),
}

/// Unlike in a [`Map`], a dot in a key has to be quoted, because a table under a demand is by target.
pub struct RunningByDemand;

impl Format for RunningByDemand {
    type Value = Vec<Leaf<RunningBound>>;

    const SHAPE: Shape = Shape::Map;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        let leaf = |Entry { key, key_span, node }: &Entry| {
            let value = match node.is_table() {
                true => RunningBound::ByTarget(Map::<ReplicaCount>::read(node, reader)?),
                false => RunningBound::Total(parse(node)?),
            };
            Ok(Leaf { name: key.as_str().into(), key_span: key_span.clone(), value })
        };
        node.entries()?.iter().map(leaf).collect()
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        schema::map(schema::number())
    }
}
