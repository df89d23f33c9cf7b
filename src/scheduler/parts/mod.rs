//! Pieces from which profiles are put together.

pub mod apportion;
pub mod claims;
pub mod each_target;
pub mod filter;
pub mod names;
pub mod placement;
pub mod wake;
