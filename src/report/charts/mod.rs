//! Charts, as SVG that needs no fonts or scripts.

mod run;
mod style;
mod sweep;

pub use run::{history, lanes};
pub use sweep::{SweepChart, sweep};
