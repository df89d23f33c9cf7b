//! `stuck_rollout`: some copy does not wholly run the newest revision, long after its release.

mod cause;
mod detector;

pub use cause::Pacing;
pub use detector::StuckRollouts;
