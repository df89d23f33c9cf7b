//! The scheduler core. It has no clock and does no I/O: a view goes in and a decision comes out.

mod by_kind;
mod decision;
mod interface;
pub mod parts;

pub use by_kind::ByKind;
pub use decision::{Again, Conventions, Decision, Edit, Place};
pub use interface::{Cycle, Scheduler, SchedulerFactory, WakeEvent};
