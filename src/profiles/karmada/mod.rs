//! Karmada: karmada-io/karmada.

mod assign;
mod candidate;
pub mod control_plane;
mod descheduler;
pub mod estimate;
pub mod failover;
mod filter;
pub mod options;
pub mod problems;
pub mod profile;
mod regions;
mod scheduler;
mod select;
pub mod triggers;
mod webster;
