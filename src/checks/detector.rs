//! The trait that every detector implements.

use super::recent_views::RecentViews;
use super::replica_status::StatusTracker;
use crate::fleet::DemandId;
use crate::fleet::{Duration, Finding, Time};
use crate::trace::Fact;
use crate::world::{Deadlines, Truth};

/// What a detector may look at.
pub struct DetectorContext<'a> {
    pub truth: Truth<'a>,
    pub deadlines: &'a Deadlines,
    pub recent_views: &'a RecentViews,
    pub statuses: &'a StatusTracker,
}

impl DetectorContext<'_> {
    /// How old a controller's view may be. A decision that was right in such a view is not avoidable.
    pub fn max_view_age(&self) -> Duration {
        self.deadlines.view_tolerance + self.truth.injected_lag
    }
}

/// What is wrong with a demand, but not yet for long enough to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Undecided {
    Shortfall,
    Breach,
    Rollout,
}

pub trait Detector: dyn_clone::DynClone {
    /// Takes in the facts of one event. The context shows the state after it.
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>);

    /// All events at the present time have been played.
    fn end_instant(&mut self, _context: &DetectorContext<'_>) {}

    /// Its next deadline. It may be one that no longer matters.
    fn next_alarm(&self) -> Option<Time> {
        None
    }

    /// Nothing changes up to and including `until`.
    fn advance(&mut self, _until: Time, _context: &DetectorContext<'_>) {}

    /// The demands that would get a finding if they stayed as they are for longer.
    fn undecided(&self) -> Vec<(Undecided, DemandId)> {
        Vec::new()
    }

    fn finish(&mut self, end: Time, context: &DetectorContext<'_>) -> Vec<Finding>;
}

dyn_clone::clone_trait_object!(Detector);
