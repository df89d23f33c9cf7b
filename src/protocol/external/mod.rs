//! Puts an external scheduler, which answers by names, behind the `Scheduler` trait.

mod answer;
mod host;
mod subscriptions;

pub use answer::{Answer, assigned_target};
pub use host::{External, ExternalScheduler, FirstError};
pub use subscriptions::WakeOn;
