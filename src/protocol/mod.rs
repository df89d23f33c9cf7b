//! Schedulers that are not ours: a program that speaks JSON Lines, or a user's Rust type.

pub mod external;
mod messages;
mod peer;
mod process;
mod program;

#[cfg(feature = "internals")]
pub use peer::Peer;
pub use process::kill_all;
pub use program::Program;
