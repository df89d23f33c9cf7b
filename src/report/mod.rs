//! Renders results for people and for programs.

pub mod charts;
pub mod csv;
mod drill;
mod groups;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
mod phrases;
mod sentence;
pub mod story;
mod strings;
pub mod text;
pub mod versus;

pub use phrases::tag;
pub use sentence::sentence;
use strings::truncated;
pub use strings::{counted, printable};
