//! `simulate sweep FILE...`

use super::args::SweepArgs;
use super::executor::{Executor, INTERRUPTED, OnInterrupt};
use super::exit::{CommandError, Status};
use super::inputs::{self, with_threads};
use super::output;
use super::partition::Collector;
use super::publish::Publisher;
use crate::experiment::DEFAULT_MAX_BINDINGS;
use crate::experiment::sweep::{Grid, SweepOptions, Sweeper};
use crate::keys::Diagnostic;
use crate::results::{InputError, Partition, Results};
use crate::scenario::Axis;

/// Also prints and returns the errors of bad files.
fn grid(args: &SweepArgs) -> Result<(Grid, Vec<InputError>), CommandError> {
    let selection = &args.selection;
    let (settings, axes) = (
        inputs::settings(selection)?,
        args.vary.iter().map(|text| Axis::parse("--vary", text)).collect::<Result<Vec<_>, _>>()?,
    );
    let flags = selection
        .set
        .iter()
        .map(|it| ("--set", it))
        .chain(selection.scheduler_command.iter().map(|it| ("--scheduler-command", it)))
        .chain(selection.versus.iter().map(|it| ("--versus", it)));
    let mut arguments: Vec<String> = flags.flat_map(|(flag, value)| [flag.to_owned(), value.clone()]).collect();
    arguments.extend(selection.same.then(|| "--same".to_owned()));
    arguments.extend(args.strict.then(|| "--strict".to_owned()));
    if selection.max_bindings != DEFAULT_MAX_BINDINGS {
        arguments.extend(["--max-bindings".to_owned(), selection.max_bindings.to_string()]);
    }
    let request = SweepOptions {
        variants: &selection.variant,
        axes: &axes,
        settings: &settings,
        seeds: args.seeds,
        first_seed: selection.seed,
        arguments: &arguments,
    };
    let versus = selection.versus.as_ref().map_or(String::new(), |other| format!(" {other:?} {}", selection.same));
    let shrink = if args.shrink { " shrink" } else { "" };
    let mut grid = Grid::new(&format!(
        "{} {} {:?}{versus}{shrink}",
        env!("CARGO_PKG_VERSION"),
        args.strict,
        selection.scheduler_command
    ));
    (grid.layout.versus, grid.layout.groups) = (selection.versus.is_some(), args.shrink);
    let mut errors: Vec<InputError> = Vec::new();
    for (path, scenario) in inputs::load_scenarios(selection)? {
        let earlier = grid.plans.len();
        let added = scenario.and_then(|scenario| grid.add(&path.to_string_lossy(), &scenario, request));
        let fits = |plan| inputs::require_size(plan, selection);
        if let Err(error) = added.and_then(|()| grid.plans[earlier..].iter().try_for_each(fits)) {
            errors.push(inputs::report_error(&error, &path));
        }
    }
    inputs::warn_once(&grid.plans);
    Ok((grid, errors))
}

pub fn sweep(args: &SweepArgs) -> Result<Status, CommandError> {
    with_threads(args.selection.jobs, || {
        let (grid, errors) = grid(args)?;
        let publisher = Publisher::new(&args.reporting, &args.selection.files, !args.selection.variant.is_empty())?;
        if !errors.is_empty() {
            // An earlier report must not be left saying that all is well.
            return publisher.publish(Results { errors, ..Results::default() }, &[], Vec::new());
        }
        if args.partition.is_some() && args.reporting.out.is_none() {
            output::warn("without --out, this partition leaves nothing for `merge`");
        }
        let executor = Executor::new(&args.selection, OnInterrupt::Finish)?;
        let runs = args.partition.unwrap_or(Partition::WHOLE).of(grid.layout.runs());
        let mut collector = Collector::new(&grid.layout, args.partition, args.reporting.out.as_deref())?;
        let bar = output::progress(runs.end - runs.start, "{human_pos} of {human_len} runs");
        let sweeper = Sweeper {
            grid: &grid,
            runner: &|config| executor.run(config),
            strict: args.strict,
            advice: args.selection.advice(),
            interrupted: &INTERRUPTED,
            on_run: &|| bar.inc(1),
        };
        let failure = sweeper.run(runs, |row| collector.add(&row))?;
        bar.finish_and_clear();
        failure.iter().for_each(|error| output::diagnose(&Diagnostic::new(error.to_string())));
        let (results, files) = collector.finish()?;
        publisher.publish(results, &[], files)
    })
}
