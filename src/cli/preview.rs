//! `simulate preview HUB... --apply FILE...`

use std::path::{Path, PathBuf};

use super::args::{PreviewArgs, Reporting};
use super::executor::{Executor, OnInterrupt};
use super::exit::{CommandError, Status};
use super::inputs::{self, with_threads};
use super::publish::Publisher;
use super::{dumps, files, outages, output};
use crate::experiment::preview::{self, Proposal};
use crate::experiment::survey::Fleet;
use crate::experiment::{self, Runner};
use crate::keys::Diagnostic;
use crate::profiles::registry;
use crate::results::{Failure, RunDetails};

/// Also returns the files that were read.
fn propose(args: &PreviewArgs) -> Result<(Proposal, Vec<PathBuf>), Diagnostic> {
    let lists = [&args.selection.files, &args.apply, &args.delete];
    if lists.iter().filter(|list| list.iter().any(|it| it == Path::new("-"))).count() > 1 {
        return Err(Diagnostic::new("standard input can be read only once"));
    }
    if let Some(variant) = args.selection.variant.first() {
        return Err(Diagnostic::new(format!("a hub has no variant named `{variant}`")));
    }
    if let Some(path) = args.selection.files.iter().find(|it| it.extension().is_some_and(|it| it == "toml")) {
        let error =
            Diagnostic::new(format!("{} is a scenario, and has no objects to apply manifests to", path.display()));
        return Err(error.help("name the dump that it was imported from"));
    }
    let [hub, apply, delete] = lists.map(|list| dumps::read(list, true));
    let (hub, apply, delete) = (hub?, apply?, delete?);
    let proposal = preview::propose(&hub.0, &apply.0, &delete.0, args.outages.system, registry())?;
    Ok((proposal, [hub.1, apply.1, delete.1].concat()))
}

fn command(args: &PreviewArgs) -> Vec<String> {
    let lists = [("preview", &args.selection.files), ("--apply", &args.apply), ("--delete", &args.delete)];
    let words = |(word, paths): (&str, &Vec<PathBuf>)| {
        [word.to_owned()].into_iter().chain(paths.iter().map(|it| it.display().to_string())).collect::<Vec<_>>()
    };
    lists.into_iter().filter(|(_, paths)| !paths.is_empty()).flat_map(words).collect()
}

pub fn preview(args: &PreviewArgs) -> Result<Status, CommandError> {
    let selection = &args.selection;
    with_threads(selection.jobs, || {
        outages::require_one_scheduler(selection)?;
        args.destination.probe()?;
        let ((proposal, paths), settings) = (propose(args)?, inputs::settings(selection)?);
        proposal.summary.iter().for_each(|line| output::inform(line));
        let reporting = Reporting { format: args.format, out: args.out.clone(), ..Reporting::default() };
        let (publisher, executor) =
            (Publisher::new(&reporting, &paths, false)?, Executor::new(selection, OnInterrupt::Exit)?);
        let runner: Runner<'_> = &|config| executor.run(config);
        let after = Fleet { scenario: &proposal.after, variant: None, settings: &settings, seed: selection.seed };
        let plan = after.plan(&[])?;
        inputs::warn_once(std::slice::from_ref(&plan));
        if let Some(path) = args.destination.output.as_deref() {
            files::require_not_among(path, &paths)?;
            args.destination.write(&proposal.scenario(&settings, &plan)?)?;
        }
        let trials = outages::trials(after, selection, &args.outages, runner);
        if let Some(name) = &args.outages.explain {
            let surveyor = outages::surveyor(trials, &args.outages)?;
            return outages::explain(
                &surveyor,
                &outages::explained(&surveyor, name)?,
                &args.outages,
                &reporting,
                publisher,
                &executor,
            );
        }
        let bar = output::progress(0, "{human_pos} of {human_len} runs");
        let on_run = |runs: u64| {
            bar.set_length(runs);
            bar.inc(1);
        };
        let mut results = preview::play(&proposal, trials, &args.outages.each, &on_run)?;
        bar.finish_and_clear();
        if let Some(survey) = &mut results.survey {
            outages::add_replays(&mut survey.outages, command(args), selection, &args.outages);
        }
        let mut details: Vec<Option<RunDetails>> = Vec::new();
        for run in &mut results.runs {
            if let Some(manifest) = proposal.preview.unmatched().next().filter(|_| args.strict) {
                let (expected, actual) = ("each manifest to match".to_owned(), manifest.object.clone());
                run.failures.push(Failure { check: Failure::STRICT.to_owned(), expected, actual });
                run.passed = false;
            }
            details.push(args.out.as_ref().map(|_| experiment::details(&plan, run, runner)).transpose()?);
        }
        publisher.publish(results, &details, Vec::new())
    })
}
