//! `no_convergence`: controllers go on changing records long after anything gave them cause to.

mod detector;
mod fleet_change;

pub use detector::{Convergence, Timers};
