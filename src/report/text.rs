//! The terminal report. It is always styled; the caller's stream drops the colours where they are unwanted.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::findings::{self, FindingLine};
use super::{conclusion, drill, first_of, groups, headline, outages, phrases, preview, printable, truncated, versus};
use crate::results::{
    BaselineStatus, Comparison, Difference, Explored, FailureGroup, FindingStatus, Outage, Results, RunResult, Sweep,
};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
const MAX_LABEL_WIDTH: usize = 60;
const LISTED_IN_A_DRILL: usize = 5;
/// With their details, these fill one screen.
const LISTED_OUTAGES: usize = 8;
const LISTED_IN_A_PREVIEW: usize = 10;
const LISTED_DIFFERENCES: usize = 40;

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    groups::entries(results.groups()).iter().try_for_each(|(it, details)| group(it, details, out))?;
    results.explored.iter().try_for_each(|it| explored(it, results.groups(), out))?;
    let width = widest(results.runs.iter().map(RunResult::label));
    if results.survey.is_some() || results.preview.is_some() {
        writeln!(out, "{BOLD}{}{BOLD:#}", printable(&conclusion::of(results).unwrap_or_default()))?;
    }
    match results.preview.as_ref().zip(results.runs.first()) {
        Some((change, run)) => sections(preview::sections(change, run), out)?,
        None => results.runs.iter().try_for_each(|it| run(it, width, out))?,
    }
    outage_table(results.outages(), out)?;
    for note in results.survey.iter().flat_map(|it| &it.notes) {
        writeln!(out, "{QUIET}note{QUIET:#}  {}", printable(note))?;
    }
    results.sweep.iter().try_for_each(|it| sweep(it, out))?;
    for broken in &results.broken {
        writeln!(out, "{BAD}BROKE{BAD:#} {}", printable(&phrases::broken(broken)))?;
    }
    results.comparison.iter().try_for_each(|it| comparison(it, out))?;
    let (style, gap) = (
        if results.passed() { GOOD } else { BAD },
        if results.counts().0 == 0 && results.explored.is_none() && results.survey.is_none() { "" } else { "\n" },
    );
    writeln!(out, "{gap}{style}{}{style:#}", phrases::verdict(results))
}

fn widest(labels: impl Iterator<Item = String>) -> usize {
    labels.map(|label| printable(&label).chars().count()).max().unwrap_or(0).min(MAX_LABEL_WIDTH)
}

fn detail(style: Style, word: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "      {style}{word:8}{style:#}  {}", printable(text))
}

fn run(run: &RunResult, width: usize, out: &mut dyn Write) -> io::Result<()> {
    let (style, verdict) = if run.passed { (GOOD, "pass") } else { (BAD, "FAIL") };
    writeln!(
        out,
        "{style}{verdict}{style:#}  {:width$}  {}",
        printable(&run.label()),
        printable(&headline::of_run(run))
    )?;
    for FindingLine { status, text, tag } in findings::lines(run) {
        let (style, word) =
            (if status == FindingStatus::Surprise { BAD } else { QUIET }, findings::status_word(status));
        writeln!(out, "      {style}{word:8}{style:#}  {} {QUIET}[{tag}]{QUIET:#}", printable(&text))?;
    }
    let mut plain = phrases::notes(run).chain(drill::lines(run, LISTED_IN_A_DRILL)).chain(versus::lines(run));
    plain.try_for_each(|(word, text)| detail(QUIET, word, &text, out))?;
    phrases::failures(&run.failures).iter().try_for_each(|text| detail(BAD, "unmet", text, out))
}

fn sections(all: Vec<(&str, &str, Vec<String>)>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out)?;
    for (word, _, lines) in all {
        let style = if word == "breaks" { BAD } else { QUIET };
        let more = lines
            .len()
            .checked_sub(LISTED_IN_A_PREVIEW + 1)
            .map(|more| format!("... and {} more; the JSON report has all", more + 1));
        for line in lines.into_iter().take(LISTED_IN_A_PREVIEW).chain(more) {
            writeln!(out, "{style}{word:8}{style:#}  {}", printable(&line))?;
        }
    }
    Ok(())
}

fn outage_table(all: &[Outage], out: &mut dyn Write) -> io::Result<()> {
    let all = outages::in_order(all);
    let (shown, rest) = all.split_at(all.len().min(LISTED_OUTAGES));
    let head = outages::COLUMNS.map(str::to_lowercase);
    let rows: Vec<[String; 4]> = shown.iter().map(|it| outages::cells(it)).collect();
    let widths = [0, 1, 2, 3].map(|column| widest(rows.iter().chain([&head]).map(|row| row[column].clone())));
    let padded = |row: &[String; 4]| {
        let cells: Vec<String> =
            row.iter().zip(widths).map(|(cell, width)| format!("{:width$}", printable(cell))).collect();
        cells.join("  ").trim_end().to_owned()
    };
    if !shown.is_empty() {
        writeln!(out, "\n      {QUIET}{}{QUIET:#}", padded(&head))?;
    }
    for (outage, row) in shown.iter().zip(&rows) {
        let style = if outage.survived {
            GOOD
        } else if outage.accepted {
            QUIET
        } else {
            BAD
        };
        writeln!(out, "{style}{:5}{style:#} {}", outages::status_word(outage), padded(row))?;
        for (word, text) in outages::details(outage) {
            writeln!(out, "        {QUIET}{word:8}{QUIET:#}  {}", printable(&text))?;
        }
    }
    let (survived, failed): (Vec<&Outage>, Vec<&Outage>) = rest.iter().partition(|it| it.survived);
    if !failed.is_empty() {
        writeln!(
            out,
            "{BAD}...{BAD:#}   also not survived: {}",
            printable(&first_of(failed.iter().map(|it| it.label()), 3 * LISTED_OUTAGES))
        )?;
    }
    match survived.iter().map(|it| it.recovery).max() {
        Some(slowest) => writeln!(
            out,
            "...   {} more survived, within {}; --out lists them",
            survived.len(),
            outages::recovery(slowest)
        ),
        None => Ok(()),
    }
}

fn group(group: &FailureGroup, details: &[(&str, String)], out: &mut dyn Write) -> io::Result<()> {
    let style = if group.accepted { QUIET } else { BAD };
    writeln!(out, "{style}{:5}{style:#} {}", groups::status_word(group), printable(&groups::headline(group)))?;
    details.iter().try_for_each(|(word, text)| detail(QUIET, word, text, out))?;
    // The story of a search is the user's own, and its deviations are shown already.
    if let Some(story) =
        group.story.as_ref().filter(|_| group.file.is_none() && group.deviations.is_none() && !group.accepted)
    {
        writeln!(out)?;
        story.lines().try_for_each(|line| writeln!(out, "{}", format!("      {}", printable(line)).trim_end()))?;
    }
    writeln!(out)
}

fn explored(all: &[Explored], failures: &[FailureGroup], out: &mut dyn Write) -> io::Result<()> {
    let width = widest(all.iter().map(Explored::label));
    for it in all {
        let (style, verdict) = match (it.fails(failures), it.exhaustive) {
            (true, _) => (BAD, "FAIL"),
            (false, true) => (GOOD, "pass"),
            (false, false) => (QUIET, "part"),
        };
        writeln!(out, "{style}{verdict}{style:#}  {:width$}  {}", printable(&it.label()), groups::reach(it))?;
        groups::notes(it).iter().try_for_each(|(word, text)| detail(QUIET, word, text, out))?;
    }
    if failures.iter().any(FailureGroup::is_unavoidable) {
        writeln!(
            out,
            "{QUIET}--set expect.ignore_unavoidable=true drops what no scheduler could have avoided.{QUIET:#}"
        )?;
    }
    match failures.iter().any(|it| it.file.is_none()) {
        true => writeln!(out, "{QUIET}--out DIR writes each failure as a scenario.{QUIET:#}"),
        false => Ok(()),
    }
}

fn sweep(sweep: &Sweep, out: &mut dyn Write) -> io::Result<()> {
    let width = widest(sweep.points.iter().map(|point| point.key.label()));
    for point in sweep.points.iter().filter(|point| point.runs > 0) {
        let (style, verdict) = match (point.failed, sweep.partial) {
            (0, false) => (GOOD, "pass"),
            (0, true) => (QUIET, "part"),
            _ if point.is_accepted => (QUIET, "same"),
            _ => (BAD, "FAIL"),
        };
        writeln!(
            out,
            "{style}{verdict}{style:#}  {:width$}  {}",
            printable(&point.key.label()),
            phrases::failure_rate(point)
        )?;
        phrases::point_details(point).iter().try_for_each(|(word, text)| detail(QUIET, word, text, out))?;
    }
    if !sweep.thresholds.is_empty() {
        writeln!(out)?;
    }
    sweep.thresholds.iter().try_for_each(|it| writeln!(out, "{BOLD}{}{BOLD:#}", printable(&phrases::threshold(it))))
}

fn comparison(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{BOLD}{}{BOLD:#}", phrases::comparison(comparison))?;
    let shown = &comparison.differences[..comparison.differences.len().min(LISTED_DIFFERENCES)];
    let column = |cell: fn(&Difference) -> &String| widest(shown.iter().map(|it| cell(it).clone()));
    let (runs, whats, befores) =
        (column(|it| &it.run), column(|it| &it.what), column(|it| &it.before).max("before".len()));
    if !shown.is_empty() {
        writeln!(out, "{QUIET}{:8} {:runs$}  {:whats$}  {:>befores$}  after{QUIET:#}", "", "", "", "before")?;
    }
    for Difference { standing, run, what, before, after } in shown {
        let style = match standing {
            BaselineStatus::Worse | BaselineStatus::Missing => BAD,
            BaselineStatus::Better => GOOD,
            _ => QUIET,
        };
        let line =
            format!("{:runs$}  {:whats$}  {before:>befores$}  {after}", truncated(run, 200), truncated(what, 200));
        writeln!(out, "{style}{standing:8}{style:#} {}", printable(line.trim_end()))?;
    }
    match comparison.differences.len() - shown.len() {
        0 => Ok(()),
        more => writeln!(out, "... and {more} more; the JSON report has all"),
    }
}
