//! Schedulers that are not ours: a program that speaks JSON Lines, or a user's Rust type.

pub mod external;
mod messages;
mod process;
mod program;

pub use process::kill_all;
pub use program::Program;
