//! Detectors and metrics. They read the facts and the truth, and never ask a controller what it thinks.
//!
//! Each detector keeps its own state, and works from what changed and from deadlines instead of scanning the world.

mod alarms;
mod both;
mod detector;
mod detectors;
mod dips;
mod episodes;

mod grace;
mod metrics;
pub mod reading;
mod recent_views;
mod recheck;
mod replica_status;
mod suite;

pub use detector::Undecided;
pub use detectors::{Pacing, Timers};
pub use dips::Dip;
pub use suite::{CheckResults, Checks};
