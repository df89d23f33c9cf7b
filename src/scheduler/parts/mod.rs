//! Pieces from which profiles are put together.

pub mod apportion;
pub mod claims;
pub mod filter;
pub mod names;

pub mod placement;
pub mod wake;
