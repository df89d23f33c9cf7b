//! The trait that every controller is written against.

use std::collections::BTreeSet;

use super::call::Call;
use super::job::{Job, Requeue};
use super::write::Write;
use crate::fleet::{Change, Records, Reserved, Subject, TargetId, Time};
use crate::random::Source;
use crate::trace::{Fact, Failure};

/// What an event handler may use.
pub struct EventContext<'a> {
    pub view: &'a Records,
    pub now: Time,
    /// Absent unless somebody observes the run.
    pub facts: Option<&'a mut Vec<Fact>>,
    /// The keys to queue once the handler returns.
    pub queued: &'a mut Vec<(Subject, Requeue)>,
}

impl EventContext<'_> {
    pub fn enqueue(&mut self, key: Subject, when: Requeue) {
        self.queued.push((key, when));
    }

    pub fn enqueue_all(&mut self, keys: impl Iterator<Item = Subject>) {
        self.queued.extend(keys.map(|key| (key, Requeue::Now)));
    }
}

/// What one reconcile may use.
pub struct ReconcileContext<'a> {
    pub view: &'a Records,
    pub now: Time,
    pub random: &'a mut dyn Source,
    /// The machines that the cloud lists.
    pub machines: &'a BTreeSet<TargetId>,
    pub facts: &'a mut Vec<Fact>,
    /// Whether somebody wants the reasons behind what it does.
    pub with_notes: bool,
}

/// A moment at which an assumption about a key may have to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// The hub has answered a write for it.
    Answered(Option<Failure>),
    /// The cache has caught up with a change to one of its bindings.
    BindingSeen,
    /// It is about to be reconciled.
    Reconcile,
}

/// A controller's logic and memory. A restart replaces it with a new one.
pub trait Controller: dyn_clone::DynClone {
    /// Its event filter, which is asked at the time of the write.
    fn watches(&self, _view: &Records, _change: &Change) -> bool {
        true
    }

    /// A new priority for the change's subject, if it has one. Higher goes first.
    fn priority(&self, _change: &Change) -> Option<i32> {
        None
    }

    /// Handles a watch event. At a start, every record comes as if it had just been created.
    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        context.enqueue(change.subject(), Requeue::Now);
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job;

    /// Comes before the records are listed.
    fn on_start(&mut self, _machines: &BTreeSet<TargetId>, _context: &mut EventContext<'_>) {}

    /// Only if the scenario asks for a periodic resync.
    fn on_resync(&mut self, _context: &mut EventContext<'_>) {}

    fn on_call_result(&mut self, _call: &Call, _result: Result<(), Failure>, _context: &mut EventContext<'_>) {}

    /// For a controller with an event loop of its own. An instant is over, and nothing else happens before `until`.
    /// Returns the time of its next timer.
    fn run_own_loop(&mut self, _until: Time, _context: &mut EventContext<'_>) -> Option<Time> {
        None
    }

    /// The write has reached the hub. A patch is worked out only now, against the hub's records.
    fn resolve_patch(&mut self, _key: Subject, write: Write, _hub: &Records, _now: Time) -> Result<Write, Failure> {
        Ok(write)
    }

    fn on_write_result(&mut self, _key: Subject, _failure: Option<Failure>, _queued: &mut Vec<(Subject, Requeue)>) {}

    /// Lets it put the outcome of the reconcile that just returned into its cache, for its other workers to see.
    fn assume(&mut self, _key: Subject, _cache: &mut Records) {}

    /// The room that it has assumed and not yet taken back. Only the invariants ask.
    fn assumed(&self) -> Vec<Reserved> {
        Vec::new()
    }

    /// Lets it take an assumption about the key back out of the cache.
    fn unassume(
        &mut self,
        _key: Subject,
        _occasion: Occasion,
        _cache: &mut Records,
        _now: Time,
        _queued: &mut Vec<(Subject, Requeue)>,
    ) {
    }
}

dyn_clone::clone_trait_object!(Controller);
