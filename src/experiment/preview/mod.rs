//! `preview`: what some manifests would do to a hub.

mod compare;
mod manifests;

pub use compare::{changed_outages, run};
pub use manifests::{Proposal, propose};
