//! The system's own names in a dump.

pub const GROUP: &str = "karmada.io";
