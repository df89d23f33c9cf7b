//! Small stories, each run through the whole simulator. Most carry their own `[expect]`.

mod default_profile;
mod detectors;
mod determinism;
mod faults;
mod format;
mod requests;
mod support;
