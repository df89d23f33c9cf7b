//! The request for one decision, and its answer.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::greeting::Greeting;
use super::line;
use super::records::{self, Demand, RunFacts, Start, Target};
use crate::fleet::{self, Duration, Name, Replicas, TargetId};
use crate::protocol::external::{Answer, WakeOn};
use crate::scheduler::Cycle;
use crate::scheduler::own_keys::Amounts;

#[derive(Serialize, JsonSchema)]
struct Load {
    /// What all bindings hold, with answers that are not stored yet and the cluster's `used`.
    assigned: Amounts,
    /// What is in use, by the member's last report.
    reported: Amounts,
    /// The requests that have a seat there.
    tenants: Vec<Name>,
}

/// Asks for one demand's placement.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename = "decide")]
pub struct Decide {
    /// To be repeated in the answer. It is 1 after each reset.
    id: u64,
    /// If true, forget everything before reading the rest.
    reset: bool,
    now_ms: i64,
    /// A random number below 2^53 for this decision.
    seed: u64,
    demand: Demand,
    /// Those that are new or have changed since the last request.
    targets: Vec<Target>,
    removed: Vec<Name>,
    /// By target, each that may have changed.
    loads: BTreeMap<Name, Load>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<Start>,
}

impl Decide {
    /// `run` is absent in protocol 1.
    pub fn new(
        id: u64,
        cycle: &mut Cycle<'_>,
        changed: &BTreeSet<TargetId>,
        loaded: &BTreeSet<TargetId>,
        run: Option<&RunFacts>,
    ) -> Self {
        let (view, catalog, own_keys) = (cycle.view, cycle.view.catalog(), run.map(|it| &*it.own_keys));
        let loads = loaded.iter().filter_map(|id| view.target(*id)).map(|it| {
            let load = Load {
                assigned: records::load(catalog, view.assigned(it.id)),
                reported: records::load(catalog, &it.report.used),
                tenants: it.claims.in_order().map(|claim| view.demand_name(claim.demand).clone()).collect(),
            };
            (it.name.clone(), load)
        });
        Self {
            id,
            reset: id == 1,
            now_ms: cycle.now.as_millis(),
            // A program that picks a target by the remainder gets to each of them.
            seed: cycle.random.noise(1 << 53, view.target_ids().len() as u64),
            demand: Demand::new(view, cycle.demand, cycle.now, own_keys),
            targets: changed
                .iter()
                .filter_map(|id| view.target(*id))
                .map(|it| Target::new(view, it, own_keys))
                .collect(),
            removed: changed
                .iter()
                .filter(|id| view.target(**id).is_none())
                .map(|id| view.target_name(*id).clone())
                .collect(),
            loads: loads.collect(),
            start: run.filter(|_| id == 1).map(|run| Start::new(run, catalog)),
        }
    }
}

/// The answer to `decide`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decided {
    id: u64,
    /// The whole placement. Absent: nothing changes.
    assign: Option<BTreeMap<Name, Replicas>>,
    /// For a request: a cluster to make, unless one has that name.
    create: Option<Name>,
    /// By target, for `simulate explain`.
    reasons: Option<BTreeMap<Name, String>>,
    /// Asks for another decision after that long.
    again_ms: Option<u32>,
    wake: Option<Vec<WakeOn>>,
    /// The hub stores it with the demand.
    memo: Option<Value>,
    /// Why the cycle failed. Without `again_ms`, it is tried again after a back-off.
    error: Option<String>,
    /// The targets whose unscheduled bindings this makes up for. Absent: all, if it assigns all that is wanted.
    acknowledge: Option<Vec<Name>>,
}

impl Decided {
    pub fn parse(line: &str, id: u64, greeting: &Greeting) -> Result<Self, String> {
        let reply: Self = line::parse(line)?;
        if !greeting.is_protocol_2() && (reply.error.is_some() || reply.acknowledge.is_some()) {
            return Err("it speaks protocol 1, and `error` and `acknowledge` need protocol 2".to_owned());
        }
        line::require_id(reply.id, id).map(|()| reply)
    }

    pub fn into_answer(self, greeting: &Greeting, demand: &fleet::Demand) -> Answer {
        Answer {
            assign: self.assign,
            create: self.create,
            reasons: self.reasons.unwrap_or_default(),
            again: self.again_ms.filter(|wait| *wait > 0).map(|wait| Duration::millis(wait.into())),
            wake: self.wake.or_else(|| greeting.wake.clone()),
            memo: records::new_memo(self.memo, demand),
            error: self.error,
            acknowledge: self.acknowledge,
            keeps_empty: greeting.is_protocol_2(),
            origin: None,
        }
    }
}
