//! Renders results for people and for programs.

pub mod charts;
mod conclusion;
pub mod csv;
mod drill;
mod findings;
mod groups;
mod headline;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
mod outages;
mod phrases;
mod preview;
mod sentence;
pub mod story;
mod strings;
pub mod text;
pub mod versus;

pub use findings::tag;
pub use sentence::sentence;
use strings::truncated;
pub use strings::{counted, first_of, printable, shell_word};
