//! A deterministic discrete-event simulator of Kubernetes fleets.
//!
//! Its interface is the `simulate` command. See the README for use, and `docs/architecture.md` for these modules.

mod checks;
mod cli;
mod engine;
mod experiment;
mod explain;
mod fleet;
mod random;
mod report;
mod results;
mod scenario;
mod scheduler;
mod trace;
mod world;

#[doc(hidden)]
pub use cli::main as simulate_main;

/// For this repository's tests and benchmarks only. Anything here may change in any release.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! open {
        ($($module:ident),*) => { $(pub mod $module { pub use crate::$module::*; })* };
    }
    open!(engine, experiment, fleet, random, report, results, scenario, scheduler, trace, world);
}
