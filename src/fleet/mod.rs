//! The vocabulary that every other module shares: time, quantities, records, constraints and reasons.

mod actor;
mod api;
mod binding;
mod budget;
mod catalog;
mod change;
mod deadlines;
mod demand;
mod filter_cache;
mod finalizer;
mod finding;
mod ids;
mod measures;
mod policy;
mod profile_data;
mod property;
mod quantity;
mod reason;
mod records;
mod resources;
mod selector;
mod taint;
mod target;
mod term;
mod time;
mod verdict;

pub use actor::{Actor, Controller, Verb};
pub use api::{Api, Apis};
pub use binding::{Basis, Binding, BindingState, BindingStatus, Score};
pub use budget::{Budget, IntOrPercent};
pub use catalog::{Catalog, DemandEntry, TargetEntry};
pub use change::{Change, RecordKind};
pub use deadlines::Deadlines;
pub use demand::{Demand, DemandKind, Stuck};
pub use filter_cache::FilterCache;
pub use finalizer::{Finalizer, Finalizers};
pub use finding::{Cause, Detail, Finding, FindingKind};
pub use ids::{BindingId, DemandId, Generation, IdMap, Incarnation, Name, PolicyId, Subject, TargetId, Version};
pub use measures::{Margin, Metric, Metrics, Stat, Stats, Tolerance};
pub use policy::{Mode, PerTarget, Policy, Purpose, RolloutLimits, Spread, Tenancy};
pub use profile_data::ProfileData;
pub use property::{Comparison, Property, PropertyTest, ReportedResource};
pub use quantity::{Amount, Quantity};
pub use reason::{Note, Notes, Outcome, Problem, Rejection};
pub use records::{PlacementVersion, Records};
pub use resources::{Capacity, Columns, Load, Replicas, Request, ResourceId, UNBOUNDED};
pub use selector::{Labels, Operator, Selector};
pub use taint::{Effect, Taint, Toleration};
pub use target::{Claim, Health, Heartbeat, Origin, Report, Target, TargetKind, TargetSpec};
pub use term::{Preference, SortOrder, Term};
pub use time::{Delay, Duration, Time};
pub use verdict::EvictionVerdict;

/// Why a piece of text is not the value that it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(pub String);

impl ParseError {
    fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}
