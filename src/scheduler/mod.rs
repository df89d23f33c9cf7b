//! The scheduler core. It has no clock and does no I/O: a view goes in and a decision comes out.

mod by_kind;
mod decision;
pub mod default;
pub mod guest;
pub mod karmada;
pub mod kcp;
pub mod kubeadmiral;
pub mod kubefleet;
pub mod openmcp;
pub mod parts;
mod profile;
pub mod rules;
mod safeguards;
mod timing;

pub use decision::{Again, Decision, Edit, Place};
pub use profile::{Profile, ProfileName};
pub use rules::Rules;
pub use safeguards::{BindingSafeguards, Safeguards, Terminating};
pub use timing::Timing;

use crate::fleet::{Change, Demand, DemandId, Notes, Records, TargetId, Time};
use crate::random::Random;

/// Something that has happened to the scheduler's view.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum WakeEvent<'a> {
    Change(&'a Change),
    /// A decision could not be stored, so the room that was held for it is free again.
    RoomReturned(TargetId),
}

/// Everything that one decision may depend on.
pub struct Cycle<'a> {
    pub view: &'a Records,
    pub demand: &'a Demand,
    pub now: Time,
    pub random: &'a mut Random,
    pub notes: &'a mut Notes,
}

/// A scheduler may remember things between calls, but it is replaced by a new one whenever its controller restarts.
pub trait Scheduler {
    /// Whom does this wake? `view` already includes the change.
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, now: Time, woken: &mut Vec<DemandId>);

    /// What should this demand's bindings be? Never asked about a demand that is being deleted.
    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision;

    /// What, besides its bindings, has to go with this deleted demand?
    fn release(&mut self, _view: &Records, _demand: &Demand) -> Vec<Edit> {
        Vec::new()
    }
}
