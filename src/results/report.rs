//! Everything that one command found.

use serde::Serialize;

use super::comparison::Comparison;
use super::groups::{Explored, FailureGroup};
use super::preview::Preview;
use super::run::RunResult;
use super::survey::{Outage, Survey};
use super::sweep::{BrokenRun, Point, Sweep};
use super::versus::VersusCounts;

/// A file, or one of its variants, that could not be run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct InputError {
    pub file: String,
    pub message: String,
}

/// Has runs, a sweep, searches or outages. A preview has one run, and the outages that it changes.
#[derive(Clone, Debug, Default)]
pub struct Results {
    pub runs: Vec<RunResult>,
    pub sweep: Option<Sweep>,
    pub explored: Option<Vec<Explored>>,
    pub survey: Option<Survey>,
    pub preview: Option<Preview>,
    /// Absent unless failures were grouped.
    pub groups: Option<Vec<FailureGroup>>,
    pub errors: Vec<InputError>,
    pub broken: Vec<BrokenRun>,
    pub comparison: Option<Comparison>,
}

impl Results {
    pub fn points(&self) -> &[Point] {
        self.sweep.as_ref().map_or(&[], |sweep| &sweep.points)
    }

    pub fn is_partial(&self) -> bool {
        self.sweep.as_ref().is_some_and(|sweep| sweep.partial)
            || self.explored.iter().flatten().any(|it| it.is_interrupted)
    }

    /// Whether a search found nothing, but left some runs out.
    pub fn is_inconclusive(&self) -> bool {
        self.passed() && self.explored.iter().flatten().any(|it| !it.exhaustive)
    }

    pub fn outages(&self) -> &[Outage] {
        self.survey.as_ref().map_or(&[], |survey| &survey.outages)
    }

    pub fn groups(&self) -> &[FailureGroup] {
        self.groups.as_deref().unwrap_or_default()
    }

    /// How many runs there were, and how many of them failed.
    pub fn counts(&self) -> (u64, u64) {
        let runs = self.runs.iter().map(|run| (1, u64::from(!run.passed)));
        let points = self.points().iter().map(|point| (point.runs, point.failed));
        runs.chain(points).fold((0, 0), |sums, counts| (sums.0 + counts.0, sums.1 + counts.1))
    }

    /// Over all runs, if they were compared.
    pub fn versus(&self) -> Option<VersusCounts> {
        let runs = self.runs.iter().filter_map(|run| Some(run.versus.as_ref()?.counts));
        runs.chain(self.points().iter().filter_map(|point| point.versus)).reduce(|mut sum, counts| {
            sum.add(counts);
            sum
        })
    }

    pub fn regressions(&self) -> usize {
        self.comparison.as_ref().map_or(0, |comparison| comparison.regressions().count())
    }

    pub fn passed(&self) -> bool {
        self.runs.iter().all(|run| run.passed)
            && self.points().iter().all(Point::passed)
            && self.groups().iter().all(|it| it.accepted)
            && !self.explored.iter().flatten().any(Explored::is_in_doubt)
            && self.survey.iter().all(Survey::passed)
            && self.regressions() == 0
            && self.is_whole()
    }

    /// Whether every run that was asked for has a result.
    pub fn is_whole(&self) -> bool {
        self.errors.is_empty() && self.broken.is_empty() && !self.is_partial()
    }
}
