//! The top level of a scenario.

use std::cell::RefCell;

use schemars::{Schema, SchemaGenerator, json_schema};

use super::demands::{PurposeKeys, RequestKeys, WorkloadKeys, WorkspaceKeys};
use super::events::{ChaosKeys, EventKeys};
use super::expect::{AssertKeys, ExpectKeys, ExpectTable};
use super::settings::{CapacityScale, Deadlines, SchedulerKeys};
use super::targets::{ClusterKeys, ShardKeys};
use crate::fleet::{Margin, Metric, Time};
use crate::keys::{
    self, ByWord, Diagnostic, Entries, Format, Identifier, Node, ReadElsewhere, Reader, Result, Shape, Text, Unread,
    Vocabulary, Whole, Written, keys,
};
use crate::profile::{ByController, SafeguardKeys, TimingKeys};
use crate::scenario::plan::AlreadySo;

/// Of one sweep.
pub const MAX_RUNS: u64 = 100_000_000;

keys! {
    pub struct ScenarioKeys in "a scenario" {
        /// Shown in reports; the file's stem if left out
        name: Option<Identifier>,
        /// For readers
        description: Option<Text>,
        /// Decides every delay and random choice
        seed: Whole<0, { i64::MAX }, u64> = 0_u64,
        /// When the run ends
        duration: Option<Time>,
        /// Multiplies every capacity
        capacity_scale: Option<CapacityScale>,
        /// Files, relative to this one
        _include as "include": Option<ReadElsewhere<Vec<Text>>>,
        /// The profile and its settings
        scheduler: SchedulerKeys = SchedulerKeys::default(),
        /// Upstream fixes, which can be turned off
        safeguards: SafeguardKeys = SafeguardKeys::default(),
        /// How long things take
        timing: TimingKeys = TimingKeys::default(),
        /// By controller: its workers, back-off, rate and cache
controller: ByController = Vec::new(),
/// The detectors' deadlines
        checks: Deadlines = Deadlines::default(),
        /// What has to hold for the run to pass
        expect: ExpectTable = ExpectKeys::default(),
        /// Read by `simulate sweep`
        _sweep as "sweep": Option<ReadElsewhere<SweepKeys>>,
        /// How much worse than a baseline passes
        tolerance: ByWord<Metric, Margin> = Vec::new(),
        /// Where workloads and requests go
        cluster: Entries<ClusterKeys> = Vec::new(),
        /// Where workspaces go
        shard: Entries<ShardKeys> = Vec::new(),
        /// Replicas to place on clusters
        workload: Entries<WorkloadKeys> = Vec::new(),
        /// Goes on one shard
        workspace: Entries<WorkspaceKeys> = Vec::new(),
        /// What a request asks for
        purpose: Entries<PurposeKeys> = Vec::new(),
        /// Asks for a cluster; named namespace/name
        request: Entries<RequestKeys> = Vec::new(),
        /// An action at a set time
        event: Entries<EventKeys> = Vec::new(),
        /// An action at random times, on a random target
        chaos: Entries<ChaosKeys> = Vec::new(),
        /// What has to hold at one moment
        assert: Entries<AssertKeys> = Vec::new(),
        /// A finding that the hub had when it was dumped
already_so: Entries<AlreadySo> = Vec::new(),
/// The same story with some values changed
        _variant as "variant": Option<ReadElsewhere<Entries<VariantKeys>>>,
    }
}

keys! {
    pub struct VariantKeys in "[[variant]]" {
        /// Its name
        name: Written<Identifier>,
        /// For readers
        _description as "description": Option<Text>,
        /// Values by path
        set: Option<ByPath>,
        /// Overrides [expect] key by key
        expect: Option<Unread<ExpectTable>>,
    }
}

keys! {
    pub struct SweepKeys: Default in "[sweep]" {
        /// How many for each point
        seeds: Whole<1, { MAX_RUNS as i64 }, u64> = 100_u64,
        /// Lists of values, by path
        vary: Option<ByPath>,
    }
}

/// A table from paths to values, which are read once they are in their place.
pub struct ByPath;

impl Format for ByPath {
    type Value = Node;

    fn read(node: &Node, _: Reader<'_>) -> Result<Node> {
        node.entries().map(|_| node.clone())
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object" })
    }
}

pub const SHAPE: Shape = ScenarioKeys::SHAPE;

/// Also returns the warnings about its values.
pub fn read(document: &Node, vocabulary: &Vocabulary) -> Result<(Written<ScenarioKeys>, Vec<Diagnostic>)> {
    let warnings = RefCell::default();
    let keys =
        Written::<ScenarioKeys>::read(document, Reader { warnings: Some(&warnings), ..Reader::new(vocabulary) })?;
    Ok((keys, warnings.into_inner()))
}

pub fn schema(vocabulary: &Vocabulary) -> serde_json::Value {
    keys::schema::root::<ScenarioKeys>("A fleetsim scenario", vocabulary).to_value()
}
