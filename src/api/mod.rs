//! The public interface. Everything here is a promise, so it shows none of the crate's own types.

mod assignment;
mod core;
mod explore;
mod hub;
mod preview;
mod run;
mod scenario;
mod scheduler;
mod survive;
mod view;

pub use assignment::{Assignment, WakeOn};
pub use explore::{Exploration, Explore, Failure};
pub use hub::Hub;
pub use preview::{Preview, Previewed};
pub use run::{Finding, Run};
pub use scenario::{Error, Scenario};
pub use scheduler::Scheduler;
pub use survive::{Outage, OutageAction, Survival, Survive};
pub use view::{Cycle, Demand, DemandKind, Target};

pub use self::core::Core;
