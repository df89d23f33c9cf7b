//! The sentence that a whole report leads with.

use std::cmp::Reverse;

use super::{groups, headline, outages, phrases, preview};
use crate::results::{Results, RunResult};

fn badness(run: &RunResult) -> (bool, bool, u64) {
    (!run.passed, run.dips.iter().any(|it| it.running == 0), run.metrics.missing_replica_seconds)
}

/// Absent if the counts say all that there is to say.
pub fn of(results: &Results) -> Option<String> {
    if let Some((change, run)) = results.preview.as_ref().zip(results.runs.first()) {
        return Some(preview::answer(change, run, results.outages()));
    }
    let group = || results.groups().iter().find(|it| !it.accepted).map(groups::headline);
    let regression = || {
        results
            .comparison
            .iter()
            .flat_map(|it| it.regressions())
            .next()
            .map(|it| format!("Worse than the baseline: {}", phrases::difference(it)))
    };
    let worst_run = |has_to_fail: bool| {
        let run = results.runs.iter().min_by_key(|it| Reverse(badness(it))).filter(|it| !(has_to_fail && it.passed))?;
        Some(format!("{}: {}", run.label(), headline::of_run(run)))
    };
    let threshold = || results.sweep.iter().flat_map(|it| &it.thresholds).next().map(phrases::threshold);
    let point = || {
        let worst = results.points().iter().filter(|it| !it.passed()).min_by_key(|it| Reverse(it.failed))?;
        Some(format!("{}: {} of {} runs fail", worst.key.label(), worst.failed, worst.runs))
    };
    (results.survey.as_ref().map(outages::answer))
        .or_else(group)
        .or_else(|| worst_run(true))
        .or_else(regression)
        .or_else(threshold)
        .or_else(point)
        .or_else(|| worst_run(false).filter(|_| results.runs.len() == 1))
}
