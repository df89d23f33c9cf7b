//! `simulate survive FILE`

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::args::SurviveArgs;
use super::executor::{Executor, OnInterrupt};
use super::exit::{CommandError, Status};
use super::inputs::{self, with_threads};
use super::publish::Publisher;
use super::{dumps, files, outages, output, partition};
use crate::experiment::survey::{Fleet, Loss, Surveyor};
use crate::experiment::{Runner, imported_hub};
use crate::keys::Diagnostic;
use crate::profiles::registry;
use crate::report::counted;
use crate::results::{Outage, Partition, Results, Survey};
use crate::scenario::Scenario;

/// The scenario, the files that it is from, and what an import had to assume.
fn load(args: &SurviveArgs) -> Result<(Scenario, Vec<PathBuf>, Vec<String>), Diagnostic> {
    let selection = &args.selection;
    if selection.files.iter().any(|it| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))) {
        return Ok((inputs::load_one(selection)?.0, selection.files.clone(), Vec::new()));
    }
    let (dump, paths) = dumps::read(&selection.files, false)?;
    let imported = imported_hub::import(dump, args.outages.system, registry())?;
    imported.summary().iter().for_each(|line| output::inform(line));
    if let Some(variant) = selection.variant.first() {
        return Err(Diagnostic::new(format!("a hub has no variant named `{variant}`")));
    }
    let scenario = Scenario::parse(&imported.tables, Path::new("fleet"), registry())?;
    inputs::warn_once(&[scenario.plan(None, &inputs::settings(selection)?)?]);
    Ok((scenario, paths, imported.remarks()))
}

/// Equal for two commands only if all their outages are.
fn fingerprint(fleets: &[Fleet<'_>], args: &SurviveArgs) -> Result<String, Diagnostic> {
    let (outages, selection) = (&args.outages, &args.selection);
    let flags = (outages, args.together, args.no_remedies, selection.seed, &selection.scheduler_command);
    let mut hash = Sha256::new_with_prefix(format!("{flags:?}"));
    for fleet in fleets {
        hash.update(fleet.scenario.draft(fleet.variant, fleet.settings)?.to_toml());
    }
    Ok(data_encoding::HEXLOWER.encode(&hash.finalize()))
}

/// This partition's outages in the order in which they are listed, and how many all partitions have.
fn survey(surveyors: &[Surveyor<'_>], args: &SurviveArgs) -> Result<(Vec<Outage>, u64), CommandError> {
    let (together, seeds) = (usize::from(args.together), args.outages.seeds);
    let counts: Vec<u64> = surveyors.iter().map(|it| it.count(together)).collect::<Result<_, _>>()?;
    let total: u64 = counts.iter().sum();
    let own = args.partition.unwrap_or(Partition::WHOLE).of(total);
    let runs = (own.end - own.start) * seeds;
    if together > 1 || args.partition.is_some() {
        let (count, each) = (counted(own.end - own.start, "outage"), counted(seeds, "seed"));
        let more = if args.no_remedies { "" } else { ", and more for remedies" };
        output::inform(&format!("{count} with {each} each: {}{more}", counted(runs, "run")));
    }
    let (mut all, mut earlier): (Vec<Outage>, u64) = Default::default();
    for (surveyor, count) in surveyors.iter().zip(counts) {
        let [first, end] = [own.start, own.end].map(|at| at.saturating_sub(earlier).min(count) as usize);
        let losses: Vec<Loss> = surveyor.domains.losses(together, first).take(end - first).collect();
        let bar = output::progress(losses.len() as u64 * seeds, "{human_pos} of {human_len} runs");
        let mut outages = surveyor.outages(&losses, &|| bar.inc(1))?;
        bar.finish_and_clear();
        if !args.no_remedies {
            let bar = output::progress(
                outages.iter().filter(|it| !it.survived).count() as u64,
                "{human_pos} of {human_len} remedies",
            );
            surveyor.add_remedies(&losses, &mut outages, &|| bar.inc(1))?;
        }
        all.append(&mut outages);
        earlier += count;
    }
    Ok((all, total))
}

pub fn survive(args: &SurviveArgs) -> Result<Status, CommandError> {
    let selection = &args.selection;
    with_threads(selection.jobs, || {
        outages::require_one_scheduler(selection)?;
        args.destination.probe()?;
        let ((scenario, paths, assumptions), settings) = (load(args)?, inputs::settings(selection)?);
        let (publisher, executor) =
            (Publisher::new(&args.reporting, &paths, true)?, Executor::new(selection, OnInterrupt::Exit)?);
        let runner: Runner<'_> = &|config| executor.run(config);
        let fleet = |variant| Fleet { scenario: &scenario, variant, settings: &settings, seed: selection.seed };
        let fleets: Vec<Fleet<'_>> = scenario.chosen_variants(&selection.variant).into_iter().map(fleet).collect();
        let surveyors = fleets
            .iter()
            .map(|it| outages::surveyor(outages::trials(*it, selection, &args.outages, runner), &args.outages));
        let surveyors: Vec<Surveyor<'_>> = surveyors.collect::<Result<_, _>>()?;
        if let Some(name) = &args.outages.explain {
            let [surveyor] = &surveyors[..] else {
                return Err(Diagnostic::new("--explain takes one variant").help("choose it with --variant").into());
            };
            let loss = outages::explained(surveyor, name)?;
            if let Some(path) = args.destination.output.as_deref() {
                files::require_not_among(path, &paths)?;
                args.destination.write(&surveyor.scenario(&loss, surveyor.plan().seed)?)?;
            }
            return outages::explain(surveyor, &loss, &args.outages, &args.reporting, publisher, &executor);
        }
        if args.partition.is_some() && args.reporting.out.is_none() {
            output::warn("without --out, this partition leaves nothing for `merge`");
        }
        let (mut all, total) = survey(&surveyors, args)?;
        let command =
            ["survive".to_owned()].into_iter().chain(selection.files.iter().map(|it| it.display().to_string()));
        outages::add_replays(&mut all, command.collect(), selection, &args.outages);
        let survey = Survey { partition: args.partition, ..Surveyor::survey(&surveyors, all, assumptions) };
        let slice = args.reporting.out.as_deref().zip(args.partition);
        let file = slice
            .map(|(folder, slice)| partition::of_outages(folder, slice, &survey, total, fingerprint(&fleets, args)?));
        publisher.publish(
            Results { survey: Some(survey.ranked()), ..Results::default() },
            &[],
            file.transpose()?.into_iter().collect(),
        )
    })
}
