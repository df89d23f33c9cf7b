//! Karmada: karmada-io/karmada.

mod assign;
mod candidate;
mod control_plane;
mod descheduler;
pub mod estimate;
mod failover;
mod filter;
mod grades;
mod import;
mod keys;
pub mod options;
mod outside;
pub mod problems;
mod profile;
mod regions;
mod rules;
mod scheduler;
mod select;
pub mod triggers;
mod warnings;
mod webster;

pub use profile::REGISTRATION;
