//! Upstream fixes that can be turned off, to see the failures that they prevent.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Terminating {
    /// A terminating cluster keeps what it has, gets no more, and ranks last.
    Cap,
    /// It is no candidate.
    Filter,
    /// It is treated as any other.
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Safeguards {
    /// Absent: what the scheduler at hand does today.
    pub terminating: Option<Terminating>,
    pub skip_cordoned: bool,
    pub check_apis: bool,
    pub binding_finalizer: bool,
    pub binding_watcher: bool,
    pub binding_cleanup: bool,
    pub deterministic_names: bool,
    pub recreate_lost_clusters: bool,
}

impl Default for Safeguards {
    fn default() -> Self {
        Self {
            terminating: None,
            skip_cordoned: true,
            check_apis: true,
            binding_finalizer: true,
            binding_watcher: true,
            binding_cleanup: true,
            deterministic_names: true,
            recreate_lost_clusters: true,
        }
    }
}
