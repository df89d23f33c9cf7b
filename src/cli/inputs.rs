//! From the command line's files and flags to plans. One bad file does not keep the others from loading.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::CommandFactory;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::args::{Cli, Selection};
use super::exit::{CommandError, Status, too_large};
use super::output;
use crate::experiment::require_few_bindings;
use crate::experiment::sweep::{Grid, SweepOptions};
use crate::keys::{Diagnostic, nearest};
use crate::profiles::registry;
use crate::results::{InputError, label};
use crate::scenario::{Plan, Scenario, Setting};

#[derive(Default)]
pub struct Inputs {
    pub files: Vec<PathBuf>,
    pub plans: Vec<Plan>,
    pub file_of_plan: Vec<PathBuf>,
    /// Empty unless it was loaded with [`Sweeps::IgnoreAndKeepFiles`].
    pub scenario_of_plan: Vec<Arc<Scenario>>,
    pub errors: Vec<InputError>,
}

/// Only `sweep` and `check` read `[sweep]`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sweeps {
    Ignore,
    Validate,
    /// As `Ignore`, for a command that writes stories back.
    IgnoreAndKeepFiles,
}

pub fn settings(selection: &Selection) -> Result<Vec<Setting>, Diagnostic> {
    selection.set.iter().map(|text| Setting::parse("--set", text)).collect()
}

pub fn require_size(plan: &Plan, selection: &Selection) -> Result<(), Diagnostic> {
    require_few_bindings(plan, selection.max_bindings)
        .map_err(|why| too_large(&label(&plan.name, plan.variant.as_ref()), why))
}

fn plan_variants(scenario: &Scenario, selection: &Selection, settings: &[Setting]) -> Vec<Result<Plan, Diagnostic>> {
    let (mut plans, mut entries): (Vec<Result<Plan, Diagnostic>>, u64) = (Vec::new(), 0);
    for name in scenario.chosen_variants(&selection.variant) {
        let plan = scenario.plan(name, settings).map(|plan| Plan { seed: selection.seed.unwrap_or(plan.seed), ..plan });
        entries += plan.as_ref().map_or(0, Plan::size);
        if entries > Plan::MAX_ENTRIES {
            let message = format!("its variants together are above the limit of {} entries", Plan::MAX_ENTRIES);
            return vec![Err(Diagnostic::new(message).help("choose fewer with --variant"))];
        }
        plans.push(plan.and_then(|plan| require_size(&plan, selection).map(|()| plan)));
    }
    plans
}

impl Inputs {
    /// Prints each distinct error and warning once.
    pub fn load(selection: &Selection, sweeps: Sweeps) -> Result<Self, CommandError> {
        let (settings, scenarios) = (settings(selection)?, load_scenarios(selection)?);
        let mut inputs = Self::default();
        let plan_all = |(_, scenario): &Loaded| -> Vec<Result<Plan, Diagnostic>> {
            let scenario = match scenario {
                Ok(scenario) => scenario,
                Err(error) => return vec![Err(error.clone())],
            };
            let mut plans = plan_variants(scenario, selection, &settings);
            if sweeps == Sweeps::Validate && plans.iter().all(Result::is_ok) && scenario.has_sweep() {
                let request =
                    SweepOptions { variants: &selection.variant, settings: &settings, ..SweepOptions::default() };
                plans.extend(Grid::new("").add("", scenario, request).err().map(Err));
            }
            plans
        };
        let planned: Vec<_> = scenarios.par_iter().map(plan_all).collect();
        for ((path, scenario), plans) in scenarios.into_iter().zip(planned) {
            let scenario = scenario.ok().filter(|_| sweeps == Sweeps::IgnoreAndKeepFiles).map(Arc::new);
            let mut printed = Printed::default();
            for plan in plans {
                match plan {
                    Ok(plan) => {
                        printed.warn(&plan);
                        inputs.plans.push(plan);
                        inputs.file_of_plan.push(path.clone());
                        inputs.scenario_of_plan.extend(scenario.clone());
                    }
                    Err(error) if printed.is_new(&error) => inputs.errors.push(report_error(&error, &path)),
                    Err(_) => {}
                }
            }
            inputs.files.push(path);
        }
        Ok(inputs)
    }

    pub fn status(&self) -> Status {
        if self.errors.is_empty() { Status::Passed } else { Status::BadInput }
    }
}

type Loaded = (PathBuf, Result<Scenario, Diagnostic>);

/// A file that is named twice is loaded once.
pub fn load_scenarios(selection: &Selection) -> Result<Vec<Loaded>, Diagnostic> {
    let mut seen: BTreeSet<PathBuf> = BTreeSet::new();
    let mut files: Vec<(PathBuf, Option<Diagnostic>)> = Vec::new();
    for argument in &selection.files {
        match expand(argument, &["toml"], Depth::Top) {
            Ok(paths) => {
                let fresh =
                    paths.into_iter().filter(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
                files.extend(fresh.map(|path| (path, None)));
            }
            Err(error) => files.push((argument.clone(), Some(error))),
        }
    }
    let load = |(path, error): (PathBuf, Option<Diagnostic>)| {
        (path.clone(), error.map_or_else(|| Scenario::load(&path, registry()), Err))
    };
    let scenarios: Vec<Loaded> = files.into_par_iter().map(load).collect();
    require_variants(&selection.variant, &scenarios).map(|()| scenarios)
}

/// For a command that works on one file: its scenario, and a plan for each chosen variant.
pub fn load_one(selection: &Selection) -> Result<(Scenario, Vec<Plan>), Diagnostic> {
    let Ok([(_, scenario)]) = <[Loaded; 1]>::try_from(load_scenarios(selection)?) else {
        return Err(Diagnostic::new("this command takes one scenario file"));
    };
    let (scenario, settings) = (scenario?, settings(selection)?);
    let plans = plan_variants(&scenario, selection, &settings).into_iter().collect::<Result<Vec<Plan>, _>>()?;
    warn_once(&plans);
    Ok((scenario, plans))
}

pub fn warn_once(plans: &[Plan]) {
    let mut printed = Printed::default();
    plans.iter().for_each(|plan| printed.warn(plan));
}

/// Prints a file's error, and returns it for the report.
pub fn report_error(error: &Diagnostic, path: &Path) -> InputError {
    output::diagnose(&error.in_file(path));
    InputError { file: path.display().to_string(), message: error.to_string() }
}

/// The messages so far. A file's variants mostly share theirs.
#[derive(Default)]
struct Printed(BTreeSet<String>);

impl Printed {
    fn is_new(&mut self, message: &Diagnostic) -> bool {
        self.0.insert(message.to_string())
    }

    fn warn(&mut self, plan: &Plan) {
        plan.warnings.iter().filter(|it| self.is_new(it)).for_each(output::diagnose);
    }
}

/// The advice for a bare word that is no file, and may have been meant as a command.
fn mistyped_command(argument: &Path) -> Option<String> {
    let word = argument.to_str().filter(|word| word.chars().all(char::is_alphabetic) && !argument.exists())?;
    let cli = Cli::command();
    match nearest(word, cli.get_subcommands().map(clap::Command::get_name)) {
        _ if word == "run" => Some("running needs no command: `simulate FILE`".to_owned()),
        found => found.map(|command| format!("did you mean `simulate {command}`?")),
    }
}

/// How much a folder stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    Top,
    Subfolders,
}

/// A folder stands for its files that are not hidden, down to `depth`. Globs are expanded here for shells that do not.
pub fn expand(argument: &Path, extensions: &[&str], depth: Depth) -> Result<Vec<PathBuf>, Diagnostic> {
    let (shown, text) = (argument.display(), argument.to_string_lossy());
    let mut paths: Vec<PathBuf> = if argument.is_dir() {
        let is_hidden = |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(argument).max_depth(if depth == Depth::Top { 1 } else { usize::MAX }).into_iter();
        let entries = walk.filter_entry(|entry| !is_hidden(entry)).collect::<Result<Vec<_>, _>>();
        let entries = entries.map_err(|error| Diagnostic::new(format!("cannot read {shown}: {error}")))?;
        let is_wanted = |path: &PathBuf| {
            path.extension().is_some_and(|it| extensions.iter().any(|wanted| it.eq_ignore_ascii_case(wanted)))
                && !path.is_dir()
        };
        entries.into_iter().map(DirEntry::into_path).filter(is_wanted).collect()
    } else if !argument.exists() && text.contains(['*', '?', '[']) {
        let matches =
            glob::glob(&text).map_err(|error| Diagnostic::new(format!("`{shown}` is not a glob: {}", error.msg)))?;
        matches.flatten().filter(|path| !path.is_dir()).collect()
    } else if let Some(command) = mistyped_command(argument) {
        return Err(Diagnostic::new(format!("there is no file or command `{shown}`")).help(command));
    } else {
        return Ok(vec![argument.to_owned()]);
    };
    paths.sort();
    if paths.is_empty() {
        Err(Diagnostic::new(format!("{shown} has no .{} files", extensions.join(" or ."))))
    } else {
        Ok(paths)
    }
}

fn require_variants(wanted: &[String], scenarios: &[Loaded]) -> Result<(), Diagnostic> {
    // The variant may well be in a file that did not load, and then that file's error is the one to show.
    let Ok(scenarios) = scenarios.iter().map(|(_, scenario)| scenario.as_ref()).collect::<Result<Vec<_>, _>>() else {
        return Ok(());
    };
    let known: BTreeSet<&str> = scenarios.iter().flat_map(|scenario| scenario.variants()).flatten().collect();
    match wanted.iter().find(|name| !known.contains(name.as_str())) {
        Some(name) => Err(Diagnostic::new(format!("no scenario has a variant named `{name}`")).suggest(name, known)),
        None => Ok(()),
    }
}

pub fn with_threads<T: Send>(
    jobs: Option<u16>,
    work: impl FnOnce() -> Result<T, CommandError> + Send,
) -> Result<T, CommandError> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from)).build();
    pool.map_err(|error| CommandError::broken("cannot start threads", error))?.install(work)
}
