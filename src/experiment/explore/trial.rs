//! Plays a run with one more deviation, and the further runs that it shows to differ from it.

use super::candidates::{Candidate, Candidates};
use crate::experiment::playing::Playing;
use crate::experiment::runner::catch_panics;
use crate::experiment::{Goal, RunConfig, RunError, Runner};
use crate::fleet::{Actor, Duration, Finding, Hold, Records, Time};
use crate::results::{FindingStatus, RunResult};
use crate::scenario::{Pin, Plan, pin_to_toml};
use crate::trace::Fact;
use crate::world::Focus;

/// A set of deviations, in the order in which they happen.
#[derive(Clone, Default)]
pub struct Node {
    pub pins: Vec<Pin>,
    /// Which of them have been seen to merge two events. Each other one that may is so far a plain delay too.
    merging: Vec<usize>,
}

pub struct Trial {
    pub node: Node,
    pub failures: Vec<Goal>,
    /// The first expectation that it broke, other than a count of findings.
    pub unmet: Option<String>,
    pub is_too_short: bool,
}

/// One for each kind and cause of surprise, avoidable or not. With `--versus`, also whatever else makes the run worse.
pub fn failures(result: &RunResult) -> Vec<Goal> {
    let mut goals: Vec<Goal> = Vec::new();
    for reported in result.worst_findings().into_iter().filter(|it| it.status == FindingStatus::Surprise) {
        let class = |it: &Finding| (it.kind, it.cause, it.avoidable);
        if goals.iter().filter_map(Goal::finding).all(|known| class(known) != class(&reported.finding)) {
            goals.push(Goal::Finding(Box::new(reported.finding.clone())));
        }
    }
    goals.extend(Goal::others(result).filter(|_| result.versus.is_some()));
    goals
}

impl Trial {
    pub fn new(node: Node, result: &RunResult) -> Self {
        let unmet = result.failures.iter().find(|it| !it.is_about_findings()).map(ToString::to_string);
        Self { node, failures: failures(result), unmet, is_too_short: result.is_too_short }
    }
}

/// What followed from a run's deviations.
#[derive(Default)]
struct Sequel {
    /// Positions among all of the run's pins, of which the plan's own come first.
    last_pin: usize,
    merged: Vec<usize>,
    /// From when until when the last pin held its event back.
    held: Option<(Time, Time)>,
    /// How long after it began each write came, and whether the scenario made it.
    writes: Vec<(Duration, bool)>,
}

impl Sequel {
    fn observe(&mut self, at: Time, fact: &Fact) {
        match (fact, self.held) {
            (Fact::Deviated { deviation, pin, .. }, _) if *pin == Some(self.last_pin) => {
                self.held = deviation.hold().map(|hold| (at, at + hold.delay));
            }
            (Fact::Merged { pin, .. }, _) => self.merged.extend(*pin),
            (Fact::Write { by, .. }, Some((from, until))) if at < until => {
                self.writes.push((at - from, *by == Actor::Driver));
            }
            _ => {}
        }
    }

    /// One for each pause between the writes that the event missed. Up to `reaction` is no pause, unless the scenario
    /// makes the next.
    fn shorter_delays(&self, reaction: Duration) -> Vec<Duration> {
        let pause = |pair: &[(Duration, bool)]| {
            let [(before, _), (after, is_scripted)] = *pair else { return None };
            (after > before + reaction || (is_scripted && after > before)).then_some(before + Duration::millis(1))
        };
        self.writes.windows(2).filter_map(pause).collect()
    }
}

pub struct Player<'a> {
    pub plan: &'a Plan,
    pub runner: Runner<'a>,
    pub max_lag: Duration,
    /// With the limit on bindings, if runs may share their start. The runner is then left out.
    pub forks: Option<usize>,
}

impl Player<'_> {
    /// How long one write takes to lead to the next, at most.
    pub fn reaction(&self) -> Duration {
        let timing = &self.plan.timing;
        timing.watch.max + timing.reconcile.max + timing.apply.max
    }

    pub fn to_toml(&self, pins: &[Pin]) -> String {
        pins.iter().map(|pin| format!("\n{}", pin_to_toml(pin, self.plan))).collect()
    }

    pub fn replay(&self, pins: &[Pin], observer: &mut dyn FnMut(Time, &Fact, &Records)) -> Result<RunResult, RunError> {
        let config = RunConfig { pins, summary_only: true, ..RunConfig::new(self.plan) };
        (self.runner)(RunConfig { observer: Some(observer), focus: Focus::Steps, ..config })
    }

    /// The candidates are in the order of their steps.
    pub fn extend(&self, parent: &Node, steps: &Candidates, chosen: &[Candidate]) -> Result<Vec<Trial>, RunError> {
        let start = |max_bindings: usize| {
            let config =
                RunConfig { pins: &parent.pins, summary_only: true, max_bindings, ..RunConfig::new(self.plan) };
            catch_panics(self.plan, || config.start(&mut None))
        };
        let (mut shared, mut trials) = (self.forks.map(start).transpose()?, Vec::<Trial>::new());
        for candidate in chosen {
            if let Some(shared) = &mut shared {
                catch_panics(self.plan, || shared.play(Some(steps.time(*candidate)), &mut None))?;
            }
            let (pin, seen) = steps.pin(*candidate);
            let mut node = parent.clone();
            node.pins.push(pin);
            self.try_node(node, shared.as_ref().map(|run| (run, seen)), true, &mut trials)?;
        }
        Ok(trials)
    }

    /// `start` is the run without the last pin, just before that one's step, and how many of the pin's steps are past.
    fn try_node(
        &self,
        mut node: Node,
        start: Option<(&Playing<'_>, u32)>,
        tries_shorter: bool,
        trials: &mut Vec<Trial>,
    ) -> Result<(), RunError> {
        let (own_pins, last) = (self.plan.pins.len(), node.pins.len() - 1);
        let mut sequel = Sequel { last_pin: own_pins + last, ..Sequel::default() };
        let mut observer = |at: Time, fact: &Fact, _: &Records| sequel.observe(at, fact);
        let result = match start {
            None => self.replay(&node.pins, &mut observer),
            Some((start, seen)) => catch_panics(self.plan, || {
                let mut run = start.clone();
                run.pin(node.pins[last].clone(), seen);
                run.finish(&mut Some(&mut observer))
            }),
        };
        let advice = || {
            let events = self.to_toml(&node.pins);
            format!("\nTo repeat that, add this to the story, or its keys to `event = [...]`:\n{}", events.trim_end())
        };
        let result = result.map_err(|error| error.with_advice(&advice()))?;
        let with = |node: &Node, position: usize, change: &dyn Fn(Hold) -> Hold| {
            let (mut node, pin) = (node.clone(), node.pins.get(position)?);
            node.pins[position] = pin.holding(change(pin.deviation.hold()?));
            Some(node)
        };
        for delay in sequel.shorter_delays(self.reaction()).into_iter().filter(|_| tries_shorter) {
            let shorter = with(&node, last, &|hold| Hold { delay, ..hold });
            shorter.into_iter().try_for_each(|node| self.try_node(node, start, false, trials))?;
        }
        for position in sequel.merged.iter().filter_map(|it| it.checked_sub(own_pins)) {
            if !node.merging.contains(&position) {
                node.merging.push(position);
                let plain = with(&node, position, &|hold| Hold { merges: false, ..hold });
                let start = start.filter(|_| position == last);
                plain.into_iter().try_for_each(|node| self.try_node(node, start, false, trials))?;
            }
        }
        let never_arrives = sequel.held.is_some_and(|(_, until)| until > result.ended_at);
        trials.push(Trial { is_too_short: result.is_too_short || never_arrives, ..Trial::new(node, &result) });
        Ok(())
    }
}
