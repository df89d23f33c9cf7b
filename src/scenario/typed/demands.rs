//! `[[workload]]`, `[[workspace]]`, `[[purpose]]` and `[[request]]`.

use schemars::{Schema, SchemaGenerator, json_schema};

use crate::fleet::{Amount, Duration, Selector, Tenancy, Time};
use crate::keys::{
    ByCluster, ClusterCount, Clusters, Defaulted, Flatten, Format, Identifier, Map, Node, PolicyKeys, PurposeTables,
    Ranged, Reader, ReplicaCount, Result, Shards, Text, Value, Whole, WithSourceText, Written, keys, schema,
};
use crate::profile::PlacedUnder;

pub const MAX_DEMANDS: i64 = 1_000_000;

keys! {
    pub struct DemandKeys {
        /// Its name, or its group's
        name: Written<Identifier>,
        /// Makes a group of NAME-1 onward
        count: Option<Written<Whole<0, MAX_DEMANDS>>>,
        /// When it appears
        at: Option<Written<Time>>,
        /// The gap between a group's members
        every: Option<Written<Duration>>,
    }
}

keys! {
    pub struct WorkloadKeys in "[[workload]]" {
        demand: Flatten<DemandKeys>,
        /// Where it runs at time 0
        placed: Option<Written<ByCluster<ReplicaCount>>>,
        /// Whether the policy has been edited since `placed` was decided
        placed_under: Option<Written<PlacedUnder>>,
        /// A release that is under way at time 0
        release: Option<Written<UnderWayKeys>>,
        /// In all, or on each cluster when duplicated
        replicas: Defaulted<Ranged<ReplicaCount>> = Ranged::fixed(1),
        /// For each replica
        resources: Map<Amount> = Vec::new(),
        /// What an upstream's scheduler takes `resources` to be
        scheduler_resources: Option<Map<Amount>>,
        /// What the copies on some clusters get, unknown to the scheduler
        overrides: Vec<OverrideKeys> = Vec::new(),
        /// How many clusters to choose, or "all"
        clusters: Defaulted<Ranged<ClusterCount>> = Ranged::fixed(None),
        policy: Flatten<WithSourceText<PolicyKeys>>,
    }
}

keys! {
    pub struct UnderWayKeys in "`release`" {
        /// The clusters whose copies still run the revision before it
        outdated: Clusters = Vec::new(),
        /// The clusters on which it never becomes ready
        fails_on: Option<Clusters>,
    }
}

keys! {
    pub struct OverrideKeys in "an override" {
        /// Names, groups or globs
        cluster: Clusters,
        /// What a copy runs, whatever it is assigned
        replicas: Option<ReplicaCount>,
        /// For each replica
        resources: Option<Map<Amount>>,
    }
}

keys! {
    pub struct WorkspaceKeys in "[[workspace]]" {
        demand: Flatten<DemandKeys>,
        /// Where it runs at time 0
        placed: Option<Written<Shards>>,
        policy: Flatten<WithSourceText<WorkspacePolicyKeys>>,
    }
}

keys! {
    pub struct WorkspacePolicyKeys {
        /// Which shards qualify
        selector: Selector = Selector::default(),
    }
}

keys! {
    pub struct RequestKeys in "[[request]]" {
        demand: Flatten<DemandKeys>,
        /// Where it runs at time 0
        placed: Option<Written<Clusters>>,
        policy: Flatten<WithSourceText<RequestPolicyKeys>>,
    }
}

keys! {
    pub struct RequestPolicyKeys {
        /// A [[purpose]]
        purpose: Written<Text>,
        /// Its cluster gets a random name
        randomize_name: bool = false,
    }
}

keys! {
    pub struct PurposeKeys in "[[purpose]]" {
        /// Its name
        name: Written<Identifier>,
        /// How many share a cluster
        tenancy: Tenancy = Tenancy::Exclusive,
        profiles: Flatten<PurposeTables>,
    }
}

type TenantCount = Whole<1, MAX_DEMANDS, u32>;

impl Format for Tenancy {
    type Value = Self;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        match &node.value {
            Value::Text(word) if word == "exclusive" => Ok(Self::Exclusive),
            Value::Text(word) if word == "unlimited" => Ok(Self::Unlimited),
            Value::Text(word) => Err(node
                .error(format!("unknown tenancy `{word}`"))
                .suggest(word, ["exclusive", "unlimited", "a number"])),
            _ => TenantCount::read(node, reader).map(Self::Limited),
        }
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::either(json_schema!({ "enum": ["exclusive", "unlimited"] }), TenantCount::schema(generator))
    }
}
