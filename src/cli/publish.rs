//! The end of every command that reports: the baseline, standard output, `--out` and the exit status.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::args::{Format, Reporting};
use super::exit::{Status, Stop};
use super::files::{self, OutputFile};
use super::output;
use crate::report::{charts, html, json, junit, markdown, text};
use crate::results::{Baseline, Exhibit, Results};
use crate::scenario::Diagnostic;

const LARGEST_BASELINE_MIB: u64 = 32;

pub struct Publisher<'a> {
    args: &'a Reporting,
    baseline: Option<Baseline>,
    allow_missing: bool,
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
    Baseline::parse(&files::read(path, LARGEST_BASELINE_MIB)?)
        .map_err(|why| Diagnostic::new(format!("cannot use the baseline {}: {why}", path.display())))
}

impl<'a> Publisher<'a> {
    /// Checks all that it can before any run starts. `narrowed` says that variants were left out on purpose.
    pub fn new(args: &'a Reporting, inputs: &[PathBuf], narrowed: bool) -> Result<Self, Stop> {
        let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
        args.save_baseline.iter().try_for_each(|path| files::require_apart(path, inputs))?;
        args.save_baseline.iter().try_for_each(|path| OutputFile::probe(path))?;
        args.out.iter().try_for_each(|folder| OutputFile::probe(&folder.join("report.json")))?;
        Ok(Self { args, baseline, allow_missing: args.allow_missing || narrowed })
    }

    /// `drafts` are kept along with the report's own files, once all of them are whole.
    pub fn publish(
        self,
        mut results: Results,
        exhibits: &[Option<Exhibit>],
        mut drafts: Vec<OutputFile>,
    ) -> Result<Status, Stop> {
        if (self.baseline.is_some() || self.args.save_baseline.is_some()) && !results.is_partial() {
            let present = Baseline::of(&results).map_err(Diagnostic::new)?;
            results.comparison = self.baseline.map(|earlier| present.compare(&earlier, self.allow_missing));
            if results.comparison.as_ref().is_some_and(|comparison| comparison.compared == 0) {
                output::warn("the baseline has none of these runs, so nothing was compared");
            }
            let regressed = results.comparison.as_ref().is_some_and(|it| it.regressions().next().is_some());
            let gate = self.args.baseline.as_slice();
            let save = self.args.save_baseline.as_ref().filter(|_| results.is_whole());
            if regressed && save.is_some_and(|path| files::require_not_among(path, gate).is_err()) {
                output::warn("the baseline was kept, because these runs are worse; to accept them, drop --baseline");
            } else if let Some(path) = save {
                drafts.push(OutputFile::filled(path, |out| json::pretty(&present, out))?);
            }
        }
        if self.args.save_baseline.is_some() && !results.is_whole() {
            output::warn("the baseline was not saved, because some runs are missing");
        }
        let printed = output::print(|out| render(self.args.format, &results, out));
        if let Some(folder) = &self.args.out {
            let charts = charts::sweep(results.points());
            for (name, format) in
                [("junit.xml", Format::Junit), ("summary.md", Format::Markdown), ("report.json", Format::Json)]
            {
                drafts.push(OutputFile::filled(&folder.join(name), |out| render(format, &results, out))?);
            }
            drafts.push(OutputFile::filled(&folder.join("index.html"), |out| {
                html::write(&results, exhibits, &charts, out)
            })?);
            // Files are numbered, so that no name from a scenario has any part in a path.
            for (chart, number) in charts.iter().zip(1..) {
                drafts.push(OutputFile::filled(&folder.join(format!("chart-{number}.svg")), |out| {
                    out.write_all(chart.svg.as_bytes())
                })?);
            }
        }
        drafts.into_iter().try_for_each(OutputFile::keep)?;
        printed.map(|()| match () {
            () if results.is_partial() || !results.broken.is_empty() => Status::Broken,
            () if !results.errors.is_empty() => Status::BadInput,
            () if results.passed() => Status::Passed,
            () => Status::Failed,
        })
    }
}
