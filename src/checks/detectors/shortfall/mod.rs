//! `failed_scale_up` and `lost_replicas`: a demand runs less than it wants for longer than a deadline.

mod attribution;
mod cause;
mod detector;
mod fit_cache;
mod ledger;
mod missing;
mod openings;
mod roomy;
mod sampling;
mod spread_values;

pub use detector::Shortfalls;
