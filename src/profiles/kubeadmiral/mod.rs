//! KubeAdmiral: kubewharf/kubeadmiral.

pub mod auto_migration;
mod binpack;
pub mod control_plane;
mod divide;
mod filter;
pub mod options;
pub mod planner;
pub mod profile;
mod resources;
mod scheduler;
mod score;
pub mod triggers;
mod weights;
