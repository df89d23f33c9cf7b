//! `simulate explore FILE...`

use super::args::{ExploreArgs, Reporting};
use super::executor::{Executor, INTERRUPTED, OnInterrupt};
use super::exit::{CommandError, Status};
use super::inputs::{self, Inputs, Sweeps, with_threads};
use super::output;
use super::publish::Publisher;
use crate::experiment::RunError;
use crate::experiment::explore::{Explorer, Limits};
use crate::keys::Diagnostic;
use crate::results::{BrokenRun, Explored, FailureGroup, Results, label};

pub fn explore(args: &ExploreArgs) -> Result<Status, CommandError> {
    let selection = &args.selection;
    with_threads(selection.jobs, || {
        let Inputs { files, plans, scenario_of_plan, errors, .. } =
            Inputs::load(selection, Sweeps::IgnoreAndKeepFiles)?;
        let reporting = Reporting { format: args.format, out: args.out.clone(), ..Reporting::default() };
        let (publisher, settings) = (Publisher::new(&reporting, &files, false)?, inputs::settings(selection)?);
        let executor = Executor::new(selection, OnInterrupt::Finish)?;
        let is_built_in = selection.scheduler_command.is_none() && selection.versus.is_none();
        let (mut explored, mut groups, mut broken): (Vec<Explored>, Vec<FailureGroup>, Vec<BrokenRun>) =
            Default::default();
        for (plan, scenario) in plans.iter().zip(&scenario_of_plan) {
            let bar = output::progress(args.runs, "{human_pos} of at most {human_len} runs");
            let explorer = Explorer {
                plan,
                limits: Limits { depth: args.depth, runs: args.runs, max_lag: args.max_lag, ..Limits::DEFAULT },
                runner: &|config| executor.run(config),
                forks: is_built_in.then_some(selection.max_bindings),
                interrupted: &INTERRUPTED,
                on_runs: &|runs| bar.inc(runs),
            };
            let searched = explorer.run(&scenario.draft(plan.variant.as_deref(), &settings)?, selection.advice());
            bar.finish_and_clear();
            let error: Option<String> = match searched {
                Ok((reach, failures)) => {
                    let error = reach.error.clone();
                    explored.push(Explored { is_strict: args.strict, ..reach });
                    groups.extend(failures);
                    error
                }
                Err(error @ RunError::TooLarge { .. }) => return Err(error.into()),
                Err(error) => Some(error.reason()),
            };
            if let Some(why) = error {
                let (run, seed) = (label(&plan.name, plan.variant.as_ref()), plan.seed);
                output::diagnose(&Diagnostic::new(format!("{run}, seed {seed}: {why}")));
                broken.push(BrokenRun { run, seed, message: why.lines().next().unwrap_or_default().to_owned() });
            }
            if !broken.is_empty() || explored.iter().any(|it| it.is_interrupted) {
                break;
            }
        }
        let results = Results { explored: Some(explored), groups: Some(groups), errors, broken, ..Results::default() };
        publisher.publish(results, &[], Vec::new())
    })
}
