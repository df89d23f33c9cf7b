//! Plays a sweep's runs in parallel, and hands on a row for each.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::grid::Grid;
use crate::experiment::groups::Grouping;
use crate::experiment::{Goal, RunConfig, RunError, Runner};
use crate::fleet::{Cause, FindingKind};
use crate::results::{FindingCount, Row, RunResult};

/// Rows are handed on in order, so this many is the most that wait in memory.
const BATCH: u64 = 4096;
/// A prime, so that the reruns reach every point of almost any grid.
const RERUN_EVERY: u64 = 101;

pub struct Sweeper<'a> {
    pub grid: &'a Grid,
    pub runner: Runner<'a>,
    pub strict: bool,
    /// How to run a shrunk story.
    pub advice: &'a str,
    /// Once this is set, unfinished runs are dropped.
    pub interrupted: &'a AtomicBool,
    pub on_run: &'a (dyn Fn() + Sync),
}

fn finding_counts(result: &RunResult) -> Vec<FindingCount> {
    let mut counts: BTreeMap<(FindingKind, Cause, bool), u64> = BTreeMap::new();
    for finding in result.new_findings() {
        *counts.entry((finding.kind, finding.cause, finding.avoidable)).or_default() += 1;
    }
    counts.into_iter().map(|((kind, cause, avoidable), count)| FindingCount { kind, cause, avoidable, count }).collect()
}

/// Says which scheduler gave two results for one run, if any did.
fn unrepeated(first: &RunResult, again: &RunResult) -> Option<String> {
    let others = first.versus.as_ref().zip(again.versus.as_ref());
    let others = others.map(|(first, again)| ("the scheduler of --versus", &first.digest, &again.digest));
    let mut sides = [("the scheduler", &first.digest, &again.digest)].into_iter().chain(others);
    let (who, first, again) = sides.find(|(_, first, again)| first != again)?;
    Some(format!("{who} is not deterministic: two runs gave the digests {first:.12} and {again:.12}"))
}

impl Sweeper<'_> {
    /// Hands each finished run to `sink`, in the order of their numbers. Once a scheduler program has failed no other run
    /// starts, and the earliest such failure is returned.
    pub fn run<E: From<RunError>>(
        &self,
        runs: Range<u64>,
        mut sink: impl FnMut(Row) -> Result<(), E>,
    ) -> Result<Option<RunError>, E> {
        let (has_failed, mut known_groups) = (AtomicBool::new(false), BTreeSet::<String>::new());
        for start in runs.clone().step_by(BATCH as usize).take_while(|_| !self.is_interrupted()) {
            let batch = (0..BATCH.min(runs.end - start) as u32).into_par_iter().with_max_len(8);
            let play = |run: u64| match self.row(run, runs.start) {
                Err(failure @ RunError::Scheduler { .. }) => {
                    has_failed.store(true, Ordering::Relaxed);
                    Ok(Some((Row { run, broken: Some(failure.summary()), ..Row::default() }, Some(failure))))
                }
                row => Ok(row?.map(|row| (row, None))),
            };
            let due = batch.filter(|_| !has_failed.load(Ordering::Relaxed));
            let rows: Vec<Option<(Row, Option<RunError>)>> =
                due.map(|offset| play(start + u64::from(offset))).collect::<Result<_, RunError>>()?;
            let mut first_failure: Option<RunError> = None;
            for (mut row, mut failure) in rows.into_iter().flatten() {
                for id in row.groups.iter().filter(|id| known_groups.insert(String::clone(id))) {
                    let run = self.grid.failing_run(row.run, self.runner).filter(|_| !self.is_interrupted());
                    match run.map(|run| run.example(id, self.strict, self.advice)).transpose() {
                        Ok(example) => row.examples.extend(example.flatten()),
                        Err(error) => (row.broken, failure) = (Some(error.summary()), Some(error)),
                    }
                }
                sink(row)?;
                first_failure = first_failure.or(failure);
            }
            if first_failure.is_some() {
                return Ok(first_failure);
            }
        }
        Ok(None)
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn row(&self, run: u64, first_run: u64) -> Result<Option<Row>, RunError> {
        let Some((plan, seed)) = self.grid.plan(run).filter(|_| !self.is_interrupted()) else { return Ok(None) };
        let on_progress = |_| if self.is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let play = || {
            (self.runner)(RunConfig {
                seed,
                summary_only: true,
                on_progress: Some(&on_progress),
                ..RunConfig::new(plan)
            })
        };
        let rerun = run.is_multiple_of(RERUN_EVERY);
        // However small a slice is, it checks one run. That one is not counted, so merged slices equal the whole.
        let played = play().and_then(|first| Ok(((rerun || run == first_run).then(play).transpose()?, first)));
        (self.on_run)();
        let (again, mut result) = match played {
            _ if self.is_interrupted() => return Ok(None),
            Err(panic @ RunError::Panic(_)) => {
                return Ok(Some(Row { run, broken: Some(panic.to_string()), ..Row::default() }));
            }
            other => other?,
        };
        if self.strict {
            result.fail_on_warnings();
        }
        let broken = again.and_then(|again| unrepeated(&result, &again));
        let failing = (!result.passed).then(|| self.grid.failing_run(run, self.runner)).flatten();
        let Grouping { goals, followers } = failing.map(|it| it.group(&result)).transpose()?.unwrap_or_default();
        Ok(Some(Row {
            run,
            groups: goals.iter().map(Goal::id).collect(),
            followers,
            examples: Vec::new(),
            passed: result.passed && broken.is_none(),
            findings: finding_counts(&result),
            unmet: result.failures.iter().find(|it| !it.is_about_findings()).map(ToString::to_string),
            warning: result.warnings.get(plan.warnings.len()).cloned(),
            digest: result.digest,
            metrics: result.metrics,
            stats: result.stats,
            rerun,
            broken,
            versus: result.versus.map(|versus| versus.counts),
        }))
    }
}
