//! openMCP: openmcp-project/openmcp-operator.

pub mod address;
pub mod control_plane;
pub mod create;
mod grant;
pub mod options;
pub mod problems;
pub mod profile;
mod scheduler;
