//! The search itself, breadth first. Its results are taken in one order, however many threads make them.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::candidates::{Candidate, Candidates};
use super::story;
use super::trial::{Node, Player, Trial};
use crate::experiment::{Goal, RunError, Runner};
use crate::fleet::Duration;
use crate::results::{Explored, FailureGroup, label};
use crate::scenario::{Draft, Plan};

/// How many runs have their steps listed at once.
const PARENTS: usize = 32;
/// How many tasks each thread gets before their results are taken. An interruption loses those.
const TASKS: usize = 32;
/// How many candidates share the start of one run.
const FORKS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub depth: u32,
    pub runs: u64,
    pub max_lag: Duration,
    /// Tries even the runs that must end alike, to show that skipping them is sound.
    pub skip_nothing: bool,
}

impl Limits {
    pub const DEFAULT: Self = Self { depth: 2, runs: 100_000, max_lag: Duration::seconds(10), skip_nothing: false };
}

pub struct Explorer<'a> {
    pub plan: &'a Plan,
    pub limits: Limits,
    pub runner: Runner<'a>,
    /// With the limit on bindings, if the runner only plays the profile's own scheduler. Runs then share their start.
    pub forks: Option<usize>,
    /// Once this is set, the search ends with what it has.
    pub interrupted: &'a AtomicBool,
    /// Is told how many more runs are done.
    pub on_runs: &'a (dyn Fn(u64) + Sync),
}

/// A failure, the first run that showed it, and how many did.
struct Found {
    goal: Goal,
    node: Node,
    runs: u64,
}

#[derive(Default)]
struct Progress {
    explored: Explored,
    found: Vec<Found>,
    /// The runs of the present depth, if there is to be another.
    next: Vec<Node>,
}

impl Progress {
    fn has_gaps(&self) -> bool {
        self.explored.has_wide_pick || self.explored.too_short_runs > 0
    }

    fn add(&mut self, trial: Trial, goes_deeper: bool) {
        self.explored.runs += 1;
        self.explored.too_short_runs += u64::from(trial.is_too_short && trial.failures.is_empty());
        if let Some(unmet) = trial.unmet.filter(|_| trial.failures.is_empty()) {
            self.explored.unmet_runs += 1;
            self.explored.unmet.get_or_insert(unmet);
        }
        for goal in trial.failures {
            let id = goal.id();
            match self.found.iter_mut().find(|it| it.goal.id() == id) {
                Some(found) => found.runs += 1,
                None => self.found.push(Found { goal, node: trial.node.clone(), runs: 1 }),
            }
        }
        self.next.extend(goes_deeper.then_some(trial.node));
    }
}

impl Explorer<'_> {
    fn player(&self) -> Player<'_> {
        Player {
            plan: self.plan,
            runner: self.runner,
            max_lag: self.limits.max_lag,
            forks: self.forks.filter(|_| !self.limits.skip_nothing),
        }
    }

    /// The failures come simplest first. `advice` says how to run their stories.
    pub fn run(&self, draft: &Draft, advice: &str) -> Result<(Explored, Vec<FailureGroup>), RunError> {
        let (plan, mut progress) = (self.plan, Progress::default());
        let [first, again] = [(); 2].map(|()| self.player().replay(&[], &mut |_, _, _| {}));
        let first = first?;
        if first.digest != again?.digest {
            let why = "the scheduler is not deterministic: two runs differed".to_owned();
            return Err(RunError::Scheduler { run: label(&plan.name, plan.variant.as_ref()), seed: plan.seed, why });
        }
        progress.add(Trial::new(Node::default(), &first), true);
        progress.explored.warnings = first.warnings.iter().skip(plan.warnings.len()).cloned().collect();
        let unmet = first.failures.iter().filter(|it| !it.is_about_findings() && first.versus.is_none()).take(1);
        progress.explored.warnings.extend(unmet.map(|it| format!("the story fails with no deviation: {it}")));
        let mut is_whole = true;
        while is_whole && progress.explored.depth < self.limits.depth && !progress.next.is_empty() {
            progress.explored.depth += 1;
            is_whole = match self.deepen(&mut progress) {
                Ok(is_whole) => is_whole,
                Err(error @ RunError::TooLarge { .. }) => return Err(error),
                Err(error) => {
                    progress.explored.error = Some(error.reason());
                    false
                }
            };
            if is_whole && !progress.has_gaps() {
                progress.explored.exhausted_depth = progress.explored.depth;
            }
        }
        progress.explored.exhaustive = is_whole && !progress.has_gaps();
        let Progress { mut explored, found, .. } = progress;
        (explored.scenario, explored.variant) = (plan.name.clone(), plan.variant.clone());
        if explored.exhaustive {
            (explored.depth, explored.exhausted_depth) = (self.limits.depth, self.limits.depth);
        }
        // Each with its pins, unless it has no story.
        let mut groups: Vec<(FailureGroup, Option<String>)> = Vec::new();
        for Found { goal, node, runs } in &found {
            let write = || story::write(&self.player(), draft, goal, &node.pins, advice);
            let (group, pins) = match (!explored.is_interrupted).then(write) {
                Some(Ok((group, pins))) => (group, Some(pins).filter(|_| goal.finding().is_some())),
                Some(Err(error)) if explored.error.is_none() => return Err(error),
                _ => (FailureGroup { deviations: Some(node.pins.len()), ..goal.group(plan) }, None),
            };
            // Findings of one run are one bug, and share its story.
            let twin = groups.iter().rposition(|(_, other)| pins.is_some() && *other == pins);
            let story = twin.map_or(group.story, |twin| groups[twin].0.story.clone());
            let group = FailureGroup { runs: *runs, story, ..group };
            groups.insert(twin.map_or(groups.len(), |twin| twin + 1), (group, pins));
        }
        Ok((explored, groups.into_iter().map(|(group, _)| group).collect()))
    }

    fn candidates(&self, node: &Node) -> Result<Candidates, RunError> {
        let last_pin = node.pins.len().checked_sub(1).map(|last| self.plan.pins.len() + last);
        let mut candidates =
            Candidates::new(self.limits.max_lag, self.player().reaction(), !self.limits.skip_nothing, last_pin);
        self.player().replay(&node.pins, &mut |at, fact, hub| candidates.observe(at, fact, hub))?;
        Ok(candidates)
    }

    /// Adds each further deviation to each run of the last depth. Returns whether it got through all of them.
    fn deepen(&self, progress: &mut Progress) -> Result<bool, RunError> {
        let (parents, goes_deeper) = (std::mem::take(&mut progress.next), progress.explored.depth < self.limits.depth);
        (progress.explored.extended, progress.explored.extendable) = (0, parents.len() as u64);
        for (parents, earlier) in parents.chunks(PARENTS).zip((0..).step_by(PARENTS)) {
            let lists: Vec<Result<Candidates, RunError>> = parents.par_iter().map(|it| self.candidates(it)).collect();
            if self.is_interrupted(progress) {
                return Ok(false);
            }
            let lists: Vec<Candidates> = lists.into_iter().collect::<Result<_, RunError>>()?;
            progress.explored.has_wide_pick |= lists.iter().any(|it| it.has_wide_pick);
            if progress.explored.depth == 1 {
                progress.explored.singles = lists.iter().map(|it| it.all.len() as u64).sum();
            }
            let size = if self.forks.is_some() { FORKS } else { 1 };
            let tasks =
                lists.iter().enumerate().flat_map(|(parent, it)| it.all.chunks(size).map(move |it| (parent, it)));
            let mut tasks: &[(usize, &[Candidate])] = &tasks.collect::<Vec<_>>();
            while !tasks.is_empty() {
                let left =
                    usize::try_from(self.limits.runs.saturating_sub(progress.explored.runs)).unwrap_or(usize::MAX);
                let batch: &[(usize, &[Candidate])];
                (batch, tasks) =
                    tasks.split_at(tasks.len().min(left.div_ceil(size).clamp(1, TASKS * rayon::current_num_threads())));
                let play = |(parent, chosen): &(usize, &[Candidate])| {
                    if self.interrupted.load(Ordering::Relaxed) {
                        return Ok((*parent, Vec::new()));
                    }
                    let trials = self.player().extend(&parents[*parent], &lists[*parent], chosen)?;
                    (self.on_runs)(trials.len() as u64);
                    Ok((*parent, trials))
                };
                let played: Vec<Result<(usize, Vec<Trial>), RunError>> =
                    batch.par_iter().with_max_len(1).map(play).collect();
                if self.is_interrupted(progress) {
                    return Ok(false);
                }
                for (task, (_, chosen)) in played.into_iter().zip(batch) {
                    // How many runs are played beyond the budget depends on the threads, so their errors do not count.
                    if task.is_err() && progress.explored.runs >= self.limits.runs {
                        return Ok(false);
                    }
                    let (parent, trials) = task?;
                    progress.explored.extended = earlier + parent as u64;
                    for trial in trials {
                        if progress.explored.runs >= self.limits.runs {
                            return Ok(false);
                        }
                        progress.add(trial, goes_deeper);
                    }
                    if progress.explored.depth == 1 {
                        progress.explored.tried_singles += chosen.len() as u64;
                    }
                }
            }
            progress.explored.extended = earlier + parents.len() as u64;
        }
        Ok(true)
    }

    /// An interruption kills the programs, so errors mean nothing after it.
    fn is_interrupted(&self, progress: &mut Progress) -> bool {
        progress.explored.is_interrupted = self.interrupted.load(Ordering::Relaxed);
        progress.explored.is_interrupted
    }
}
