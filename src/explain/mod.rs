//! From the facts of an observed run to a story, and to the figures behind its charts.

mod chronicle;
mod decisions;
mod ending;
mod journal;
mod narrator;
mod words;

pub use chronicle::Chronicle;
pub use narrator::Narrator;
