//! Trying the orderings and faults that a scenario does not mention.

use std::fmt;
use std::sync::atomic::AtomicBool;

use super::run::{json_text, plain_text};
use super::scenario::{bad_input, simulated};
use super::{Error, Scenario, Scheduler};
use crate::experiment::explore::{Explorer, Limits};
use crate::experiment::{RunConfig, Runner};
use crate::results::{FailureGroup, Results};

/// A search that has yet to run, as `simulate explore` makes it.
#[derive(Clone, Debug)]
pub struct Explore {
    scenario: Scenario,
    limits: Limits,
}

/// What a search found. It prints as the terminal report.
#[derive(Clone, Debug)]
pub struct Exploration(Results);

/// A finding that the scenario does not allow, and the simplest run that shows it. It prints as a sentence.
#[derive(Clone, Copy, Debug)]
pub struct Failure<'a>(&'a FailureGroup);

impl Explore {
    /// Starts from the defaults of `simulate explore`.
    pub fn new(scenario: &Scenario) -> Self {
        Self { scenario: scenario.clone(), limits: Limits::DEFAULT }
    }

    /// The most deviations in one run.
    #[must_use]
    pub fn depth(self, depth: u32) -> Self {
        Self { limits: Limits { depth, ..self.limits }, ..self }
    }

    /// The most runs.
    #[must_use]
    pub fn runs(self, runs: u64) -> Self {
        Self { limits: Limits { runs, ..self.limits }, ..self }
    }

    /// The longest that a watch event is held back.
    #[must_use]
    pub fn max_lag(self, max_lag: std::time::Duration) -> Self {
        Self { limits: Limits { max_lag: simulated(max_lag), ..self.limits }, ..self }
    }

    /// Searches under the scenario's own profile.
    pub fn run(&self) -> Result<Exploration, Error> {
        let max_bindings = self.scenario.max_bindings;
        self.search(&|config| crate::experiment::run_catching_panics(RunConfig { max_bindings, ..config }), true)
    }

    /// Searches with your scheduler. `make` is called at the start of each run and at each restart, on many threads.
    pub fn run_with<S: Scheduler + 'static>(&self, make: impl Fn() -> S + Sync) -> Result<Exploration, Error> {
        self.search(&|config| self.scenario.run_as(config, &make), false)
    }

    fn search(&self, runner: Runner<'_>, is_built_in: bool) -> Result<Exploration, Error> {
        let plan = self.scenario.plan()?;
        let draft = self.scenario.file.draft(plan.variant.as_deref(), &self.scenario.settings()?).map_err(bad_input)?;
        let explorer = Explorer {
            plan: &plan,
            limits: self.limits,
            runner,
            forks: is_built_in.then_some(self.scenario.max_bindings),
            interrupted: &AtomicBool::new(false),
            on_runs: &|_| {},
        };
        let (explored, groups) = explorer.run(&draft, "").map_err(|why| Error(why.to_string()))?;
        if let Some(why) = explored.error {
            return Err(Error(why));
        }
        Ok(Exploration(Results { explored: Some(vec![explored]), groups: Some(groups), ..Results::default() }))
    }
}

impl Exploration {
    /// Whether no run that was tried had a failure.
    pub fn passed(&self) -> bool {
        self.0.passed()
    }

    /// Whether nothing up to the depth was left out.
    pub fn is_exhaustive(&self) -> bool {
        self.0.explored.iter().flatten().all(|it| it.exhaustive)
    }

    /// How many were tried.
    pub fn runs(&self) -> u64 {
        self.0.explored.iter().flatten().map(|it| it.runs).sum()
    }

    /// Simplest first.
    pub fn failures(&self) -> impl Iterator<Item = Failure<'_>> {
        self.0.groups().iter().map(Failure)
    }

    /// Everything else, as the JSON report.
    pub fn to_json(&self) -> String {
        json_text(&self.0)
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        plain_text(&self.0, out)
    }
}

impl<'a> Failure<'a> {
    /// As `[expect]` writes it, such as `failed_scale_up`.
    pub fn kind(self) -> &'static str {
        self.0.kind.map_or("", Into::into)
    }

    /// As `[expect]` writes it, such as `never_woken`.
    pub fn cause(self) -> &'static str {
        self.0.cause.map_or("", Into::into)
    }

    /// What has to go otherwise for it to show, in words.
    pub fn deviations(self) -> impl Iterator<Item = &'a str> {
        self.0.pinned.iter().map(String::as_str)
    }

    /// The text of a scenario that pins those deviations, and passes while it shows the finding.
    pub fn story(self) -> &'a str {
        self.0.story.as_deref().unwrap_or_default()
    }
}

impl fmt::Display for Failure<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.sentence)
    }
}
