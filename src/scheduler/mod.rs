//! The scheduler core. It has no clock and does no I/O: a view goes in and a decision comes out.

mod by_kind;
mod decision;
mod hosted;
mod interface;
pub mod own_keys;
pub mod parts;

pub use by_kind::ByKind;
pub use decision::{BindTarget, Conventions, Decision, Edit, Recheck};
pub use hosted::{HostedFactory, HostedScheduler, Outside, Turn, WriteResult};
pub use interface::{Cycle, Scheduler, SchedulerFactory, WakeEvent};
