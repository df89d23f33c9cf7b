//! Tries every run with no deviation, then with one, then with two. `docs/explore.md` says which there are.

mod candidates;
mod search;
mod story;
mod trial;

pub use search::{Explorer, Limits};
