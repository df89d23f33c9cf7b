//! A deterministic discrete-event simulator of Kubernetes fleets.
//!
//! Most people use the `simulate` command; see the README. As a library, it runs a [`Scenario`] from a test, under one
//! of its own profiles or with your [`Scheduler`]. [`Core`] asks a profile for a decision with no simulation at all.
//!
//! ```
//! let scenario = fleetsim::Scenario::parse(
//!     r#"cluster = [{ name = "eu", count = 2 }]
//!        workload = [{ name = "web", replicas = 4 }]
//!        event = [{ at = "5m", action = "crash", cluster = "eu-1" }]"#,
//! )?;
//! assert!(scenario.run()?.passed());
//! assert!(!scenario.set("timing.failover", "1h").run()?.passed());
//! # Ok::<(), fleetsim::Error>(())
//! ```

mod api;
mod checks;
mod cli;
mod controllers;
mod engine;
mod experiment;
mod explain;
mod fleet;
mod import;
mod keys;
mod profile;
mod profiles;
mod protocol;
mod random;
mod report;
mod results;
mod runtime;
mod scenario;
mod scheduler;
mod trace;
mod world;

pub use api::{
    Assignment, Core, Cycle, Demand, DemandKind, Error, Exploration, Explore, Failure, Finding, Hub, Outage,
    OutageAction, Preview, Previewed, Run, Scenario, Scheduler, Survival, Survive, Target, WakeOn,
};
#[doc(hidden)]
pub use cli::main as simulate_main;

/// For this repository's tests and benchmarks only. Anything here may change in any release.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! open {
        ($($module:ident),*) => { $(pub mod $module { pub use crate::$module::*; })* };
    }
    open!(
        checks,
        controllers,
        engine,
        experiment,
        fleet,
        import,
        keys,
        profile,
        profiles,
        protocol,
        random,
        report,
        results,
        runtime,
        scenario,
        scheduler,
        trace,
        world
    );
}
