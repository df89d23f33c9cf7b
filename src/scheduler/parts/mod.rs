//! Pieces from which profiles are put together.

pub mod apportion;
pub mod names;
