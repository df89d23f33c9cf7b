//! Makes members match the bindings: applies copies, and removes those whose binding is deleted or gone.

mod controller;
mod delivery;
mod removals;
mod retries;
mod rules;

pub use controller::SyncController;
pub use rules::{OnUnready, SyncRules, is_outgoing};
