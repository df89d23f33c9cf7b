//! What a controller can ask the hub to store.

use crate::fleet::{Binding, Demand, DemandId, Name, PlacementVersion, Target};

/// A `Put` carries the version that it was based on, and fails if the record has changed since.
#[derive(Clone, Debug)]
pub enum Op {
    /// With a name, the binding's target is the cluster that an earlier op creates under it.
    CreateBinding(Binding, Option<Name>),
    PutBinding(Binding),
    PutDemand(Box<Demand>),
    CreateTarget(Box<Target>),
    PutTarget(Box<Target>),
}

/// Ops that succeed or fail together.
#[derive(Clone, Debug, Default)]
pub struct Write {
    pub ops: Vec<Op>,
    /// Fails the write if this demand or any of its bindings has changed, as if they were one record.
    pub precondition: Option<(DemandId, PlacementVersion)>,
}

impl Write {
    pub fn single(op: Op) -> Self {
        Self { ops: vec![op], precondition: None }
    }
}
