//! Plays a sweep's runs in parallel, and hands on a row for each.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::grid::Grid;
use crate::experiment::{RunConfig, RunError, Runner};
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

impl Sweeper<'_> {
    /// Hands each finished run to `sink`, in the order of their numbers.
    pub fn run<E: From<RunError>>(
        &self,
        runs: Range<u64>,
        mut sink: impl FnMut(Row) -> Result<(), E>,
    ) -> Result<(), E> {
        for start in runs.clone().step_by(BATCH as usize).take_while(|_| !self.is_interrupted()) {
            let batch = (0..BATCH.min(runs.end - start) as u32).into_par_iter().with_max_len(8);
            let rows: Vec<Option<Row>> =
                batch.map(|offset| self.row(start + u64::from(offset), runs.start)).collect::<Result<_, _>>()?;
            rows.into_iter().flatten().try_for_each(&mut sink)?;
        }
        Ok(())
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
        let broken = again.filter(|again| again.digest != result.digest).map(|again| {
            format!(
                "the scheduler is not deterministic: two runs gave the digests {:.12} and {:.12}",
                result.digest, again.digest
            )
        });
        Ok(Some(Row {
            run,
            passed: result.passed && broken.is_none(),
            findings: finding_counts(&result),
            unmet: result.failures.iter().find(|it| !it.is_about_findings()).map(ToString::to_string),
            warning: result.warnings.get(plan.warnings.len()).cloned(),
            digest: result.digest,
            metrics: result.metrics,
            stats: result.stats,
            rerun,
            broken,
        }))
    }
}
