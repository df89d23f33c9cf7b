//! kcp: kcp-dev/kcp.

pub mod apis;
mod control_plane;
pub mod hashes;
mod import;
mod keys;
pub mod options;
mod outside;
mod profile;
mod scheduler;
mod shards;
pub mod sync_targets;

pub use profile::REGISTRATION;
