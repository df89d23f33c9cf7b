//! A scheduler that is a whole controller, with its own event handlers, queue and timers.

use super::decision::Decision;
use super::interface::SchedulerFactory;
use crate::fleet::{Change, DemandId, DemandKind, Notes, Records, Time};

/// What it did when it was last allowed to run.
#[derive(Debug)]
pub struct Turn {
    pub at: Time,
    /// Those for which it ran a cycle or began a write, at that time.
    pub demands: Vec<DemandId>,
    /// When it has to run again, even if nothing changes.
    pub timer: Option<Time>,
}

/// The hub's answer to a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WriteResult {
    Stored,
    /// The demand no longer has the `version` that the write named.
    Conflict,
    /// The demand is gone, or is being deleted.
    NotFound,
    /// The hub failed, and stored nothing.
    ApiError,
}

/// It is replaced by a new one whenever the scheduler restarts.
pub trait HostedScheduler: dyn_clone::DynClone {
    fn handles(&self, kind: DemandKind) -> bool;

    /// A watch event has arrived. `view` already includes it.
    fn observe(&mut self, view: &Records, change: &Change);

    /// Lets it run, at the end of an instant. Nothing reaches it before `until`, so it may go on to then.
    fn run(&mut self, view: &Records, now: Time, until: Time) -> Option<Turn>;

    /// The oldest cycle of that demand that has not been taken yet. It is for the trace, and stores nothing.
    fn take_cycle(&mut self, view: &Records, demand: DemandId, now: Time, notes: &mut Notes) -> Option<Decision>;

    fn has_write(&self, demand: DemandId) -> bool;

    /// What the demand's oldest write makes of the hub's records, or why the hub refuses it.
    fn resolve_write(&mut self, hub: &Records, demand: DemandId, now: Time) -> Result<Decision, WriteResult>;

    fn finish_write(&mut self, demand: DemandId, result: WriteResult);
}

pub type HostedFactory<'a> = &'a dyn Fn() -> Box<dyn HostedScheduler>;

/// A scheduler that is not the profile's own.
#[derive(Clone, Copy)]
pub enum Outside<'a> {
    Core(SchedulerFactory<'a>),
    Hosted(HostedFactory<'a>),
}

dyn_clone::clone_trait_object!(HostedScheduler);
