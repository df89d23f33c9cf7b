//! Which outages a fleet does not survive.

use std::fmt;
use std::time::Duration;

use super::run::{json_text, plain_text};
use super::scenario::{bad_input, simulated};
use super::{Error, Scenario, Scheduler};
use crate::experiment::survey::{self, DEFAULT_SEEDS, Fault, Fleet, Loss, SurveyError, Surveyor, Trials};
use crate::experiment::{RunConfig, Runner, run_catching_panics};
use crate::results::{self, Results, Survey};

/// What happens to a failure domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutageAction {
    /// It is unreachable, and all that ran there stops.
    Crash,
    /// It is unreachable, and what runs there keeps running.
    Partition,
    /// It is cordoned, and all that runs there is evicted.
    Drain,
}

/// Outages that have yet to be played, as `simulate survive` makes them.
#[derive(Clone, Debug)]
pub struct Survive {
    scenario: Scenario,
    each: Vec<String>,
    together: usize,
    fault: Fault,
    seeds: u64,
}

/// The outages, ranked. It prints as the terminal report.
#[derive(Clone, Debug)]
pub struct Survival(Results);

/// The loss of some failure domains, over all seeds. It prints as its name, such as `region=eu`.
#[derive(Clone, Copy, Debug)]
pub struct Outage<'a>(pub(super) &'a results::Outage);

pub(super) fn failed(why: SurveyError) -> Error {
    match why {
        SurveyError::Input(why) => bad_input(why),
        SurveyError::Run(why) => Error(why.to_string()),
    }
}

impl Survive {
    /// Starts from the defaults of `simulate survive`.
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            scenario: scenario.clone(),
            each: Vec::new(),
            together: 1,
            fault: Fault::default(),
            seeds: DEFAULT_SEEDS,
        }
    }

    /// Adds a sort of domain: `cluster`, or a label. With none, the usual ones that the fleet has are lost.
    #[must_use]
    pub fn each(mut self, sort: &str) -> Self {
        self.each.push(sort.to_owned());
        self
    }

    /// Loses that many domains of one sort at once, and at least one.
    #[must_use]
    pub fn together(self, count: usize) -> Self {
        Self { together: count.max(1), ..self }
    }

    /// What happens to them, and for how long. `None` is for ever.
    #[must_use]
    pub fn action(self, action: OutageAction, lasts: Option<Duration>) -> Self {
        let action = match action {
            OutageAction::Crash => survey::OutageAction::Crash,
            OutageAction::Partition => survey::OutageAction::Partition,
            OutageAction::Drain => survey::OutageAction::Drain,
        };
        Self { fault: Fault { action, lasts: lasts.map(simulated) }, ..self }
    }

    /// How many runs of each outage, from 1 to 100,000.
    #[must_use]
    pub fn seeds(self, seeds: u64) -> Self {
        Self { seeds: seeds.clamp(1, 100_000), ..self }
    }

    /// Plays them under the scenario's own profile.
    pub fn run(&self) -> Result<Survival, Error> {
        let max_bindings = self.scenario.max_bindings;
        self.survey(&|config| run_catching_panics(RunConfig { max_bindings, ..config }), Some(max_bindings))
    }

    /// Plays them with your scheduler. `make` is called at the start of each run and at each restart, on many threads.
    pub fn run_with<S: Scheduler + 'static>(&self, make: impl Fn() -> S + Sync) -> Result<Survival, Error> {
        self.survey(&|config| self.scenario.run_as(config, &make), None)
    }

    fn survey(&self, runner: Runner<'_>, forks: Option<usize>) -> Result<Survival, Error> {
        let (plan, settings) = (self.scenario.plan()?, self.scenario.settings()?);
        let fleet = Fleet {
            scenario: &self.scenario.file,
            variant: plan.variant.as_deref(),
            settings: &settings,
            seed: self.scenario.seed,
        };
        let play = || -> Result<Survey, SurveyError> {
            let surveyor =
                Surveyor::new(Trials { fleet, fault: self.fault, seeds: self.seeds, runner, forks }, &self.each)?;
            surveyor.count(self.together)?;
            let losses: Vec<Loss> = surveyor.domains.losses(self.together, 0).collect();
            let mut outages = surveyor.outages(&losses, &|| {})?;
            surveyor.add_remedies(&losses, &mut outages, &|| {})?;
            Ok(Surveyor::survey(&[surveyor], outages, self.scenario.assumptions.clone()))
        };
        Ok(Survival(Results { survey: Some(play().map_err(failed)?.ranked()), ..Results::default() }))
    }
}

impl Survival {
    /// Whether every outage is survived.
    pub fn passed(&self) -> bool {
        self.0.passed()
    }

    /// Worst first.
    pub fn outages(&self) -> impl Iterator<Item = Outage<'_>> {
        self.0.outages().iter().map(Outage)
    }

    /// Everything else, as the JSON report.
    pub fn to_json(&self) -> String {
        json_text(&self.0)
    }
}

impl fmt::Display for Survival {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        plain_text(&self.0, out)
    }
}

impl<'a> Outage<'a> {
    /// Whether no run added a finding or broke a `min_running`.
    pub fn is_survived(self) -> bool {
        self.0.survived
    }

    /// The demands that never ran in full again.
    pub fn short(self) -> impl Iterator<Item = &'a str> {
        self.0.short.iter().map(|it| &*it.subject)
    }

    /// The longest time until everything ran again, if it did.
    pub fn recovery(self) -> Option<Duration> {
        self.0.recovery.map(|it| Duration::from_millis(it.as_millis().unsigned_abs()))
    }

    /// Values, each as `PATH=VALUE`, under which the same runs survive.
    pub fn remedy(self) -> Option<&'a [String]> {
        self.0.remedy.as_deref()
    }
}

impl fmt::Display for Outage<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.label())
    }
}
