//! What happened in a run, as facts.

mod digest;
mod fact;
mod json;

pub use digest::Digest;
pub use fact::{ChangedBy, Counts, Fact, Failure, MemberEvent, MemberState, SyncBlocker};
pub use json::to_json;
