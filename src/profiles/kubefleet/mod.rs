//! KubeFleet: kubefleet-dev/kubefleet.

mod affinity;
pub mod basis;
mod bindings;
pub mod control_plane;
pub mod eviction;
mod filter;
pub mod options;
mod pick;
pub mod profile;
mod rollout;
mod scheduler;
mod spread;
pub mod triggers;
