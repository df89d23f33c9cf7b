//! The shared keys of a scenario, each declared once. A workload's placement keys are in `keys`, where profiles see them.

pub mod actions;
pub mod demands;
pub mod events;
pub mod expect;
mod root;
pub mod settings;
pub mod targets;

pub use root::{MAX_RUNS, SHAPE, ScenarioKeys, SweepKeys, VariantKeys, read, schema};
