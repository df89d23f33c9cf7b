//! The [`Scheduler`] trait, and what it is given.

use super::decision::{Decision, Edit};
use crate::fleet::{Change, Demand, DemandId, Notes, Records, TargetId, Time};
use crate::random::Source;

/// Something that has happened to the scheduler's view.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum WakeEvent<'a> {
    Change(&'a Change),
    /// A write failed, so the room that was reserved for it is free again.
    RoomReturned(TargetId),
}

/// Everything that one decision may depend on.
pub struct Cycle<'a> {
    pub view: &'a Records,
    pub demand: &'a Demand,
    pub now: Time,
    pub random: &'a mut dyn Source,
    pub notes: &'a mut Notes,
}

/// A scheduler may remember things between calls, but it is replaced by a new one whenever its controller restarts.
pub trait Scheduler: dyn_clone::DynClone {
    /// Whom does this wake? `view` already includes the change.
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, now: Time, woken: &mut Vec<DemandId>);

    /// What should this demand's bindings be? Never asked about a demand that is being deleted.
    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision;

    /// What, besides its bindings, has to go with this deleted demand?
    fn release(&mut self, _view: &Records, _demand: &Demand) -> Vec<Edit> {
        Vec::new()
    }
}

/// Makes the scheduler, at the start of a run and after each restart.
pub type SchedulerFactory<'a> = &'a dyn Fn() -> Box<dyn Scheduler>;

dyn_clone::clone_trait_object!(Scheduler);
