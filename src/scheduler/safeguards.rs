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

/// These belong to the scheduler's controller, whichever scheduler makes the decisions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingSafeguards {
    /// New bindings carry the scheduler's finalizer, which a cycle removes from deleting ones.
    pub finalizer: bool,
    /// A binding that starts deleting with that finalizer wakes its demand.
    pub watcher: bool,
    /// Deleting a demand removes that finalizer from its bindings.
    pub cleanup: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Safeguards {
    /// Absent: what the scheduler at hand does today.
    pub terminating: Option<Terminating>,
    pub skip_cordoned: bool,
    pub check_apis: bool,
    pub bindings: BindingSafeguards,
    pub deterministic_names: bool,
    pub recreate_lost_clusters: bool,
}

impl Default for Safeguards {
    fn default() -> Self {
        Self {
            terminating: None,
            skip_cordoned: true,
            check_apis: true,
            bindings: BindingSafeguards { finalizer: true, watcher: true, cleanup: true },
            deterministic_names: true,
            recreate_lost_clusters: true,
        }
    }
}
