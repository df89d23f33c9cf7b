//! How much each demand wants and how much of that truly runs.

mod everywhere;
mod status;
mod tally;
mod tracker;
mod vacancies;

pub use everywhere::wanted_on;
pub use status::{ReplicaStatus, StatusChange};
pub use tally::ShortTargets;
pub use tracker::StatusTracker;
