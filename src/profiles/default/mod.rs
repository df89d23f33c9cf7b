//! The `default` profile: this project's own scheduler. The other profiles use it for the kinds of demand they lack.

mod candidate;
mod choose;
mod divide;
mod everywhere;
mod filter;
mod history;
mod last_resort;
mod notes;
mod profile;
mod requests;
mod retire;
mod scheduler;
mod shortlist;
mod steady;
mod waits;

pub use profile::{DefaultProfile, REGISTRATION};
