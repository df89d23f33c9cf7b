//! What one run is to be: a plan, a seed, a scheduler and who observes it.

use std::ops::ControlFlow;

use super::binding_limit::DEFAULT_MAX_BINDINGS;
use super::monitor::Observer;
use crate::fleet::Time;
use crate::scenario::{Pin, Plan};
use crate::scheduler::{HostedFactory, Outside, SchedulerFactory};
use crate::world::{Chooser, Focus};

pub struct RunConfig<'a> {
    pub plan: &'a Plan,
    pub seed: u64,
    /// Deviations beside the plan's own.
    pub pins: &'a [Pin],
    /// Replaces the seed's own answers.
    pub chooser: Option<Box<dyn Chooser>>,
    /// Replaces the profile's own scheduler.
    pub scheduler: Option<SchedulerFactory<'a>>,
    /// Replaces the scheduler's whole controller, for the kinds that it handles.
    pub hosted: Option<HostedFactory<'a>>,
    pub observer: Option<Observer<'a>>,
    /// For an observer: whose decisions come with their reasons.
    pub focus: Focus,
    /// Leaves out the end state, dips and moves.
    pub summary_only: bool,
    /// Keeps the end state even in a summary.
    pub keep_end: bool,
    /// Counts moves from what is `placed`, and not from just before the first event.
    pub moves_from_start: bool,
    /// Plays even the heartbeats that change nothing, to show that skipping them is sound.
    pub skip_nothing: bool,
    pub max_bindings: usize,
    /// Is told now and then how far the run has come. If it breaks, the run stops there and its result means nothing.
    pub on_progress: Option<&'a dyn Fn(Time) -> ControlFlow<()>>,
}

impl<'a> RunConfig<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            seed: plan.seed,
            pins: &[],
            chooser: None,
            scheduler: None,
            hosted: None,
            observer: None,
            focus: Focus::All,
            summary_only: false,
            keep_end: false,
            moves_from_start: false,
            skip_nothing: false,
            max_bindings: DEFAULT_MAX_BINDINGS,
            on_progress: None,
        }
    }

    pub fn with_scheduler<'b>(self, scheduler: Outside<'b>) -> RunConfig<'b>
    where
        'a: 'b,
    {
        let observer = self.observer.map(|observer| observer as Observer<'b>);
        match scheduler {
            Outside::Core(core) => RunConfig { scheduler: Some(core), observer, ..self },
            Outside::Hosted(hosted) => RunConfig { hosted: Some(hosted), observer, ..self },
        }
    }
}
