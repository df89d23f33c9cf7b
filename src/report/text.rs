//! The terminal report. It is always styled; the caller's stream drops the colours where they are unwanted.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::sentence::sentence;
use super::{counted, printable};
use crate::fleet::{Cause, Finding, FindingKind};
use crate::results::{Judged, Reception, Results, RunResult};

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const QUIET: Style = Style::new().dimmed();

/// Up to this many like findings are each spelt out. Of more, only the first `SAMPLE`.
const SPELT_OUT: usize = 4;
const SAMPLE: usize = 2;
const LISTED_FAILURES: usize = 12;
const LONGEST_VALUE: usize = 200;

pub fn label(run: &RunResult) -> String {
    printable(&run.variant.as_ref().map_or(run.scenario.to_string(), |variant| format!("{} / {variant}", run.scenario)))
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let width = results.runs.iter().map(|run| label(run).chars().count()).max().unwrap_or(0).min(60);
    for run in &results.runs {
        let (style, verdict) = if run.passed { (GOOD, "pass") } else { (BAD, "FAIL") };
        writeln!(out, "{style}{verdict}{style:#}  {:width$}  {}", label(run), tally(run))?;
        findings(&run.findings, out)?;
        failures(run, out)?;
    }
    let failed = results.runs.iter().filter(|run| !run.passed).count();
    let style = if failed + results.errors.len() == 0 { GOOD } else { BAD };
    let mut summary = format!("{} passed, {failed} failed", results.runs.len() - failed);
    if !results.errors.is_empty() {
        summary += &format!("; {} in the input", counted(results.errors.len(), "error"));
    }
    writeln!(
        out,
        "{}{style}{}: {summary}{style:#}",
        if results.runs.is_empty() { "" } else { "\n" },
        counted(results.runs.len(), "run")
    )
}

fn tally(run: &RunResult) -> String {
    let count = |kind: FindingKind| run.findings.iter().filter(|judged| judged.finding.kind == kind).count();
    let (scale_ups, orphans) = (count(FindingKind::FailedScaleUp), count(FindingKind::OrphanedBinding));
    let others = run.findings.len() - scale_ups - orphans;
    let parts = [(scale_ups, "failed scale-up"), (orphans, "orphaned binding"), (others, "other finding")];
    let styled = |(count, noun): (usize, &str)| {
        let style = if count == 0 { QUIET } else { Style::new().bold() };
        format!("{style}{}{style:#}", counted(count, noun))
    };
    parts.map(styled).join(", ")
}

fn findings(findings: &[Judged], out: &mut dyn Write) -> io::Result<()> {
    let mut groups: BTreeMap<(Reception, FindingKind, Cause, bool), Vec<&Finding>> = BTreeMap::new();
    for Judged { finding, status } in findings {
        groups.entry((*status, finding.kind, finding.cause, !finding.avoidable)).or_default().push(finding);
    }
    for ((status, kind, cause, unavoidable), mut group) in groups {
        let (style, word) = match status {
            Reception::Surprise => (BAD, "surprise"),
            Reception::Expected => (QUIET, "expected"),
            Reception::Ignored => (QUIET, "ignored "),
        };
        let note = format!("{QUIET}[{kind}: {cause}{}]{QUIET:#}", if unavoidable { ", unavoidable" } else { "" });
        let shown = if group.len() <= SPELT_OUT { group.len() } else { SAMPLE };
        group.sort_by_key(|finding| std::cmp::Reverse(finding.missing));
        for finding in &group[..shown] {
            writeln!(out, "      {style}{word}{style:#}  {} {note}", printable(&sentence(finding)))?;
        }
        if shown < group.len() {
            let missing = group[shown..].iter().map(|finding| finding.missing).fold(0, i64::saturating_add);
            let missing =
                if missing > 0 { format!(", with {} missing", counted(missing, "replica")) } else { String::new() };
            writeln!(
                out,
                "      {style}{word}{style:#}  ... and {} more like these{missing} {note}",
                group.len() - shown
            )?;
        }
    }
    Ok(())
}

fn failures(run: &RunResult, out: &mut dyn Write) -> io::Result<()> {
    let brief = |text: &str| match text.char_indices().nth(LONGEST_VALUE) {
        Some((cut, _)) => printable(&text[..cut]) + "...",
        None => printable(text),
    };
    for failure in run.failures.iter().take(LISTED_FAILURES) {
        let (check, expected, actual) = (printable(&failure.check), brief(&failure.expected), brief(&failure.actual));
        writeln!(out, "      {BAD}unmet{BAD:#}     {check}: expected {expected}, found {actual}")?;
    }
    if run.failures.len() > LISTED_FAILURES {
        writeln!(out, "      {BAD}unmet{BAD:#}     ... and {} more", run.failures.len() - LISTED_FAILURES)?;
    }
    Ok(())
}
