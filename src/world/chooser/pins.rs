//! Answers whether a step goes otherwise: it does if a pin says so.

use std::sync::Arc;

use super::choices::Draws;
use crate::fleet::{Change, ControllerName, Deviation, Origin, Records, Step, Time, Verb};
use crate::random::Source;
use crate::scenario::Pin;
use crate::trace::Fact;

#[derive(Clone)]
struct Armed {
    pin: Arc<Pin>,
    /// How many matching steps have gone by.
    seen: u32,
    /// Absent for one of chaos.
    position: Option<usize>,
}

/// A deviation that happens now, and the position of its pin.
pub type Fired = (Deviation, Option<usize>);

#[derive(Clone, Default)]
pub struct Pins {
    armed: Vec<Armed>,
    /// How many have been added, not counting those of chaos.
    count: usize,
    pub lists_steps: bool,
    /// Those of the present event.
    pub facts: Vec<Fact>,
    /// The controllers that restart once the present event is over.
    pub restarts: Vec<ControllerName>,
}

impl Pins {
    /// `seen` is how many of the steps that it counts are past.
    pub fn add(&mut self, pin: Pin, seen: u32) {
        // Written pins come before those of chaos, even if one is added to a run that is under way.
        let written = self.armed.partition_point(|it| it.position.is_some());
        self.armed.insert(written, Armed { pin: Arc::new(pin), seen, position: Some(self.count) });
        self.count += 1;
    }

    /// It counts from now on.
    pub fn add_generated(&mut self, pin: &Arc<Pin>) {
        // Two that are alike would wait for the same step.
        if !self.armed.iter().any(|it| it.seen == 0 && Arc::ptr_eq(&it.pin, pin)) {
            self.armed.push(Armed { pin: Arc::clone(pin), seen: 0, position: None });
        }
    }

    /// The written ones that no step has matched.
    pub fn unused(&self) -> impl Iterator<Item = (Verb, Time)> {
        self.armed.iter().filter(|it| it.position.is_some()).map(|it| (it.pin.deviation.verb(), it.pin.from))
    }

    pub fn is_idle(&self) -> bool {
        self.armed.is_empty() && !self.lists_steps
    }

    /// A restart is not returned, but added to `restarts`. Of other pins for the same step, the first wins.
    pub fn ask(&mut self, step: Step, change: Option<&Change>, hub: &Records, now: Time) -> Option<Fired> {
        if self.is_idle() {
            return None;
        }
        let made = step.target.filter(|id| hub.origin(*id) == Origin::OnDemand).map(|id| hub.target_name(id));
        let is_due = |it: &mut Armed| {
            it.seen += u32::from(it.pin.from <= now && it.pin.matches(&step, made));
            it.seen >= it.pin.nth
        };
        let (mut fired, mut last_pin): (Option<Fired>, Option<usize>) = (None, None);
        for Armed { pin, position, .. } in self.armed.extract_if(.., is_due) {
            match pin.deviation {
                Deviation::RestartAfter(_) => self.restarts.extend(step.controller),
                _ if fired.is_some() => continue,
                deviation => fired = Some((deviation, position)),
            }
            let change = change.cloned().map(Box::new);
            self.facts.push(Fact::Deviated { step, deviation: pin.deviation, pin: position, change });
            last_pin = position.or(last_pin);
        }
        self.facts.extend(self.lists_steps.then_some(Fact::Step { step, pin: last_pin }));
        fired
    }
}

/// The draws of one reconcile or event, each of which is a step.
pub struct Picks<'a> {
    pub draws: Draws<'a>,
    pub pins: &'a mut Pins,
    pub step: Step,
    pub hub: &'a Records,
    pub now: Time,
}

impl Source for Picks<'_> {
    fn below(&mut self, bound: u64) -> u64 {
        self.noise(bound, bound)
    }

    fn noise(&mut self, bound: u64, choices: u64) -> u64 {
        let (drawn, step) = (self.draws.below(bound), Step { choices, ..self.step });
        match (choices > 1).then(|| self.pins.ask(step, None, self.hub, self.now)).flatten() {
            Some((Deviation::PickAnother(shift), _)) => {
                ((u128::from(drawn) + u128::from(shift)) % u128::from(bound.max(1))) as u64
            }
            _ => drawn,
        }
    }
}
