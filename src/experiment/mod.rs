//! Running a plan: the world makes facts, the checks judge them, and the expectations decide whether it passed.

mod expectations;
mod limit;
mod run;
mod state;

pub use run::Trial;
