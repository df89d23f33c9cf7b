//! The `kubeadmiral` sub-tables.

use schemars::{Schema, SchemaGenerator};

use crate::fleet::Duration;
use crate::keys::{
    ByCluster, Defaulted, Format, Never, Node, Or, Reader, ReplicaCount, Result, Written, choice, keys, schema,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::IntoStaticStr)]
pub enum Version {
    #[strum(serialize = "head")]
    Head,
    #[strum(serialize = "before_263")]
    Before263,
    #[strum(serialize = "pr_263")]
    Pr263,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Strategy {
    Spread,
    Binpack,
}

/// A change that causes rescheduling only if `reschedule_when` lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Trigger {
    PolicyChanged,
    ClusterJoined,
    LabelsChanged,
    ApisChanged,
}

choice!(Version, "version");
choice!(Strategy, "strategy");
choice!(Trigger, "trigger");

keys! {
    pub struct KubeAdmiralSettings: Default in "[scheduler.kubeadmiral]" {
        /// Which upstream code decides
        version: Version = Version::Head,
        /// Filter out clusters with no room
        resources_fit: bool = false,
        /// Empty every cluster that leaves
        cascading_delete: bool = false,
    }
}

keys! {
    pub struct WorkloadKeys: Default in "`kubeadmiral`" {
        /// Never schedule it a second time
        sticky: bool = false,
        /// Move no replica that need not move
        avoid_disruption: bool = true,
        /// The changes that schedule it again, or "never" for not even taints and removals
        reschedule_when: Or<Vec<Trigger>, Never> = vec![Trigger::PolicyChanged],
        /// Its kind has a replicas path, so a new count schedules it again
        replicas_path: bool = true,
        /// Move replicas that cannot start
        auto_migration: FlagOrMigration = None,
        /// How replicas are divided
        strategy: Defaulted<Strategy> = Strategy::Spread,
        /// By cluster: ranks that replace the scores
        priorities: Option<Written<ByCluster<ReplicaCount>>>,
        /// By cluster: the limited capacity of a migration
        limits: Option<Written<ByCluster<ReplicaCount>>>,
    }
}

keys! {
    pub struct MigrationKeys: Default in "`auto_migration`" {
        /// How long replicas may be pending
        after: Duration = Duration::minutes(1),
        /// Leave them in place too
        keep_unschedulable: bool = false,
    }
}

keys! {
    pub struct ClusterKeys in "`kubeadmiral`" {
        /// Empty it when it leaves
        cascading_delete: bool = false,
    }
}

/// `false`, `true` for the defaults, or a table of [`MigrationKeys`].
pub struct FlagOrMigration;

impl Format for FlagOrMigration {
    type Value = Option<MigrationKeys>;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self::Value> {
        if node.is_table() {
            MigrationKeys::read(node, reader).map(Some)
        } else {
            Ok(bool::read(node, reader)?.then(MigrationKeys::default))
        }
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        schema::either(bool::schema(generator), MigrationKeys::schema(generator))
    }
}
