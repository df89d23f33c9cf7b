//! `policy_violation`: a demand runs where, or more than, its own policy allows.

mod breaches;
mod detector;
mod divided_surplus;
mod episode;
mod episodes;
mod everywhere;
mod one_target;

pub use detector::PolicyViolations;
