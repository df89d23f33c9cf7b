//! One page that opens offline. It has no scripts, and the template escapes all text.

mod outages;
mod page;
mod parts;
mod runs;

pub use page::write;
pub use runs::runs_to_detail;
