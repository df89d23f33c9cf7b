//! What applying manifests to a hub would do.

use std::fmt;

use super::hub::dump;
use super::run::{json_text, plain_text};
use super::scenario::bad_input;
use super::survive::failed;
use super::{Error, Hub, Outage, Run};
use crate::experiment::survey::{DEFAULT_SEEDS, Fault, Fleet, SurveyError, Trials};
use crate::experiment::{DEFAULT_MAX_BINDINGS, preview, run_catching_panics};
use crate::profiles::registry;
use crate::results::Results;
use crate::scenario::Setting;

/// A change that has yet to be played, as `simulate preview` makes it.
#[derive(Clone, Debug)]
pub struct Preview {
    hub: Hub,
    apply: Vec<String>,
    delete: Vec<String>,
    settings: Vec<String>,
    each: Vec<String>,
}

/// What a change does. It prints as the terminal report.
#[derive(Clone, Debug)]
pub struct Previewed {
    run: Run,
    results: Results,
}

impl Preview {
    /// With no manifest yet.
    pub fn new(hub: &Hub) -> Self {
        let (apply, delete, settings, each) = Default::default();
        Self { hub: hub.clone(), apply, delete, settings, each }
    }

    /// Adds manifests, as YAML or JSON text, to apply.
    #[must_use]
    pub fn apply(mut self, manifests: &str) -> Self {
        self.apply.push(manifests.to_owned());
        self
    }

    /// Adds manifests whose objects are to be deleted.
    #[must_use]
    pub fn delete(mut self, manifests: &str) -> Self {
        self.delete.push(manifests.to_owned());
        self
    }

    /// Changes a value of the imported hub, as `--set PATH=VALUE` does.
    #[must_use]
    pub fn set(mut self, path: &str, value: impl fmt::Display) -> Self {
        self.settings.push(format!("{path}={value}"));
        self
    }

    /// Also compares the outages of a sort of domain: `cluster`, or a label.
    #[must_use]
    pub fn each(mut self, sort: &str) -> Self {
        self.each.push(sort.to_owned());
        self
    }

    /// Plays the hub with the change and without it, under its own system's profile.
    pub fn run(&self) -> Result<Previewed, Error> {
        let [apply, delete] =
            [&self.apply, &self.delete].map(|all| dump(all.iter().map(|it| ("a manifest", it.as_str())), true));
        let proposal =
            preview::propose(&self.hub.dump(true)?, &apply?, &delete?, None, registry()).map_err(bad_input)?;
        self.compare(&proposal).map_err(failed)
    }

    fn compare(&self, proposal: &preview::Proposal) -> Result<Previewed, SurveyError> {
        let settings: Vec<Setting> =
            self.settings.iter().map(|it| Setting::parse("set", it)).collect::<Result<_, _>>()?;
        let trials = Trials {
            fleet: Fleet { scenario: &proposal.after, variant: None, settings: &settings, seed: None },
            fault: Fault::default(),
            seeds: DEFAULT_SEEDS,
            runner: &run_catching_panics,
            forks: Some(DEFAULT_MAX_BINDINGS),
        };
        let results = preview::play(proposal, trials, &self.each, &|_| {})?;
        Ok(Previewed { run: Run::new(results.runs[0].clone()), results })
    }
}

impl Previewed {
    /// Whether the change adds no finding, leaves every workload a place, and no outage that was survived no longer is.
    pub fn passed(&self) -> bool {
        self.results.passed()
    }

    /// The run with the change, less the findings that the hub has without it.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Those that are survived only before, or only after, as they are after.
    pub fn outages(&self) -> impl Iterator<Item = Outage<'_>> {
        self.results.outages().iter().map(Outage)
    }

    /// Everything else, as the JSON report.
    pub fn to_json(&self) -> String {
        json_text(&self.results)
    }
}

impl fmt::Display for Previewed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        plain_text(&self.results, out)
    }
}
