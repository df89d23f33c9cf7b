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
mod opaque;
mod policy;
mod property;
mod quantity;
mod reason;
mod records;
mod resources;
mod selector;
mod sieve;
mod taint;
mod target;
mod term;
mod time;
mod verdict;

pub use actor::{Actor, Controller, Verb};
pub use api::{Api, Apis};
pub use binding::{Basis, Binding, BindingState, BindingStatus, Score};
pub use budget::{Budget, Share};
pub use catalog::{Catalog, DemandEntry, TargetEntry};
pub use change::{Change, RecordKind};
pub use deadlines::Deadlines;
pub use demand::{Demand, DemandKind, Stuck};
pub use finalizer::{Finalizer, Finalizers};
pub use finding::{Cause, Detail, Finding, FindingKind};
pub use ids::{BindingId, DemandId, Generation, Incarnation, Name, PolicyId, Slots, Subject, TargetId, Version};
pub use measures::{Margin, Metric, Metrics, Stat, Stats, Tolerance};
pub use opaque::Opaque;
pub use policy::{Mode, PerTarget, Policy, Purpose, Rolling, Spread, Tenancy};
pub use property::{Comparison, Gauge, Property, PropertyTest};
pub use quantity::{Amount, Quantity};
pub use reason::{Note, Notes, Outcome, Problem, Rejection};
pub use records::{Records, Stamp};
pub use resources::{Capacity, Columns, Load, Replicas, Request, ResourceId, UNBOUNDED};
pub use selector::{Labels, Operator, Selector};
pub use sieve::Sieve;
pub use taint::{Effect, Taint, Toleration};
pub use target::{Claim, Health, Heartbeat, Origin, Report, Target, TargetKind, TargetSpec};
pub use term::{Preference, SortOrder, Term};
pub use time::{Delay, Duration, Time};
pub use verdict::Verdict;

/// Why a piece of text is not the value that it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub String);

impl ParseError {
    fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}
