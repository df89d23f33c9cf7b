//! Targets and demands, as a program is shown them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::fleet::{self, Apis, BindingState, Catalog, Duration, Health, Labels, Load, Name, Records, Replicas, Time};
use crate::scheduler::Conventions;
use crate::scheduler::own_keys::{Amounts, OwnKeys, Requirement, Term, by_target, requirements, target_names};

/// What the protocol needs of a run.
#[derive(Clone)]
pub struct RunFacts {
    pub seed: u64,
    pub profile: &'static str,
    pub own_keys: Arc<dyn OwnKeys>,
    pub conventions: Conventions,
}

/// What holds for the whole run. It comes with each reset, in protocol 2.
#[derive(Serialize, JsonSchema)]
pub struct Start {
    /// The run's seed, modulo 2^53.
    seed: u64,
    /// The scenario's profile.
    profile: &'static str,
    /// That profile's own keys of `[scheduler]`.
    own_keys: Value,
    /// Every resource that the run has.
    resources: Vec<Name>,
}

impl Start {
    pub fn new(run: &RunFacts, catalog: &Catalog) -> Self {
        let (own_keys, resources) = (run.own_keys.of_scheduler(), catalog.resources.clone());
        Self { seed: run.seed % (1 << 53), profile: run.profile, own_keys, resources }
    }
}

pub fn load(catalog: &Catalog, load: &Load) -> Amounts {
    Amounts::new(catalog, |resource| Some(load.millis(resource)).filter(|millis| *millis != 0))
}

#[derive(Serialize, JsonSchema)]
struct Taint {
    key: Name,
    value: Name,
    effect: String,
}

/// A cluster or a shard.
#[derive(Serialize, JsonSchema)]
pub struct Target {
    name: Name,
    /// `cluster` or `shard`.
    kind: String,
    /// Whether it was made for a request.
    on_demand: bool,
    labels: Labels,
    /// With those that the profile adds for bad health.
    taints: Vec<Taint>,
    purposes: Vec<Name>,
    properties: BTreeMap<Name, f64>,
    ready: bool,
    unready_since_ms: Option<i64>,
    cordoned: bool,
    draining: bool,
    terminating: bool,
    /// Null: all.
    apis: Option<Arc<BTreeSet<Name>>>,
    /// A resource that is left out is unlimited.
    capacity: Amounts,
    /// True if it will live on outside the fleet, and otherwise absent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    leaving: bool,
    #[serde(flatten)]
    protocol_2: Option<TargetV2>,
}

#[derive(Serialize, JsonSchema)]
struct TargetV2 {
    /// Protocol 2: what is in use, by the member's last report.
    reported: Amounts,
    /// Protocol 2: what its pending replicas ask for.
    pending: Amounts,
    /// Protocol 2: the profile's own keys.
    own_keys: Value,
}

impl Target {
    /// `own_keys` is absent in protocol 1.
    pub fn new(view: &Records, target: &fleet::Target, own_keys: Option<&dyn OwnKeys>) -> Self {
        let (catalog, spec, report) = (view.catalog(), &target.spec, &target.report);
        let taint =
            |it: &fleet::Taint| Taint { key: it.key.clone(), value: it.value.clone(), effect: it.effect.to_string() };
        let limit =
            |resource: fleet::ResourceId| Some(report.capacity.get(resource).as_millis()).filter(|it| *it != i64::MAX);
        Self {
            name: target.name.clone(),
            kind: target.kind.to_string(),
            on_demand: target.origin == fleet::Origin::OnDemand,
            labels: spec.labels.clone(),
            taints: target.taints().map(taint).collect(),
            purposes: spec.purposes.clone(),
            properties: spec.properties.iter().map(|(name, value)| (name.clone(), value.to_f64())).collect(),
            ready: target.is_ready(),
            unready_since_ms: match target.health {
                Health::Unready { since } => Some(since.as_millis().max(-Duration::MAX.as_millis())),
                _ => None,
            },
            cordoned: spec.cordoned,
            draining: spec.draining,
            terminating: target.is_terminating(),
            apis: if let Apis::Only(served) = &report.apis { Some(Arc::clone(served)) } else { None },
            capacity: Amounts::new(catalog, |resource| limit(resource).map(i128::from)),
            leaving: spec.leaving,
            protocol_2: own_keys.map(|keys| TargetV2 {
                reported: load(catalog, &report.used),
                pending: load(catalog, &report.pending),
                own_keys: keys.of_target(view, target),
            }),
        }
    }

    /// Whether a program would see a difference between the two.
    pub fn differs(old: &fleet::Target, new: &fleet::Target, is_protocol_2: bool) -> bool {
        let (then, now) = (&old.report, &new.report);
        old.filters_differently(new)
            || then.capacity != now.capacity
            || (is_protocol_2 && (&then.used, &then.pending) != (&now.used, &now.pending))
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum State {
    /// Part of the placement.
    Live,
    /// On its way out, because of an eviction.
    Evicted,
    /// On its way out for another reason.
    Leaving,
}

/// How far a binding is on its way out.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Live,
    /// Its copy still runs, and the scheduler has yet to make up for it.
    Unscheduled,
    /// The scheduler has made up for it.
    Acknowledged,
    Deleting,
}

#[derive(Serialize, JsonSchema)]
struct Binding {
    target: Name,
    state: State,
    replicas: Replicas,
    /// By the member's last report.
    running: Replicas,
    pending: Replicas,
    /// The one that its copy is to run. Absent while that is the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<u64>,
    /// True until its member has reported that no replica is of another revision, and otherwise absent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    updating: bool,
    /// Only in protocol 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    phase: Option<Phase>,
}

impl Binding {
    fn new(view: &Records, demand: &fleet::Demand, binding: &fleet::Binding, is_protocol_2: bool) -> Self {
        let state = match () {
            () if binding.is_leaving_by_eviction() => State::Evicted,
            () if binding.serves(demand) => State::Live,
            () => State::Leaving,
        };
        let phase = match binding.state {
            _ if binding.is_deleting() || binding.owner != demand.incarnation => Phase::Deleting,
            BindingState::Unscheduled { acknowledged: true, .. } => Phase::Acknowledged,
            BindingState::Unscheduled { .. } => Phase::Unscheduled,
            BindingState::Scheduled | BindingState::Bound => Phase::Live,
        };
        Self {
            target: view.target_name(binding.target).clone(),
            state,
            replicas: binding.replicas.unwrap_or(binding.share(demand)).max(0),
            running: binding.status.running,
            pending: binding.status.pending,
            revision: binding.revision.number.released(),
            updating: binding.status.applied > 0 && !binding.shows_its_revision(),
            phase: is_protocol_2.then_some(phase),
        }
    }
}

/// A part that is null matches any.
#[derive(Serialize, JsonSchema)]
struct Toleration {
    key: Option<Name>,
    value: Option<Name>,
    effect: Option<String>,
    /// How long it holds off `NoExecute`. Null: for ever.
    for_ms: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
struct Spread {
    by: Name,
    max_skew: u32,
    soft: bool,
    min: Option<u32>,
    max: Option<u32>,
}

/// A count like `2`, or a percentage like `50%`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Budget {
    MinAvailable(String),
    MaxUnavailable(String),
}

#[derive(Serialize, JsonSchema)]
struct Purpose {
    name: Name,
    /// How many requests may share a cluster. Null: unlimited.
    seats: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Preference {
    weight: i64,
    term: Term,
    sort_by: Option<Name>,
    ascending: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Division {
    Divide,
    Duplicate,
}

/// A workload, a workspace or a request, with its bindings.
#[derive(Serialize, JsonSchema)]
pub struct Demand {
    name: Name,
    /// `workload`, `workspace` or `request`.
    kind: String,
    /// In all if it is divided, and otherwise on each chosen cluster.
    replicas: Replicas,
    mode: Division,
    /// How many targets to choose; when dividing, at most that many. Null: all that qualify.
    clusters: Option<u32>,
    /// Of one replica of the newest revision.
    resources: Amounts,
    /// The newest, which each release raises. Absent while that is the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<u64>,
    apis: Vec<Name>,
    /// Null: any.
    only: Option<Vec<Name>>,
    selector: Vec<Requirement>,
    /// One has to match, if there are any.
    affinity: Vec<Term>,
    tolerations: Vec<Toleration>,
    weights: BTreeMap<Name, i64>,
    min: BTreeMap<Name, i64>,
    max: BTreeMap<Name, i64>,
    spread: Vec<Spread>,
    budget: Option<Budget>,
    purpose: Option<Purpose>,
    bindings: Vec<Binding>,
    prefer: Vec<Preference>,
    /// The clusters that an eviction keeps it off.
    barred: Vec<Name>,
    /// The last that was stored, or null.
    memo: Value,
    #[serde(flatten)]
    protocol_2: Option<DemandV2>,
}

#[derive(Serialize, JsonSchema)]
struct DemandV2 {
    /// Protocol 2: tells it from an earlier demand of the same name.
    incarnation: u32,
    /// Protocol 2: changes whenever the demand or one of its bindings does.
    version: String,
    /// Protocol 2: how often somebody has asked for it to be placed afresh.
    rebalances: u32,
    /// Protocol 2: how often somebody has asked for a reconcile.
    touches: u32,
    /// Protocol 2: the profile's own keys.
    own_keys: Value,
}

impl Demand {
    /// `own_keys` is absent in protocol 1.
    pub fn new(view: &Records, demand: &fleet::Demand, now: Time, own_keys: Option<&dyn OwnKeys>) -> Self {
        let policy = &demand.policy;
        let toleration = |it: &fleet::Toleration| Toleration {
            key: it.key.clone(),
            value: it.value.clone(),
            effect: it.effect.map(|effect| effect.to_string()),
            for_ms: it.lasts.map(Duration::as_millis),
        };
        let spread = |it: &fleet::Spread| Spread {
            by: it.by.clone(),
            max_skew: it.max_skew,
            soft: it.soft,
            min: it.min,
            max: it.max,
        };
        let preference = |it: &fleet::Preference| {
            let sorter = it.sort.as_ref().map(|(by, order)| (by.name.clone(), *order == fleet::SortOrder::Ascending));
            let (sort_by, ascending) = sorter.unzip();
            Preference { weight: it.weight, term: Term::new(view, &it.term), sort_by, ascending }
        };
        let barred = demand.barred.iter().filter(|(_, until)| now < *until);
        Self {
            name: view.demand_name(demand.id).clone(),
            kind: demand.kind().to_string(),
            replicas: demand.replicas,
            mode: if policy.mode == fleet::Mode::Divide { Division::Divide } else { Division::Duplicate },
            clusters: demand.clusters,
            resources: Amounts::of_request(view.catalog(), &view.scheduler_request(demand.id)),
            revision: demand.revision.number.released(),
            apis: policy.apis.clone(),
            only: policy.only.as_deref().map(|ids| target_names(view, ids)),
            selector: requirements(&policy.selector),
            affinity: policy.affinity.iter().map(|it| Term::new(view, it)).collect(),
            tolerations: policy.tolerations.iter().map(toleration).collect(),
            weights: by_target(view, &policy.weights),
            min: by_target(view, &policy.min),
            max: by_target(view, &policy.max),
            spread: policy.spread.iter().map(spread).collect(),
            budget: policy.budget.map(|budget| match budget {
                fleet::Budget::MinAvailable(share) => Budget::MinAvailable(share.to_string()),
                fleet::Budget::MaxUnavailable(share) => Budget::MaxUnavailable(share.to_string()),
            }),
            purpose: policy.purpose.as_ref().map(|it| Purpose {
                name: it.name.clone(),
                seats: (it.tenancy != fleet::Tenancy::Unlimited).then(|| it.tenancy.max_tenants()),
            }),
            bindings: view
                .bindings(demand.id)
                .iter()
                .map(|it| Binding::new(view, demand, it, own_keys.is_some()))
                .collect(),
            prefer: policy.prefer.iter().map(preference).collect(),
            barred: barred.map(|(id, _)| view.target_name(*id).clone()).collect(),
            memo: demand.memo.get::<Value>().cloned().unwrap_or_default(),
            protocol_2: own_keys.map(|keys| DemandV2 {
                incarnation: demand.incarnation.0,
                version: view.placement_version(demand.id).to_string(),
                rebalances: demand.rebalances,
                touches: demand.touches,
                own_keys: keys.of_demand(view, demand),
            }),
        }
    }
}

/// The memo to store, unless the demand has it already.
pub fn new_memo(memo: Option<Value>, demand: &fleet::Demand) -> Option<fleet::ProfileData> {
    memo.filter(|memo| demand.memo.get() != Some(memo)).map(fleet::ProfileData::new)
}
