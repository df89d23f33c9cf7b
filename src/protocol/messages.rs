//! What is said to a scheduler's program, and what it may answer.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::process::shortened;
use crate::fleet::{
    Apis, Binding, Budget, Catalog, Demand, DemandKind, Duration, Health, Load, Mode, Name, Operator, Origin,
    PerTarget, ProfileData, Records, Replicas, ResourceId, Selector, SortOrder, Target, TargetId, Tenancy, Term, Time,
};
use crate::protocol::external::{Answer, WakeOn};
use crate::scheduler::Cycle;

const PROTOCOL: u32 = 1;

pub fn hello() -> String {
    json!({ "type": "hello", "protocol": PROTOCOL }).to_string()
}

fn parse<'a, T: Deserialize<'a>>(line: &'a str) -> Result<T, String> {
    serde_json::from_str(line).map_err(|error| {
        format!("its answer `{}` is not understood: {}", shortened(line), shortened(&error.to_string()))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Greeting {
    protocol: u32,
    handles: Vec<String>,
    wake: Option<Vec<WakeOn>>,
}

impl Greeting {
    pub fn parse(line: &str) -> Result<Self, String> {
        let greeting: Self = parse(line)?;
        match greeting.handles.iter().find(|kind| kind.parse::<DemandKind>().is_err()) {
            _ if greeting.protocol != PROTOCOL => {
                Err(format!("it speaks protocol {}, and this fleetsim speaks {PROTOCOL}", greeting.protocol))
            }
            Some(kind) => {
                Err(format!("it handles `{}`, and the kinds are workload, workspace and request", shortened(kind)))
            }
            None => Ok(greeting),
        }
    }

    pub fn handles(&self, kind: DemandKind) -> bool {
        self.handles.iter().any(|handled| handled == <&str>::from(kind))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    id: u64,
    assign: Option<BTreeMap<Name, Replicas>>,
    create: Option<Name>,
    reasons: Option<BTreeMap<Name, String>>,
    again_ms: Option<u32>,
    wake: Option<Vec<WakeOn>>,
    memo: Option<Value>,
}

impl Reply {
    pub fn parse(line: &str, id: u64) -> Result<Self, String> {
        parse(line).and_then(|reply: Self| {
            if reply.id == id { Ok(reply) } else { Err(format!("it answered request {} instead of {id}", reply.id)) }
        })
    }

    pub fn into_answer(self, greeting: &Greeting, demand: &Demand) -> Answer {
        Answer {
            assign: self.assign,
            create: self.create,
            reasons: self.reasons.unwrap_or_default(),
            again: self.again_ms.filter(|wait| *wait > 0).map(|wait| Duration::millis(wait.into())),
            wake: self.wake.or_else(|| greeting.wake.clone()),
            memo: self.memo.filter(|memo| demand.memo.get() != Some(memo)).map(ProfileData::new),
            origin: None,
        }
    }
}

fn amounts(catalog: &Catalog, of: impl Fn(ResourceId) -> Option<i128>) -> Value {
    let named = catalog
        .resources
        .iter()
        .zip(0..)
        .filter_map(|(name, column)| Some((name.to_string(), of(ResourceId(column))?)));
    Value::Object(named.map(|(name, millis)| (name, json!(i64::try_from(millis).unwrap_or(i64::MAX)))).collect())
}

fn load(catalog: &Catalog, load: &Load) -> Value {
    amounts(catalog, |resource| Some(load.millis(resource)).filter(|millis| *millis != 0))
}

fn target(target: &Target, catalog: &Catalog) -> Value {
    let taints = target.taints().map(|it| json!({ "key": it.key, "value": it.value, "effect": it.effect.to_string() }));
    let limit = |resource: ResourceId| {
        Some(target.report.capacity.get(resource).as_millis()).filter(|it| *it != i64::MAX).map(i128::from)
    };
    let mut fields = json!({
        "name": target.name, "kind": target.kind.to_string(), "on_demand": target.origin == Origin::OnDemand,
        "labels": target.spec.labels, "taints": Value::from_iter(taints), "purposes": target.spec.purposes,
        "properties": BTreeMap::from_iter(target.spec.properties.iter().map(|(name, value)| (name, value.to_f64()))),
        "ready": target.is_ready(),
        "unready_since_ms": if let Health::Unready { since } = target.health { Some(since.as_millis().max(-Duration::MAX.as_millis())) } else { None },
        "cordoned": target.spec.cordoned, "draining": target.spec.draining, "terminating": target.is_terminating(),
        "apis": if let Apis::Only(served) = &target.report.apis { Some(served) } else { None },
        "capacity": amounts(catalog, limit),
    });
    if target.spec.leaving {
        fields["leaving"] = true.into();
    }
    fields
}

fn selector(selector: &Selector) -> Value {
    let requirement =
        |key: &Name, operator: &str, values: Value| json!({ "key": key, "operator": operator, "values": values });
    let requirements = selector.0.iter().map(|it| match &it.operator {
        Operator::In(values) => requirement(&it.key, "In", json!(values)),
        Operator::NotIn(values) => requirement(&it.key, "NotIn", json!(values)),
        Operator::Exists => requirement(&it.key, "Exists", json!([])),
        Operator::DoesNotExist => requirement(&it.key, "DoesNotExist", json!([])),
        Operator::Above(bound) => requirement(&it.key, "Gt", json!([bound.to_string()])),
        Operator::Below(bound) => requirement(&it.key, "Lt", json!([bound.to_string()])),
    });
    requirements.collect()
}

fn binding(binding: &Binding, view: &Records, demand: &Demand) -> Value {
    let state = match () {
        () if binding.is_leaving_by_eviction() => "evicted",
        () if binding.serves(demand) => "live",
        () => "leaving",
    };
    json!({
        "target": view.target_name(binding.target), "state": state, "replicas": binding.replicas.unwrap_or(binding.share(demand)).max(0),
        "running": binding.status.running, "pending": binding.status.pending,
    })
}

fn demand(demand: &Demand, view: &Records, now: Time) -> Value {
    let (policy, names) =
        (&demand.policy, |ids: &[TargetId]| json!(Vec::from_iter(ids.iter().map(|id| view.target_name(*id)))));
    let by_target = |numbers: &PerTarget| {
        json!(BTreeMap::from_iter(numbers.iter().map(|(id, number)| (view.target_name(id), number))))
    };
    let term = |term: &Term| {
        let tests = term.properties.iter().map(|it| json!({ "name": it.property.name, "operator": <&str>::from(it.comparison), "value": it.value.to_f64() }));
        json!({ "selector": selector(&term.selector), "only": term.only.as_deref().map(names), "except": names(&term.except), "properties": Value::from_iter(tests) })
    };
    let tolerations = policy
        .tolerations
        .iter()
        .map(|it| json!({ "key": it.key, "value": it.value, "effect": it.effect.map(|effect| effect.to_string()), "for_ms": it.lasts.map(Duration::as_millis) }));
    let prefer = policy.prefer.iter().map(|it| {
        let (sort_by, ascending) =
            it.sort.as_ref().map(|(by, order)| (&by.name, *order == SortOrder::Ascending)).unzip();
        json!({ "weight": it.weight, "term": term(&it.term), "sort_by": sort_by, "ascending": ascending })
    });
    let barred = demand.barred.iter().filter(|(_, until)| now < *until).map(|(id, _)| view.target_name(*id));
    let spread = policy
        .spread
        .iter()
        .map(|it| json!({ "by": it.by, "max_skew": it.max_skew, "soft": it.soft, "min": it.min, "max": it.max }));
    let budget = policy.budget.map(|budget| match budget {
        Budget::MinAvailable(share) => json!({ "min_available": share.to_string() }),
        Budget::MaxUnavailable(share) => json!({ "max_unavailable": share.to_string() }),
    });
    let purpose = policy.purpose.as_ref().map(
        |it| json!({ "name": it.name, "seats": (it.tenancy != Tenancy::Unlimited).then(|| it.tenancy.max_tenants()) }),
    );
    json!({
        "name": view.demand_name(demand.id), "kind": demand.kind().to_string(), "replicas": demand.replicas,
        "mode": if policy.mode == Mode::Divide { "divide" } else { "duplicate" }, "clusters": demand.clusters,
        "resources": amounts(view.catalog(), |resource| view.scheduler_request(demand.id).get(resource).map(|it| it.as_millis().into())),
        "apis": policy.apis, "only": policy.only.as_deref().map(names), "selector": selector(&policy.selector),
        "affinity": Value::from_iter(policy.affinity.iter().map(term)), "tolerations": Value::from_iter(tolerations),
        "weights": by_target(&policy.weights), "min": by_target(&policy.min), "max": by_target(&policy.max),
        "spread": Value::from_iter(spread), "budget": budget, "purpose": purpose,
        "bindings": Value::from_iter(view.bindings(demand.id).iter().map(|it| binding(it, view, demand))),
        "prefer": Value::from_iter(prefer), "barred": Vec::from_iter(barred), "memo": demand.memo.get::<Value>(),
    })
}

/// The first request after a start or a restart has `id` 1, and every target in it.
pub fn decide(id: u64, cycle: &mut Cycle<'_>, changed: &BTreeSet<TargetId>, loaded: &BTreeSet<TargetId>) -> String {
    let (view, catalog) = (cycle.view, cycle.view.catalog());
    let loads = loaded.iter().filter_map(|id| view.target(*id)).map(|it| {
        let tenants = Vec::from_iter(it.claims.iter().map(|claim| view.demand_name(claim.demand)));
        (&it.name, json!({ "assigned": load(catalog, view.assigned(it.id)), "reported": load(catalog, &it.report.used), "tenants": tenants }))
    });
    let request = json!({
        "type": "decide", "id": id, "reset": id == 1, "now_ms": cycle.now, "seed": cycle.random.below(1 << 53),
        "demand": demand(cycle.demand, view, cycle.now),
        "targets": Value::from_iter(changed.iter().filter_map(|id| view.target(*id)).map(|it| target(it, catalog))),
        "removed": Vec::from_iter(changed.iter().filter(|id| view.target(**id).is_none()).map(|id| view.target_name(*id))),
        "loads": BTreeMap::from_iter(loads),
    });
    request.to_string()
}
