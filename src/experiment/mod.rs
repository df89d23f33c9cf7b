//! Running plans: one run, a sweep of many, shrinking a failure, and watching a run to explain it.

mod drill;
mod expectations;
mod limit;
mod run;
mod runner;
mod shrink;
mod state;
pub mod sweep;
mod watch;

pub use run::Trial;
pub use runner::{Breakdown, Runner, guarded};
pub use shrink::{Shrunk, shrink};
pub use watch::{exhibit, explain};
