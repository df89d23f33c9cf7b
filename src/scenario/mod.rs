//! Scenario files. Data passes through once:
//!
//! 1. [`document`]: TOML that knows where each value came from. Includes, variants and `--set` edit this.
//! 2. [`typed`]: every key read as its declared format. Names are still names.
//! 3. [`planner`]: names become ids, and keys are checked against each other. That gives the [`plan`].
//!
//! A [`draft`] goes the other way: it is a document that shrinking rewrites and saves.

mod document;
mod draft;
mod file;
mod plan;
mod planner;
mod sweep;
mod typed;

pub use document::Setting;
pub use draft::{
    ChaosEvent, Draft, Simplification, WrittenCapacity, pin_to_toml, refinements, removals, simplified, unroll,
};
pub use file::Scenario;
pub use plan::{
    Action, AlreadySo, Assertion, Batch, Bound, Chaos, ControlPlaneFault, DemandAction, Expectations, FindingBound,
    Misreport, Outage, Pin, Plan, PlannedDemand, PlannedEvent, RangeTarget, Running, StateBounds, TargetAction,
    TargetChange, TargetSelection,
};
pub use sweep::{Axis, Step};
pub use typed::{MAX_RUNS, schema};

pub use typed::settings::Deadlines;
