//! The settings that every profile has.

use super::{Safeguards, Timing};

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub safeguards: Safeguards,
    pub timing: Timing,
}
