//! kcp: kcp-dev/kcp.

pub mod apis;
pub mod control_plane;
pub mod hashes;
pub mod options;
pub mod profile;
mod scheduler;
mod shards;
pub mod sync_targets;
