//! The system's own names in a dump.

pub const GROUP: &str = "kubeadmiral.io";
pub const SCHEDULER: &str = "kubeadmiral.io/global-scheduler";
