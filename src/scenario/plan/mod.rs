//! A scenario made ready to run: ids in place of names, and nothing left to validate. Seeds share one plan.

mod chaos;
mod event;
mod expectations;
mod pin;
mod planned;
mod selection;

pub use chaos::{Chaos, RangeTarget, RangedKey};
pub use event::{
    Action, Batch, ControlPlaneFault, DemandAction, Misreport, Outage, PlannedEvent, TargetAction, TargetChange, Waves,
};
pub use expectations::{AlreadySo, Assertion, Bound, Expectations, FindingBound, Floor, Running, StateBounds};
pub use pin::Pin;
pub use planned::{Plan, PlannedDemand, PlannedTarget, ReleaseUnderWay};
pub use selection::TargetSelection;
