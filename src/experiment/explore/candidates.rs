//! The deviations that could be added to a run, from its steps.

use rustc_hash::FxHashMap;

use crate::fleet::{Actor, ControllerName, Deviation, Duration, Hold, Name, Origin, Records, Step, StepKind, Time};
use crate::scenario::Pin;
use crate::trace::Fact;

/// Of one random pick.
const MAX_CHOICES: u64 = 256;

struct Taken {
    at: Time,
    step: Step,
    /// The name of its target, if that was made on demand.
    made: Option<Name>,
}

/// A deviation at one step of the run.
#[derive(Clone, Copy)]
pub struct Candidate {
    step: usize,
    deviation: Deviation,
}

/// Observes a run's steps.
pub struct Candidates {
    max_lag: Duration,
    /// Restarts that are no further apart than this count as one, if nothing changes between them.
    reaction: Duration,
    skips: bool,
    /// The position of the run's last pin, until it has fired. Going by order tries each set of deviations once.
    awaited_pin: Option<usize>,
    steps: Vec<Taken>,
    pub all: Vec<Candidate>,
    pub has_wide_pick: bool,
    /// How many changes there have been to the hub and the members.
    changes: u64,
    /// That count and the time at each controller's last restart among `all`.
    last_restarts: FxHashMap<ControllerName, (u64, Time)>,
    /// Whether the present event has stored a controller's write.
    has_stored: bool,
}

impl Candidates {
    pub fn new(max_lag: Duration, reaction: Duration, skips: bool, last_pin: Option<usize>) -> Self {
        let (steps, all, last_restarts) = Default::default();
        let (has_wide_pick, changes, has_stored) = Default::default();
        Self {
            max_lag,
            reaction,
            skips,
            awaited_pin: last_pin,
            steps,
            all,
            has_wide_pick,
            changes,
            last_restarts,
            has_stored,
        }
    }

    pub fn observe(&mut self, at: Time, fact: &Fact, hub: &Records) {
        match fact {
            Fact::Write { by, .. } => {
                self.changes += 1;
                self.has_stored |= matches!(by, Actor::Controller(_));
            }
            Fact::Replicas { .. } | Fact::Member { .. } | Fact::Action { .. } => self.changes += 1,
            Fact::Step { step, pin } => {
                let made = step.target.filter(|id| hub.origin(*id) == Origin::OnDemand);
                self.steps.push(Taken { at, step: *step, made: made.map(|id| hub.target_name(id).clone()) });
                let has_stored = step.kind == StepKind::Write && std::mem::take(&mut self.has_stored);
                match self.awaited_pin {
                    None => self.add(at, step, has_stored),
                    awaited => self.awaited_pin = awaited.filter(|_| awaited != *pin),
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, at: Time, step: &Step, has_stored: bool) {
        let position = self.steps.len() - 1;
        let mut add = |deviation: Deviation| self.all.push(Candidate { step: position, deviation });
        match step.kind {
            // This is also the plain delay, unless the record changes again. A trial then adds that.
            StepKind::Event if self.max_lag > Duration::ZERO => {
                add(Deviation::Hold(Hold { delay: self.max_lag, is_own: step.is_own, merges: true }))
            }
            StepKind::Write => {
                add(Deviation::FailWrite);
                // To lose the reply to a write that changes nothing is to fail it.
                if has_stored || !self.skips {
                    add(Deviation::LoseReply);
                }
            }
            StepKind::Pick => {
                self.has_wide_pick |= step.choices > MAX_CHOICES;
                (1..step.choices.min(MAX_CHOICES)).map(Deviation::PickAnother).for_each(&mut add);
            }
            _ => {}
        }
        // A restart forgets all that the controller had, so two with no change between them lead to the same state.
        // The time is part of that state: a timer that is lost late starts again late.
        let is_alike = |(changes, then): &(u64, Time)| *changes == self.changes && at <= *then + self.reaction;
        if let Some(controller) = step.controller.filter(|_| step.kind != StepKind::Pick)
            && !(self.skips && self.last_restarts.get(&controller).is_some_and(is_alike))
        {
            self.last_restarts.insert(controller, (self.changes, at));
            add(Deviation::RestartAfter(step.kind));
        }
    }

    pub fn time(&self, candidate: Candidate) -> Time {
        self.steps[candidate.step].at
    }

    /// Its pin, and how many of the steps that the pin counts come before the candidate's millisecond.
    ///
    /// It counts from a whole second, so that it finds its step even under a scheduler that is a little faster.
    pub fn pin(&self, Candidate { step, deviation }: Candidate) -> (Pin, u32) {
        let Taken { at, step: own, made } = &self.steps[step];
        let mut pin = Pin::new(deviation, own, made.as_ref(), Time::ZERO + Duration::seconds(at.as_millis() / 1000));
        let earlier = self.steps[..step].iter().rev().take_while(|it| it.at >= pin.from);
        let counted: Vec<Time> = earlier.filter(|it| pin.matches(&it.step, it.made.as_ref())).map(|it| it.at).collect();
        pin.nth += counted.len() as u32;
        (pin, counted.iter().filter(|it| *it < at).count() as u32)
    }
}
