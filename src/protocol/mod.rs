//! Schedulers that are not ours: a program that speaks JSON Lines, or a user's Rust type.

mod controller;
mod decider;
pub mod external;
mod messages;
mod peer;
mod process;
mod program;
mod session;
mod watch;

pub use messages::records::RunFacts;
pub use messages::schema;
#[cfg(feature = "internals")]
pub use peer::Peer;
pub use process::kill_all;
pub use program::Program;
