//! What edits a scenario's TOML before it is read: includes, variants and paths.

mod include;
mod merge;
mod path;
mod variant;

pub use include::{read_source, with_includes};
pub use merge::is_entry_list;
pub use path::Setting;
pub use variant::{Variant, variants};
