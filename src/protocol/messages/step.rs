//! Controller mode: watch events and the time go in, and writes and the next timer come out.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::records::{Demand, Start, Target};
use crate::fleet::{Name, Replicas};
use crate::scheduler::WriteResult;

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// It is new, or replaces the one of its name.
    Target {
        target: Box<Target>,
    },
    TargetGone {
        name: Name,
    },
    /// It is new, or replaces the one of its name. A change to one of its bindings comes this way too.
    Demand {
        demand: Box<Demand>,
    },
    /// It is gone, or its deletion has begun.
    DemandGone {
        name: Name,
    },
    /// The hub's answer to the write with that `id`. What a write changed comes later, as a `demand` event.
    Written {
        write: u64,
        result: WriteResult,
    },
}

/// Lets a controller run until it is idle.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename = "step")]
pub struct Step {
    /// To be repeated in the answer. It is 1 after each reset.
    pub id: u64,
    /// If true, start afresh before reading the rest. `events` then lists the whole fleet.
    pub reset: bool,
    pub now_ms: i64,
    /// No event comes before this. It equals `now_ms` unless the greeting has `runs_ahead`.
    pub until_ms: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    pub events: Vec<Event>,
}

/// A scheduling cycle that has run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CycleReport {
    pub demand: Name,
    /// Why it failed.
    pub error: Option<String>,
    /// By target, for `simulate explain`.
    pub reasons: Option<BTreeMap<Name, String>>,
}

/// A patch of one demand. What it leaves out stays as the hub has it.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    /// The program's own number for it.
    pub id: u64,
    pub demand: Name,
    /// If given, the write fails with a conflict unless the demand still has this `version`.
    pub version: Option<String>,
    /// The whole placement.
    pub assign: Option<BTreeMap<Name, Replicas>>,
    pub memo: Option<Value>,
    /// The targets whose unscheduled bindings this makes up for. Absent: all, if it assigns all that is wanted.
    pub acknowledge: Option<Vec<Name>>,
}

/// The answer to `step`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stepped {
    pub id: u64,
    /// When it did all this, from `now_ms` to `until_ms`. Absent: `until_ms`.
    pub at_ms: Option<i64>,
    /// Those that ran. One that wrote an `assign` need not be listed.
    pub cycles: Option<Vec<CycleReport>>,
    /// Those that it has begun.
    pub writes: Option<Vec<Patch>>,
    /// The time of its next timer, which replaces the last. Absent: it has none.
    pub next_ms: Option<i64>,
}
