//! What happened in a run, as facts.

mod digest;
mod fact;
mod json;
mod write_counts;

pub use digest::Digest;
pub use fact::{
    Awaited, ChangedBy, Counts, EventWait, Fact, Failure, MemberEvent, MemberState, SyncBlocker, UpdateStage,
};
pub use json::to_json;
pub use write_counts::{WriteCounts, WriteNumber};
