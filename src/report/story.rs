//! A story on the terminal.

use std::io::{self, Write};

use super::text::{BAD, BOLD, QUIET};
use super::{counted, printable, sentence, tag};
use crate::fleet::Time;
use crate::results::{Line, RunResult, Story, Verdicts};

/// Of a longer story, only the lines around its findings are shown unless all are asked for.
const MAX_LINES: usize = 120;
const MAX_EXPLANATIONS: usize = 10;
const MAX_PROLOGUE: usize = 4;
/// A cause or a decision is shown from this many times as far as a detail.
const KEY_LINE_REACH: usize = 20;

pub fn line_text(line: &Line) -> String {
    if line.times > 1 {
        format!("{} ({} times, until {})", line.text, line.times, line.last.to_the_second())
    } else {
        line.text.clone()
    }
}

/// How many lines tell of the first placement, if something happens later and that placement is not what went wrong.
fn prologue(story: &Story) -> usize {
    let first_event =
        story.lines.iter().position(|it| it.at > Time::ZERO && ["scenario", "deviation"].contains(&it.by));
    let mut asked = story.endings.iter().map(|it| it.finding.since).chain(story.verdicts.iter().map(|it| it.at));
    first_event.filter(|count| *count > MAX_PROLOGUE && asked.all(|at| at >= story.lines[*count].at)).unwrap_or(0)
}

/// At most `most` lines: causes and decisions first, and of each the nearest to where the findings begin. `Err` counts a
/// stretch that is left out.
pub fn excerpt(story: &Story, most: usize) -> Vec<Result<&Line, usize>> {
    let start = |since: Time| story.lines.partition_point(|line| line.at < since);
    let findings = story.endings.iter().take(MAX_EXPLANATIONS).map(|it| it.finding.since);
    let skipped = if most == usize::MAX { 0 } else { prologue(story) };
    let anchors: Vec<usize> = findings.chain(story.verdicts.iter().map(|it| it.at)).map(start).collect();
    // What follows an anchor says more than what leads up to it.
    let distance = |at: usize| {
        anchors.iter().map(|anchor| if at < *anchor { 3 * (anchor - at) } else { at - anchor }).min().unwrap_or(at)
    };
    let mut nearest: Vec<usize> = (0..story.lines.len()).filter(|at| *at == 0 || *at >= skipped).collect();
    nearest.sort_by_key(|at| if story.lines[*at].is_key { distance(*at) / KEY_LINE_REACH } else { distance(*at) });
    nearest.truncate(most);
    nearest.sort_unstable();
    let (mut excerpt, mut next) = (Vec::new(), 0);
    for at in nearest.into_iter().chain([story.lines.len()]) {
        excerpt.extend((at > next).then(|| Err(at - next)));
        excerpt.extend(story.lines.get(at).map(Ok));
        next = at + 1;
    }
    excerpt
}

pub fn write(run: &RunResult, story: &Story, all: bool, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{BOLD}{} in {}, seed {}{BOLD:#}\n", printable(&story.subject), printable(&run.label()), run.seed)?;
    let lines = excerpt(story, if all { usize::MAX } else { MAX_LINES });
    let width = lines.iter().flatten().map(|line| line.at.to_string().len()).max().unwrap_or(0);
    for line in lines {
        match line {
            Ok(line) => writeln!(
                out,
                "{:>width$}  {QUIET}{:11}{QUIET:#} {}",
                line.at.to_string(),
                line.by,
                printable(&line_text(line))
            )?,
            Err(count) => writeln!(
                out,
                "{QUIET}{:>width$}  {} left out; --all shows them{QUIET:#}",
                "...",
                counted(count, "line")
            )?,
        }
    }
    story.verdicts.iter().try_for_each(|verdicts| table(verdicts, out))?;
    let shown = if all { usize::MAX } else { MAX_EXPLANATIONS };
    for explanation in story.endings.iter().take(shown) {
        writeln!(
            out,
            "\n{BAD}{}{BAD:#} {QUIET}[{}]{QUIET:#}",
            printable(&sentence(&explanation.finding)),
            tag(&explanation.finding)
        )?;
        explanation.because.iter().try_for_each(|step| writeln!(out, "  - {}", printable(step)))?;
    }
    for note in run.notes.iter().filter(|it| it.subject == story.subject).take(shown) {
        writeln!(out, "\n{QUIET}note{QUIET:#}  {}", printable(&sentence(note)))?;
    }
    match story.endings.len() {
        0 => writeln!(out, "\nNo finding is about {}.", printable(&story.subject)),
        count if count > shown => {
            writeln!(out, "\n... and {}; --all shows them", counted(count - shown, "more finding"))
        }
        _ => Ok(()),
    }
}

fn table(verdicts: &Verdicts, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{BOLD}At {}: {}{BOLD:#}", verdicts.at, printable(&verdicts.heading))?;
    let head = ["", "verdict", "figures", "share", "running", "view against truth"].map(str::to_owned);
    let cells = verdicts.rows.iter().map(|row| {
        let share = row.share.map_or("-".to_owned(), |share| share.to_string());
        [
            &row.name,
            &*row.verdict,
            &row.figures.join(", "),
            &share,
            &row.running.to_string(),
            &row.differences.join("; "),
        ]
        .map(printable)
    });
    let rows: Vec<[String; 6]> = [head].into_iter().chain(cells).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(80);
    let widths = [0, 1, 2, 3, 4, 5].map(width);
    for (row, style) in rows.iter().zip([QUIET].into_iter().chain(std::iter::repeat(anstyle::Style::new()))) {
        let padded: Vec<String> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(out, "  {style}{}{style:#}", padded.join("  ").trim_end())?;
    }
    Ok(())
}
