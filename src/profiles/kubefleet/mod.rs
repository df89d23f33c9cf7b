//! KubeFleet: kubefleet-dev/kubefleet.

mod affinity;
mod applier;
pub mod binding_choice;
mod bindings;
mod control_plane;
pub mod eviction;
mod filter;

mod group;
mod import;
mod keys;
mod outside;
mod pick;
mod profile;
mod rollout;
mod scheduler;
mod snapshot;
mod spread;
pub mod triggers;
mod warnings;

pub use profile::REGISTRATION;
