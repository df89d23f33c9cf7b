//! From a typed scenario to a plan: names become ids, and keys are checked against each other and the profile.

mod actions;
mod assemble;
mod chaos;
mod context;
mod demands;
mod events;
mod expect;
mod groups;
mod profiles;
mod ranges;
mod selection;
mod targets;
mod timeline;

pub use assemble::plan;
