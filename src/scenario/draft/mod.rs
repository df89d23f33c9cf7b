//! A scenario as one document, which can be rewritten and saved.

mod document;
mod names;
mod pins;
mod simplify;
mod unroll;

pub use document::{Draft, WrittenCapacity};
pub use pins::pin_to_toml;
pub use simplify::{Simplification, refinements, removals, simplified};
pub use unroll::{ChaosEvent, unroll};
