//! Many runs: variants times values times seeds.

mod aggregate;
mod estimate;
mod grid;
mod sweeper;
mod threshold;

pub use aggregate::Aggregator;
pub use grid::{Grid, SweepOptions};
pub use sweeper::Sweeper;
