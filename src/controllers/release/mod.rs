//! Takes a release to a workload's bindings a few at a time, for profiles that have no rollout of their own.

mod controller;
mod progress;

pub use controller::ReleaseController;
