//! `preview`: what some manifests would do to a hub.

mod compare;
mod ending;
mod manifests;
mod outages;

pub use compare::play;
pub use manifests::{Proposal, propose};
