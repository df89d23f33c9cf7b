//! Running plans: one run, a sweep of many, exploring, outages, previews, shrinking a failure, and watching a run to explain it.

pub mod already_so;
mod binding_limit;
mod difference;
mod drill;
mod expectations;
pub mod explore;
mod failed_writes;
mod goal;
mod group_ids;
pub mod groups;
pub mod imported_hub;
mod kept_surpluses;
mod limit;
mod miscounts;
mod monitor;
mod observe;
mod playing;
pub mod preview;
mod roots;
mod run;
mod runner;
mod shrink;
mod state;
pub mod survey;
pub mod sweep;
pub mod versus;
mod wake_ups;
mod warnings;

pub use binding_limit::{DEFAULT_MAX_BINDINGS, TooManyBindings, require_few_bindings};
pub use goal::Goal;
pub use observe::{details, explain};
pub use run::RunConfig;
pub use runner::{RunError, Runner, run_catching_panics};
pub use shrink::{Shrunk, shrink};
