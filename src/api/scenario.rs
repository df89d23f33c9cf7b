//! Loading and running a scenario.

use std::fmt;
use std::path::Path;
use std::rc::Rc;

use super::scheduler::Adapter;
use super::{Run, Scheduler};
use crate::experiment::{DEFAULT_MAX_BINDINGS, RunConfig, RunError};
use crate::fleet::Duration;
use crate::keys::Diagnostic;
use crate::profiles::registry;
use crate::protocol::external::{ExternalScheduler, FirstError};
use crate::results::{RunResult, label};
use crate::scenario::{self, Plan, Setting};
use crate::scheduler::Outside;

/// Bad input, or an assignment that cannot be stored. It prints as a message for people.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) String);

/// The same as its message, which is what a failing test should show.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

pub(super) fn bad_input(diagnostic: Diagnostic) -> Error {
    Error(diagnostic.to_string())
}

pub(super) fn simulated(time: std::time::Duration) -> Duration {
    Duration::millis(time.as_millis().try_into().unwrap_or(i64::MAX)).min(Duration::MAX)
}

/// A scenario, with the variant, seed and values under which to run it.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(super) file: scenario::Scenario,
    variant: Option<String>,
    settings: Vec<String>,
    pub(super) seed: Option<u64>,
    pub(super) max_bindings: usize,
    /// What its import left out or had to assume.
    pub(super) assumptions: Vec<String>,
}

impl Scenario {
    /// Reads a scenario file and its includes.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        scenario::Scenario::load(path.as_ref(), registry()).map(Self::new).map_err(bad_input)
    }

    /// Reads a scenario's text. Its includes are relative to the working directory.
    pub fn parse(toml: &str) -> Result<Self, Error> {
        scenario::Scenario::parse(toml, Path::new("scenario"), registry()).map(Self::new).map_err(bad_input)
    }

    pub(super) fn new(file: scenario::Scenario) -> Self {
        Self {
            file,
            variant: None,
            settings: Vec::new(),
            seed: None,
            max_bindings: DEFAULT_MAX_BINDINGS,
            assumptions: Vec::new(),
        }
    }

    /// Chooses a variant. A scenario that has several needs one chosen.
    #[must_use]
    pub fn variant(self, name: &str) -> Self {
        Self { variant: Some(name.to_owned()), ..self }
    }

    /// Changes a value, as `--set PATH=VALUE` does. A bad one is an error when the scenario is used.
    #[must_use]
    pub fn set(mut self, path: &str, value: impl fmt::Display) -> Self {
        self.settings.push(format!("{path}={value}"));
        self
    }

    /// Replaces the scenario's own seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Changes how many bindings a run may have at once, as `--max-bindings` does.
    #[must_use]
    pub fn max_bindings(self, max_bindings: usize) -> Self {
        Self { max_bindings, ..self }
    }

    fn play(&self, config: RunConfig<'_>) -> Result<RunResult, Error> {
        let result = RunConfig { max_bindings: self.max_bindings, ..config }.run();
        result.map_err(|why| Error(format!("{why}; `Scenario::max_bindings` raises the limit")))
    }

    pub(super) fn settings(&self) -> Result<Vec<Setting>, Error> {
        self.settings.iter().map(|text| Setting::parse("set", text).map_err(bad_input)).collect()
    }

    pub(super) fn plan(&self) -> Result<Plan, Error> {
        let variants = self.file.variants();
        let variant = match (self.variant.as_deref(), &variants[..]) {
            (None, [only]) => *only,
            (chosen, _) if variants.contains(&chosen) => chosen,
            (chosen, _) => {
                let error = Diagnostic::new(
                    chosen.map_or("choose a variant".to_owned(), |name| format!("no variant is named `{name}`")),
                );
                return Err(bad_input(error.suggest(chosen.unwrap_or_default(), variants.iter().copied().flatten())));
            }
        };
        let plan = self.file.plan(variant, &self.settings()?).map_err(bad_input)?;
        Ok(Plan { seed: self.seed.unwrap_or(plan.seed), ..plan })
    }

    /// Runs it under its own profile.
    pub fn run(&self) -> Result<Run, Error> {
        self.play(RunConfig::new(&self.plan()?)).map(Run::new)
    }

    /// Runs it with your scheduler. `make` is called at the start, and again whenever the scheduler restarts.
    pub fn run_with<S: Scheduler + 'static>(&self, make: impl Fn() -> S) -> Result<Run, Error> {
        self.play_with(RunConfig::new(&self.plan()?), &make).map(Run::new)
    }

    /// For a search, which makes its own runs.
    pub(super) fn run_as<S: Scheduler + 'static>(
        &self,
        config: RunConfig<'_>,
        make: &impl Fn() -> S,
    ) -> Result<RunResult, RunError> {
        let (run, seed) = (label(&config.plan.name, config.plan.variant.as_ref()), config.seed);
        self.play_with(config, make).map_err(|Error(why)| RunError::Scheduler { run, seed, why })
    }

    fn play_with<S: Scheduler + 'static>(
        &self,
        config: RunConfig<'_>,
        make: &impl Fn() -> S,
    ) -> Result<RunResult, Error> {
        let (plan, error) = (config.plan, FirstError::default());
        let host = || {
            Box::new(ExternalScheduler::new(
                Adapter(make()),
                plan.profile.scheduler(),
                plan.control_plane.conventions,
                Rc::clone(&error),
            )) as Box<dyn crate::scheduler::Scheduler>
        };
        let result = self.play(config.with_scheduler(Outside::Core(&host)));
        error.take().map_or(result, |why| Err(Error(format!("the scheduler failed: {why}"))))
    }
}
