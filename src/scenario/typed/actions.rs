//! The keys that each action takes, in `[[event]]` and `[[chaos]]` alike.

use schemars::{Schema, SchemaGenerator};

use crate::fleet::{
    Amount, Apis, ControllerName, Delay, Duration, IntOrPercent, Labels, RecordKind, Selector, StepKind, Taint,
    Toleration, Verb,
};
use crate::keys::{
    ClusterCount, Clusters, Field, Flatten, Forever, Format, Identifier, Keys, Limit, Map, Node, Or, PolicyKeys,
    Ranged, Reader, ReplicaCount, Requests, Result, Shards, Table, Text, Value, Whole, WithSourceText, Workloads,
    Workspaces, Written, keys, parse, range_ends, schema,
};

macro_rules! actions {
    ($($verb:ident($keys:ty),)*) => {
        #[derive(Clone, Debug)]
        pub enum ActionKeys {
            $($verb(Box<$keys>),)*
        }

        impl ActionKeys {
            /// The keys of every action together.
            pub const ALL: &'static [Field] = &[$(Field::Group(<$keys>::FIELDS),)*];

            pub fn members(verb: Verb) -> &'static [Field] {
                match verb {
                    $(Verb::$verb => <$keys>::FIELDS,)*
                }
            }

            pub fn read(verb: Verb, table: &Table<'_>, reader: Reader<'_>) -> Result<Self> {
                Ok(match verb {
                    $(Verb::$verb => Self::$verb(Box::new(<$keys>::read_keys(table, reader)?)),)*
                })
            }
        }
    };
}

actions! {
    Cordon(FaultKeys),
    Uncordon(TargetKeys),
    Drain(FaultKeys),
    Partition(OutageKeys),
    Heal(TargetKeys),
    Crash(OutageKeys),
    Recover(TargetKeys),
    Taint(TaintKeys),
    Untaint(UntaintKeys),
    Label(LabelKeys),
    Resize(ResizeKeys),
    SetApis(SetApisKeys),
    Degrade(FaultKeys),
    LoseZone(ZoneKeys),
    Misreport(MisreportKeys),
    RefuseDeletes(RefuseDeletesKeys),
    Upgrade(UpgradeKeys),
    Terminate(TerminateKeys),
    Leave(TerminateKeys),
    Lose(TargetKeys),
    Scale(ScaleKeys),
    Edit(EditKeys),
    Release(ReleaseKeys),
    Evict(EvictKeys),
    Delete(AnyDemandKeys),
    Create(AnyDemandKeys),
    Touch(AnyDemandKeys),
    Rebalance(WorkloadKey),
    Restore(RequestKey),
    Restart(RestartKeys),
    Lag(LagKeys),
    ApiErrors(ApiErrorKeys),
    DelayEvent(HoldKeys),
    DelayOwnWrite(HoldKeys),
    MergeEvents(MergeKeys),
    FailWrite(StepKeys),
    LoseReply(StepKeys),
    RestartAfter(RestartAfterKeys),
    PickAnother(PickKeys),
}

impl ActionKeys {
    /// Absent for an action that takes no targets.
    pub fn targets(&self) -> Option<&TargetKeys> {
        Some(match self {
            Self::Uncordon(it) | Self::Heal(it) | Self::Recover(it) | Self::Lose(it) => it,
            Self::Cordon(it) | Self::Drain(it) | Self::Degrade(it) => &it.targets,
            Self::LoseZone(it) => &it.fault.targets,
            Self::Misreport(it) => &it.fault.targets,
            Self::RefuseDeletes(it) => &it.fault.targets,
            Self::Partition(it) | Self::Crash(it) => &it.fault.targets,
            Self::Taint(it) => &it.fault.targets,
            Self::Untaint(it) => &it.targets,
            Self::Label(it) => &it.fault.targets,
            Self::Resize(it) => &it.fault.targets,
            Self::SetApis(it) => &it.fault.targets,
            Self::Upgrade(it) => &it.targets,
            Self::Terminate(it) | Self::Leave(it) => &it.targets,
            Self::Evict(it) => &it.targets,
            Self::Scale(_)
            | Self::Edit(_)
            | Self::Release(_)
            | Self::Delete(_)
            | Self::Create(_)
            | Self::Touch(_)
            | Self::Rebalance(_)
            | Self::Restore(_)
            | Self::Restart(_)
            | Self::Lag(_)
            | Self::ApiErrors(_)
            | Self::DelayEvent(_)
            | Self::DelayOwnWrite(_)
            | Self::MergeEvents(_)
            | Self::FailWrite(_)
            | Self::LoseReply(_)
            | Self::RestartAfter(_)
            | Self::PickAnother(_) => return None,
        })
    }
}

keys! {
    /// Which targets an event hits.
    pub struct TargetKeys {
        /// Names, groups or globs
        cluster: Option<Written<Clusters>>,
        /// Names, groups or globs
        shard: Option<Written<Shards>>,
        /// The cluster of this request
        cluster_of: Option<Written<Requests>>,
        /// Narrows the targets by their labels. For `edit`: the workload's new selector
        selector: Option<Written<SpelledSelector>>,
    }
}

keys! {
    pub struct FaultKeys {
        targets: Flatten<TargetKeys>,
        /// How long it lasts, or "forever"
        lasts as "for": Lasts = Lasts::FOREVER,
    }
}

keys! {
    pub struct OutageKeys {
        fault: Flatten<FaultKeys>,
        /// For `partition` and `crash`: calls to it time out, and are not refused
        hang: bool = false,
    }
}

keys! {
    pub struct TaintKeys {
        fault: Flatten<FaultKeys>,
        /// For `taint` and `untaint`
        taints: Written<Vec<Taint>>,
    }
}

keys! {
    pub struct UntaintKeys {
        targets: Flatten<TargetKeys>,
        /// Each matches as a toleration does
        taints: Vec<Toleration>,
    }
}

keys! {
    pub struct LabelKeys {
        fault: Flatten<FaultKeys>,
        /// For `label`: the ones to set
        labels: Option<Labels>,
        /// For `label`: the keys to remove
        remove: Option<Vec<Identifier>>,
    }
}

keys! {
    pub struct ResizeKeys {
        fault: Flatten<FaultKeys>,
        /// For `resize` and `misreport`
        capacity: Written<Map<Ranged<Limit>>>,
    }
}

keys! {
    pub struct SetApisKeys {
        fault: Flatten<FaultKeys>,
        /// For `set_apis` and `misreport`: what it serves. For `edit`: what the workload needs
        apis: Apis,
    }
}

keys! {
    pub struct ZoneKeys {
        fault: Flatten<FaultKeys>,
        /// For `lose_zone`: the ones that go down
        zones: Written<Vec<Text>>,
        /// For `lose_zone`: the label that lists a cluster's zones, if it is not "zone"
        by: Option<Identifier>,
    }
}

keys! {
    pub struct MisreportKeys {
        fault: Flatten<FaultKeys>,
        /// What it says that it serves
        apis: Option<Apis>,
        /// What it says that it has
        capacity: Option<Written<Map<Ranged<Limit>>>>,
        /// For `misreport`: what its heartbeats say
        ready: Option<bool>,
    }
}

keys! {
    pub struct RefuseDeletesKeys {
        fault: Flatten<FaultKeys>,
        /// Names, groups or globs
        workload: Option<Written<Workloads>>,
    }
}

keys! {
    pub struct ReleaseKeys {
        workloads: Flatten<WorkloadKey>,
        /// For `release`: what each replica asks for from now on
        resources: Option<Map<Amount>>,
        /// For `release`: the clusters on which it never becomes ready
        fails_on: Option<Clusters>,
    }
}

keys! {
    pub struct UpgradeKeys {
        targets: Flatten<TargetKeys>,
        /// How long it is down after its drain
        lasts as "for": Lasts = Lasts::fixed(Duration::minutes(5)),
    }
}

keys! {
    pub struct TerminateKeys {
        targets: Flatten<TargetKeys>,
        /// How long a foreign finalizer holds it
        lasts as "for": Lasts = Lasts::fixed(Duration::minutes(1)),
    }
}

keys! {
    pub struct WorkloadKey {
        /// Names, groups or globs
        workload: Workloads = Vec::new(),
    }
}

keys! {
    pub struct RequestKey {
        /// Names, groups or globs
        request: Requests = Vec::new(),
    }
}

keys! {
    pub struct AnyDemandKeys {
        workloads: Flatten<WorkloadKey>,
        /// Names, groups or globs
        workspace: Workspaces = Vec::new(),
        requests: Flatten<RequestKey>,
    }
}

keys! {
    pub struct ScaleKeys {
        workloads: Flatten<WorkloadKey>,
        /// In all, or on each cluster when duplicated. Like "200%": of what it wants then
        replicas: Option<Written<Ranged<NewReplicas>>>,
        /// How many clusters to choose, or "all"
        clusters: Option<Written<Ranged<ClusterCount>>>,
    }
}

keys! {
    pub struct EditKeys {
        scale: Flatten<ScaleKeys>,
        /// For `edit`: the placement keys that it leaves out go back to their defaults
        replace: bool = false,
        policy: Flatten<WithSourceText<PolicyKeys>>,
    }
}

keys! {
    pub struct EvictKeys {
        demands: Flatten<AnyDemandKeys>,
        targets: Flatten<TargetKeys>,
    }
}

keys! {
    pub struct ControllerKey {
        /// Only this controller
        controller: Option<Written<ControllerName>>,
    }
}

keys! {
    pub struct RestartKeys {
        which: Flatten<ControllerKey>,
        /// How long it is down
        lasts as "for": Lasts = Lasts::fixed(Duration::ZERO),
    }
}

keys! {
    pub struct LagKeys {
        which: Flatten<ControllerKey>,
        /// For `lag` and a delayed event: only these records
        kind: Option<RecordKind>,
        /// For `lag` and a delayed event: how much longer watches take
        delay: Delay,
        /// How long it lasts, or "forever"
        lasts as "for": Lasts = Lasts::FOREVER,
    }
}

keys! {
    pub struct ApiErrorKeys {
        which: Flatten<ControllerKey>,
        /// For `api_errors`: the share that fails, from 0 to 1
        rate: Written<Ranged<PerMillion>>,
        /// How long it lasts, or "forever"
        lasts as "for": Lasts = Lasts::FOREVER,
    }
}

keys! {
    /// Which step a deviation happens at.
    pub struct StepKeys {
        which: Flatten<ControllerKey>,
        /// Names, groups or globs
        cluster: Option<Written<Clusters>>,
        /// Names, groups or globs
        shard: Option<Written<Shards>>,
        demands: Flatten<AnyDemandKeys>,
        /// For a deviation: which of the steps that match, from `at` on
        nth: Whole<1, { u32::MAX as i64 }, u32> = 1_u32,
    }
}

keys! {
    pub struct HoldKeys {
        step: Flatten<StepKeys>,
        /// Only these records
        kind: Option<RecordKind>,
        /// How much longer the event takes
        delay: Duration,
    }
}

keys! {
    pub struct MergeKeys {
        hold: Flatten<HoldKeys>,
        /// For `merge_events`: the first tells of the controller's own write
        own: bool = false,
    }
}

keys! {
    pub struct RestartAfterKeys {
        which: Flatten<StepKeys>,
        /// For `restart_after`: the kind of step
        step: StepKind,
    }
}

keys! {
    pub struct PickKeys {
        step: Flatten<StepKeys>,
        /// For `pick_another`: how many results further on
        shift: Whole<1, { i64::MAX }, u64> = 1_u64,
    }
}

/// The time until an action is undone, which in `[[chaos]]` may be a range. Absent: it never is.
#[derive(Clone, Copy, Debug)]
pub struct Lasts(pub Option<Delay>);

impl Lasts {
    pub const FOREVER: Self = Self(None);

    const fn fixed(duration: Duration) -> Self {
        Self(Some(Delay::fixed(duration)))
    }
}

impl Format for Lasts {
    type Value = Self;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        match range_ends(node, reader) {
            Some([low, _]) => {
                Duration::read(&low, reader).and_then(|_| Delay::read(node, reader)).map(|range| Self(Some(range)))
            }
            None => Ok(Or::<Duration, Forever>::read(node, reader)?.map_or(Self::FOREVER, Self::fixed)),
        }
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Duration::schema(generator)
    }
}

/// A count, or a percentage of the present one.
pub struct NewReplicas;

impl Format for NewReplicas {
    type Value = IntOrPercent;

    fn read(node: &Node, reader: Reader<'_>) -> Result<IntOrPercent> {
        const MAX_PERCENT: f64 = 1_000_000.0;
        let percent = if let Value::Text(text) = &node.value { text.trim().strip_suffix('%') } else { None };
        let Some(percent) = percent else { return ReplicaCount::read(node, reader).map(IntOrPercent::Count) };
        let is_plain = |text: &&str| !text.starts_with(['+', '-']);
        let percent = Some(percent.trim()).filter(is_plain).and_then(|text| text.parse::<f64>().ok());
        match percent.filter(|it| (0.0..=MAX_PERCENT).contains(it)) {
            Some(percent) => Ok(IntOrPercent::Percent((percent * 100.0).round() as i64)),
            None => Err(node
                .error(format!("not a percentage from 0% to {MAX_PERCENT}%"))
                .help(r#"write "200%" for twice as many, or "50%" for half"#)),
        }
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        schema::number()
    }
}

/// A share from 0 to 1, in millionths.
pub struct PerMillion;

impl Format for PerMillion {
    type Value = i64;

    fn read(node: &Node, _: Reader<'_>) -> Result<i64> {
        let rate = matches!(node.value, Value::Integer(_) | Value::Float(_)).then(|| parse::<f64>(node).ok()).flatten();
        let rate = rate
            .filter(|rate| (0.0..=1.0).contains(rate))
            .ok_or_else(|| node.error("a rate is a number from 0 to 1"))?;
        Ok((rate * 1e6).round() as i64)
    }

    fn schema(_: &mut SchemaGenerator) -> Schema {
        schema::number()
    }
}

/// A selector with its text, from which a message about it suggests another.
#[derive(Clone, Debug)]
pub struct SpelledSelector {
    pub selector: Selector,
    /// Empty if it is written as a table.
    pub text: String,
}

impl Format for SpelledSelector {
    type Value = Self;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        Ok(Self { selector: Selector::read(node, reader)?, text: node.scalar().unwrap_or_default().into_owned() })
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Selector::schema(generator)
    }
}
