//! `simulate FILE...`

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rayon::prelude::*;

use super::args::RunArgs;
use super::executor::{Executor, OnInterrupt};
use super::exit::{CommandError, Status, too_large};
use super::files::{self, OutputFile};
use super::inputs::{Inputs, Sweeps, report_error, with_threads};
use super::publish::{Publisher, require_own_file};
use super::{output, trace_file};
use crate::experiment::{RunConfig, RunError, details};
use crate::fleet::Time;
use crate::keys::Diagnostic;
use crate::report::counted;
use crate::report::html;
use crate::results::{BrokenRun, Results, RunDetails, RunResult, label};
use crate::scenario::Plan;

/// Into how many steps the progress bar divides a run.
const STEPS: u64 = 1000;

pub fn run(args: &RunArgs) -> Result<Status, CommandError> {
    with_threads(args.selection.jobs, || {
        let inputs = Inputs::load(&args.selection, Sweeps::Ignore)?;
        let publisher = Publisher::new(&args.reporting, &inputs.files, !args.selection.variant.is_empty())?;
        args.trace.iter().try_for_each(|path| files::require_no_input_or_scenario(path, &inputs.files))?;
        let baselines = [&args.reporting.baseline, &args.reporting.save_baseline];
        args.trace.iter().try_for_each(|path| require_own_file(path, &args.reporting, &baselines))?;
        args.trace.iter().try_for_each(|path| OutputFile::probe(path))?;
        let executor = Executor::new(&args.selection, OnInterrupt::Exit)?;

        let mut results = Results { errors: inputs.errors, ..Results::default() };
        let (mut plans, mut parts): (Vec<&Plan>, Vec<trace_file::Part>) = Default::default();
        let played = run_all(&inputs.plans, &executor, args.trace.is_some())?;
        let mut outcomes = played.iter().flatten().map(|(outcome, _)| outcome);
        let failure =
            outcomes.find_map(|it| it.as_ref().err().filter(|error| matches!(error, RunError::Scheduler { .. })));
        failure.iter().for_each(|error| output::diagnose(&Diagnostic::new(error.to_string())));
        let (has_failed, skipped) = (failure.is_some(), played.iter().filter(|it| it.is_none()).count());
        if skipped > 0 {
            output::warn(&format!("{} not started, because a scheduler failed", counted(skipped, "run")));
        }
        for ((plan, file), played) in inputs.plans.iter().zip(&inputs.file_of_plan).zip(played) {
            let Some((outcome, part)) = played else { continue };
            parts.extend(part);
            match outcome {
                Ok(mut run) => {
                    // The plan's own warnings were shown with their places when it was loaded.
                    run.warnings
                        .iter()
                        .skip(plan.warnings.len())
                        .for_each(|it| output::warn(&format!("{}: {it}", run.label())));
                    if args.strict {
                        run.fail_on_warnings();
                    }
                    results.runs.push(run);
                    plans.push(plan);
                }
                Err(RunError::TooLarge { run, why }) => results.errors.push(report_error(&too_large(&run, why), file)),
                Err(error) => {
                    let run = label(&plan.name, plan.variant.as_ref());
                    results.broken.push(BrokenRun { run, seed: plan.seed, message: error.summary() });
                }
            }
        }
        let trace = args
            .trace
            .as_ref()
            .map(|path| OutputFile::filled(path, |out| trace_file::join(&parts, out)))
            .transpose()?;
        let run_details = if args.reporting.out.is_some() && !has_failed {
            run_details(&plans, &results.runs, &executor)?
        } else {
            Vec::new()
        };
        publisher.publish(results, &run_details, trace.into_iter().collect())
    })
}

type Played = (Result<RunResult, RunError>, Option<trace_file::Part>);

/// Once a scheduler program has failed, no other run starts.
fn run_all(plans: &[Plan], executor: &Executor, traced: bool) -> Result<Vec<Option<Played>>, CommandError> {
    let bar = output::progress(STEPS * plans.len() as u64, "{percent}%");
    let tracer = trace_file::Tracer::default();
    let has_failed = AtomicBool::new(false);
    let play = |plan: &Plan| {
        if has_failed.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let done = AtomicU64::new(0);
        let reach = |steps: u64| bar.inc(steps - done.swap(steps, Ordering::Relaxed).min(steps));
        let on_progress = |now: Time| {
            reach(STEPS.min((now.as_millis() * STEPS as i64 / plan.end.as_millis().max(1)).unsigned_abs()));
            ControlFlow::Continue(())
        };
        let config = RunConfig { on_progress: Some(&on_progress), ..RunConfig::new(plan) };
        let played = match traced {
            true => tracer.run(config, executor).map_err(|why| CommandError::broken("cannot write the trace", why))?,
            false => (executor.run(config), None),
        };
        reach(STEPS);
        has_failed.fetch_or(matches!(played.0, Err(RunError::Scheduler { .. })), Ordering::Relaxed);
        Ok(Some(played))
    };
    plans.par_iter().with_max_len(1).map(play).collect()
}

fn run_details(plans: &[&Plan], runs: &[RunResult], executor: &Executor) -> Result<Vec<Option<RunDetails>>, RunError> {
    let chosen = html::runs_to_detail(runs);
    let make = |at: usize| {
        chosen.contains(&at).then(|| details(plans[at], &runs[at], &|config| executor.run_alone(config))).transpose()
    };
    (0..runs.len()).into_par_iter().with_max_len(1).map(make).collect()
}
