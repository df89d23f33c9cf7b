//! `simulate FILE...`

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::args::RunArgs;
use super::driver::{Driver, OnInterrupt};
use super::exit::{Status, Stop};
use super::files::{self, OutputFile};
use super::inputs::{Inputs, Sweeps, with_threads};
use super::publish::{Publisher, require_own_file};
use super::{output, trace_file};
use crate::experiment::{Breakdown, Trial, exhibit};
use crate::fleet::Time;
use crate::report::html;
use crate::results::{BrokenRun, Exhibit, Results, RunResult, label};
use crate::scenario::Plan;

/// Into how many steps the progress bar divides a run.
const STEPS: u64 = 1000;

pub fn run(args: &RunArgs) -> Result<Status, Stop> {
    with_threads(args.selection.jobs, || {
        let inputs = Inputs::load(&args.selection, Sweeps::Ignore)?;
        let publisher = Publisher::new(&args.reporting, &inputs.files, !args.selection.variant.is_empty())?;
        args.trace.iter().try_for_each(|path| files::require_apart(path, &inputs.files))?;
        let baselines = [&args.reporting.baseline, &args.reporting.save_baseline];
        args.trace.iter().try_for_each(|path| require_own_file(path, &args.reporting, &baselines))?;
        args.trace.iter().try_for_each(|path| OutputFile::probe(path))?;
        let driver = Driver::new(&args.selection, OnInterrupt::Exit)?;

        let mut results = Results { errors: inputs.errors, ..Results::default() };
        let (mut plans, mut parts): (Vec<&Plan>, Vec<trace_file::Part>) = Default::default();
        for (plan, (outcome, part)) in inputs.plans.iter().zip(run_all(&inputs.plans, &driver, args.trace.is_some())?) {
            parts.extend(part);
            match outcome {
                Ok(mut run) => {
                    // The plan's own warnings were shown with their places when it was loaded.
                    run.warnings
                        .iter()
                        .skip(plan.warnings.len())
                        .for_each(|it| output::warn(&format!("{}: {it}", run.label())));
                    if args.strict {
                        run.be_strict();
                    }
                    results.runs.push(run);
                    plans.push(plan);
                }
                Err(panic) => {
                    let run = label(&plan.name, plan.variant.as_ref());
                    results.broken.push(BrokenRun { run, seed: plan.seed, message: panic.to_string() });
                }
            }
        }
        let trace = args
            .trace
            .as_ref()
            .map(|path| OutputFile::filled(path, |out| trace_file::join(&parts, out)))
            .transpose()?;
        let exhibits =
            if args.reporting.out.is_some() { exhibits(&plans, &results.runs, &driver)? } else { Vec::new() };
        publisher.publish(results, &exhibits, trace.into_iter().collect())
    })
}

type Played = (Result<RunResult, Breakdown>, Option<trace_file::Part>);

fn run_all(plans: &[Plan], driver: &Driver, traced: bool) -> Result<Vec<Played>, Stop> {
    let bar = output::progress(STEPS * plans.len() as u64, "{percent}%");
    let play = |plan: &Plan| {
        let done = AtomicU64::new(0);
        let reach = |steps: u64| bar.inc(steps - done.swap(steps, Ordering::Relaxed).min(steps));
        let pulse = |now: Time| {
            reach(STEPS.min((now.as_millis() * STEPS as i64 / plan.end.as_millis().max(1)).unsigned_abs()));
            ControlFlow::Continue(())
        };
        let trial = Trial { pulse: Some(&pulse), ..Trial::new(plan) };
        let played = match traced {
            true => trace_file::run_traced(trial, driver).map_err(|why| Stop::broken("cannot write the trace", why))?,
            false => (driver.run(trial), None),
        };
        reach(STEPS);
        match played {
            (Err(fatal @ Breakdown::Scheduler(_)), _) => Err(Stop::from(fatal)),
            played => Ok(played),
        }
    };
    plans.par_iter().with_max_len(1).map(play).collect()
}

fn exhibits(plans: &[&Plan], runs: &[RunResult], driver: &Driver) -> Result<Vec<Option<Exhibit>>, Breakdown> {
    let chosen = html::worth_exhibiting(runs);
    let make =
        |at: usize| chosen.contains(&at).then(|| exhibit(plans[at], &runs[at], &|trial| driver.run(trial))).transpose();
    (0..runs.len()).into_par_iter().with_max_len(1).map(make).collect()
}
