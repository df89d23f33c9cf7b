//! openMCP: openmcp-project/openmcp-operator.

pub mod address;
mod control_plane;
pub mod create;
mod grant;

mod import;
mod keys;
mod outside;
pub mod problems;
mod profile;
mod scheduler;

pub use profile::REGISTRATION;
