//! Controllers that several profiles use. Where profiles differ, each has a small trait whose provided methods are
//! the usual behaviour.

pub mod availability;
pub mod delayed_deletion;
pub mod eviction;
pub mod health;
pub mod hosting;
pub mod lifecycle;
pub mod migration;
mod own_writes;
pub mod provisioner;
pub mod release;
mod reservations;
pub mod scheduling;
pub mod sync;
