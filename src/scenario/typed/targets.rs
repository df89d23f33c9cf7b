//! `[[cluster]]` and `[[shard]]`.

use std::sync::Arc;

use schemars::{Schema, SchemaGenerator};

use crate::fleet::{Amount, Apis, Quantity, Taint, Time};
use crate::keys::{
    All, ClusterTables, Flatten, Format, Identifier, Limit, Map, Node, Or, Reader, Result, Text, Whole, Written, keys,
};

pub const MAX_TARGETS: i64 = 20_000;

keys! {
    /// These are a cluster's keys too.
    pub struct ShardKeys in "[[shard]]" {
        /// Its name, or its group's
        name: Written<Identifier>,
        /// Makes a group of NAME-1 onward
        count: Option<Written<Whole<0, MAX_TARGETS>>>,
        /// A list is dealt round a group's members
        labels: Map<Written<Vec<Text>>> = Vec::new(),
        /// By resource; unlimited if left out
        capacity: Option<Map<Limit>>,
        /// It takes nothing new
        cordoned: bool = false,
        /// When it appears
        at: Option<Written<Time>>,
        /// It no longer exists, though `placed` may name it
        gone: bool = false,
    }
}

keys! {
    pub struct ClusterKeys in "[[cluster]]" {
        target: Flatten<ShardKeys>,
        cluster: Flatten<ClusterOnlyKeys>,
    }
}

keys! {
    pub struct ClusterOnlyKeys: Default {
        /// Each like "key=value:NoSchedule"
        taints: Option<Written<Vec<Taint>>>,
        /// What it serves, or "all"
        apis: Apis = Apis::All,
        /// Quantities to select or sort by
        properties: Map<Written<Vec<Quantity>>> = Vec::new(),
        /// Load that belongs to nothing in the scenario
        used: Map<Amount> = Vec::new(),
        /// The same for pods that wait for room
        pending: Map<Amount> = Vec::new(),
        /// The purposes that it may serve
        purposes: Vec<Written<Text>> = Vec::new(),
        profiles: Flatten<ClusterTables>,
    }
}

impl Format for Apis {
    type Value = Self;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        let served = Or::<Vec<Identifier>, All>::read(node, reader)?;
        Ok(served.map_or(Self::All, |served| Self::Only(Arc::new(served.into_iter().collect()))))
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        <Vec<Identifier>>::schema(generator)
    }
}
