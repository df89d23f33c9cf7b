//! What happened in a run, as facts.

mod backlog;
mod digest;
mod fact;
mod json;

pub use backlog::Backlog;
pub use digest::Digest;
pub use fact::{
    Awaited, ChangedBy, Counts, EventWait, Fact, Failure, MemberEvent, MemberState, SyncBlocker, UpdateStage,
};
pub use json::to_json;
