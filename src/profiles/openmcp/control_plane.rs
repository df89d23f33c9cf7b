//! The controllers around openMCP's scheduler.

use std::sync::Arc;

use crate::controllers::eviction::EvictionRules;
use crate::controllers::scheduling::SchedulingRules;
use crate::controllers::sync::SyncRules;
use crate::fleet::{ControllerName, Demand, DemandKind, RecordKind, Records};
use crate::profile::{ControlPlane, Settings};
use crate::runtime::{Job, Op, QueueConfig, Requeue};

pub fn build(shared: &Settings) -> ControlPlane {
    let mut plane = ControlPlane::standard(shared);
    plane.rules[DemandKind::Request] = Arc::new(Rules);
    plane.configure(ControllerName::SCHEDULER, |it| {
        it.set_upstream(DemandKind::Request, QueueConfig::client_go(1));
        // Its client has no cache.
        it.read_live(&[RecordKind::Cluster, RecordKind::Request, RecordKind::Binding]);
    });
    plane.conventions.claims_are_finalizers = true;
    plane.keep_unrecorded = None;
    plane
}

struct Rules;

impl SchedulingRules for Rules {
    /// The cluster and the request are written one after the other.
    fn store(&self, _view: &Records, _demand: &Demand, ops: Vec<Op>, requeue: Requeue) -> Job {
        Job::one_by_one(ops, requeue)
    }
}

impl SyncRules for Rules {}

impl EvictionRules for Rules {}
