//! KubeAdmiral: kubewharf/kubeadmiral.

pub mod auto_migration;
mod binpack;
mod control_plane;
mod divide;
mod filter;
mod import;
mod keys;
pub mod options;
mod outside;
pub mod planner;
mod profile;
mod resources;
mod scheduler;
mod score;
pub mod triggers;
mod weights;

pub use profile::REGISTRATION;
