//! `survive`: loses each failure domain in turn, and looks for what would have helped.

mod capacity;
mod domains;
mod drill;
mod remedy;
mod surveyor;
mod trials;
mod verdict;

pub use domains::Loss;
pub use drill::{Fault, OutageAction};
pub use surveyor::Surveyor;
pub use trials::{DEFAULT_SEEDS, Fleet, SurveyError, Trials};
