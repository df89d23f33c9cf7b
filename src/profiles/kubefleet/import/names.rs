//! The system's own names in a dump.

pub const GROUP: &str = "kubernetes-fleet.io";
