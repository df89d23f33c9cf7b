//! `simulate FILE...`

use rayon::prelude::*;

use super::args::{Format, RunArgs};
use super::exit::{Status, Stop};
use super::inputs::{Inputs, with_threads};
use super::output::{self, OutputFile};
use super::trace_file;
use crate::experiment::Trial;
use crate::report::{counted, json, text};
use crate::results::{Failure, Results, RunResult};
use crate::scenario::Plan;

pub fn run(args: &RunArgs) -> Result<Status, Stop> {
    with_threads(args.selection.jobs, || {
        let inputs = Inputs::load(&args.selection)?;
        let report_file =
            args.out.as_ref().map(|folder| OutputFile::create(&folder.join("report.json"))).transpose()?;
        args.trace.iter().try_for_each(|path| output::require_apart(path, &inputs.files))?;
        let trace_file = args.trace.as_deref().map(OutputFile::create).transpose()?;
        let mut runs = run_all(&inputs.plans, trace_file)?;
        for (run, plan) in runs.iter_mut().zip(&inputs.plans) {
            // The plan's own warnings were shown with their places when it was loaded.
            run.warnings
                .iter()
                .skip(plan.warnings.len())
                .for_each(|it| output::warn(&format!("{}: {it}", text::label(run))));
            if args.selection.strict && !run.warnings.is_empty() {
                let (expected, actual) = ("no warnings".to_owned(), counted(run.warnings.len(), "warning"));
                run.failures.push(Failure { check: "--strict".to_owned(), expected, actual });
                run.passed = false;
            }
        }
        let status =
            inputs.status().max(if runs.iter().all(|run| run.passed) { Status::Passed } else { Status::Failed });
        let results = Results { runs, errors: inputs.errors };
        let printed = output::print(|out| match args.format {
            Format::Text => text::write(&results, out),
            Format::Json => json::write(&results, out),
        });
        report_file.map_or(Ok(()), |file| file.write(|out| json::write(&results, out)))?;
        printed.map(|()| status)
    })
}

fn run_all(plans: &[Plan], trace: Option<OutputFile>) -> Result<Vec<RunResult>, Stop> {
    let each = plans.par_iter().with_max_len(1);
    let Some(trace) = trace else { return Ok(each.map(|plan| Trial::new(plan).run()).collect()) };
    let traced: Vec<_> = each
        .map(trace_file::run_traced)
        .collect::<Result<_, _>>()
        .map_err(|why| Stop::broken("cannot write the trace", why))?;
    let (runs, parts): (Vec<RunResult>, Vec<_>) = traced.into_iter().unzip();
    trace.write(|out| trace_file::join(&parts, out)).map(|()| runs)
}
