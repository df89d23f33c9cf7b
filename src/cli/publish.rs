//! The end of every command that reports: the baseline, standard output, `--out` and the exit status.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::args::{Format, Reporting};
use super::exit::{CommandError, Status};
use super::files::{self, OutputFile};
use super::{failure_files, output, partition};
use crate::keys::{self, Diagnostic};
use crate::report::{charts, html, json, junit, markdown, text};
use crate::results::{Baseline, Results, RunDetails};

const MAX_BASELINE_MIB: u64 = 32;
const JSON_FILE: &str = "report.json";
const HTML_FILE: &str = "index.html";
const FORMAT_FILES: [(&str, Format); 3] =
    [("junit.xml", Format::Junit), ("summary.md", Format::Markdown), (JSON_FILE, Format::Json)];

pub struct Publisher<'a> {
    args: &'a Reporting,
    baseline: Option<Baseline>,
    allow_missing: bool,
    inputs: Vec<PathBuf>,
}

fn render(format: Format, results: &Results, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Text => text::write(results, out),
        Format::Json => json::write(results, out),
        Format::Junit => junit::write(results, out),
        Format::Markdown => markdown::write(results, out),
    }
}

fn read_baseline(path: &Path) -> Result<Baseline, Diagnostic> {
    Baseline::parse(&keys::read_file(path, MAX_BASELINE_MIB)?)
        .map_err(|why| Diagnostic::new(format!("cannot use the baseline {}: {why}", path.display())))
}

fn chart_file(number: usize) -> String {
    format!("chart-{number}.svg")
}

/// Removes files of an earlier report, which would look like part of this one. `merge` would even use an old partition.
fn remove_leftovers(folder: &Path, results: &Results, charts: usize) {
    let sweep = results.sweep.as_ref();
    let slice = sweep.and_then(|it| it.partition).or(results.survey.as_ref().and_then(|it| it.partition));
    let unwritten = [(partition::CSV, sweep.is_none()), (partition::FILE, slice.is_none())];
    let names = unwritten.into_iter().filter(|(_, is_unwritten)| *is_unwritten).map(|(name, _)| folder.join(name));
    let old_charts = (charts + 1..).map(|number| folder.join(chart_file(number))).take_while(|path| path.is_file());
    names.chain(old_charts).for_each(|path| drop(std::fs::remove_file(path)));
}

/// Refuses a file that `--out` writes too, or that is one of the `others`.
pub fn require_own_file(path: &Path, args: &Reporting, others: &[&Option<PathBuf>]) -> Result<(), Diagnostic> {
    let names = FORMAT_FILES.map(|(name, _)| name).into_iter().chain([HTML_FILE, partition::CSV, partition::FILE]);
    let reports = names.filter_map(|name| Some(args.out.as_ref()?.join(name)));
    match reports.chain(others.iter().copied().flatten().cloned()).find(|other| files::is_same(path, other)) {
        Some(_) => {
            Err(Diagnostic::new(format!("{} is named for two purposes", path.display())).help("name another file"))
        }
        None => Ok(()),
    }
}

impl<'a> Publisher<'a> {
    /// Checks all that it can before any run starts. `narrowed` says that variants were left out on purpose.
    pub fn new(args: &'a Reporting, inputs: &[PathBuf], narrowed: bool) -> Result<Self, CommandError> {
        let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
        args.save_baseline.iter().try_for_each(|path| files::require_no_input_or_scenario(path, inputs))?;
        args.baseline.iter().chain(&args.save_baseline).try_for_each(|path| require_own_file(path, args, &[]))?;
        args.save_baseline.iter().try_for_each(|path| OutputFile::probe(path))?;
        args.out.iter().try_for_each(|folder| OutputFile::probe(&folder.join(JSON_FILE)))?;
        Ok(Self { args, baseline, allow_missing: args.allow_missing || narrowed, inputs: inputs.to_vec() })
    }

    /// `outputs` are kept along with the report's own files, once all of them are whole.
    pub fn publish(
        self,
        mut results: Results,
        run_details: &[Option<RunDetails>],
        mut outputs: Vec<OutputFile>,
    ) -> Result<Status, CommandError> {
        if (self.baseline.is_some() || self.args.save_baseline.is_some()) && !results.is_partial() {
            let present = Baseline::of(&results).map_err(Diagnostic::new)?;
            self.baseline.iter().for_each(|earlier| earlier.accept(&mut results));
            results.comparison = self.baseline.map(|earlier| present.compare(&earlier, self.allow_missing));
            if results.comparison.as_ref().is_some_and(|comparison| comparison.compared == 0) {
                output::warn("the baseline has none of these runs, so nothing was compared");
            }
            let regressed = results.comparison.as_ref().is_some_and(|it| it.regressions().next().is_some());
            let save = self.args.save_baseline.as_ref().filter(|_| results.is_whole());
            if regressed && save.is_some_and(|path| self.args.baseline.iter().any(|gate| files::is_same(path, gate))) {
                output::warn("the baseline was kept, because these runs are worse; to accept them, drop --baseline");
            } else if let Some(path) = save {
                outputs.push(OutputFile::filled(path, |out| json::pretty(&present, out))?);
            }
        }
        if self.args.save_baseline.is_some() && !results.is_whole() {
            output::warn("the baseline was not saved, because some runs are missing");
        }
        let stories = match &self.args.out {
            Some(folder) => failure_files::write(folder, &self.inputs, &mut results, &mut outputs)?,
            None => 0,
        };
        let printed = output::print(|out| render(self.args.format, &results, out));
        let charts = if self.args.out.is_some() { charts::sweep(results.points()) } else { Vec::new() };
        if let Some(folder) = &self.args.out {
            for (name, format) in FORMAT_FILES {
                outputs.push(OutputFile::filled(&folder.join(name), |out| render(format, &results, out))?);
            }
            outputs.push(OutputFile::filled(&folder.join(HTML_FILE), |out| {
                html::write(&results, run_details, &charts, out)
            })?);
            // Files are numbered, so that no name from a scenario has any part in a path.
            for (chart, number) in charts.iter().zip(1..) {
                outputs.push(OutputFile::filled(&folder.join(chart_file(number)), |out| {
                    out.write_all(chart.svg.as_bytes())
                })?);
            }
        }
        outputs.into_iter().try_for_each(OutputFile::keep)?;
        if let Some(folder) = &self.args.out {
            remove_leftovers(folder, &results, charts.len());
            failure_files::remove_after(folder, stories, &self.inputs, &results);
        }
        printed.map(|()| match () {
            () if results.is_partial() || !results.broken.is_empty() => Status::Broken,
            () if !results.errors.is_empty() => Status::BadInput,
            () if results.passed() => Status::Passed,
            () => Status::Failed,
        })
    }
}
