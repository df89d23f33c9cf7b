//! The vocabulary that every other module shares: time, quantities, records, constraints and reasons.

mod actor;
mod api;
mod binding;
mod budget;
mod catalog;
mod change;
mod deadlines;
mod demand;
mod finalizer;
mod finding;
mod ids;
mod measures;
mod policy;
mod quantity;
mod reason;
mod records;
mod resources;
mod selector;
mod sieve;
mod taint;
mod target;
mod time;

pub use actor::{Actor, Controller, Verb};
pub use api::{Api, Apis};
pub use binding::{Binding, BindingState, BindingStatus};
pub use budget::{Budget, Share};
pub use catalog::{Catalog, DemandEntry, TargetEntry};
pub use change::{Change, RecordKind};
pub use deadlines::Deadlines;
pub use demand::{Demand, DemandKind, Opaque};
pub use finalizer::{Finalizer, Finalizers};
pub use finding::{Cause, Detail, Finding, FindingKind};
pub use ids::{BindingId, DemandId, Generation, Incarnation, Name, PolicyId, Slots, Subject, TargetId, Version};
pub use measures::{Metric, Metrics, Stat, Stats};
pub use policy::{Mode, PerTarget, Policy, Purpose, Spread, Tenancy};
pub use quantity::{Amount, Quantity};
pub use reason::{Outcome, Rejection};
pub use records::{Records, Stamp};
pub use resources::{Capacity, Load, Replicas, Request, ResourceId, UNBOUNDED};
pub use selector::{Labels, Selector};
pub use sieve::Sieve;
pub use taint::{Effect, Taint, Toleration};
pub use target::{Claim, Health, Heartbeat, Origin, Report, Target, TargetKind, TargetSpec};
pub use time::{Delay, Duration, Time};

/// Why a piece of text is not the value that it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub String);

impl ParseError {
    fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}
