//! What is said to a scheduler's program, and what it may answer. The doc comments here end up in the JSON Schema.

pub mod decide;
pub mod greeting;
pub mod line;
pub mod records;
mod schema;
pub mod step;

pub use schema::schema;
