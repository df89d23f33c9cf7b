//! The simulated world, in three layers: [`members`] are the truth, the [`hub`] stores records, and the profile's
//! controllers act on their own views of those. The [`driver`] plays the scenario against them.

mod calls;
mod chooser;
mod control_loop;
mod control_plane_faults;
mod copies;
mod copy;
mod driver;
mod env;
mod hub;
mod invariants;
mod manifests;
mod member;
mod members;
mod polls;
mod process;
mod reports;
mod simulation;
mod staleness;
mod state;
mod target_faults;
mod truth;
mod updates;
mod zones;

pub use chooser::{Chooser, RandomStreams};
pub use env::Focus;
pub use simulation::World;
pub use state::Schedulers;
pub use truth::{Deadlines, MemberCopy, Truth};
#[cfg(feature = "internals")]
pub use {
    chooser::{Address, ChoiceKind, Question},
    hub::Hub,
};
