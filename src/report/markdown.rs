//! A summary that fits a pull-request comment, however large the run.

use std::io::{self, Write};

use super::{conclusion, counted, drill, findings, groups, headline, outages, phrases, preview, truncated, versus};
use crate::results::{
    Comparison, Difference, Explored, FailureGroup, FindingStatus, Outage, Point, Results, RunResult,
};

/// Six sections of this many bytes stay under GitHub's 65,536 characters for a comment.
const SECTION_BYTES: usize = 10_500;
/// A preview has more sections than that.
const PREVIEW_SECTION_BYTES: usize = 5_000;
const REMARK_BYTES: usize = 2_000;
const MAX_TEXT_LENGTH: usize = 500;
const MAX_COMMAND_LENGTH: usize = 1_500;

/// Entities keep markup from being read, and `<code>` keeps names from becoming links and mentions.
fn code(text: &str) -> String {
    code_within(MAX_TEXT_LENGTH, text)
}

fn code_within(length: usize, text: &str) -> String {
    let chars: Vec<char> = truncated(text, length).chars().collect();
    let is_in_a_word =
        |at: usize| at > 0 && chars[at - 1].is_alphanumeric() && chars.get(at + 1).is_some_and(|c| c.is_alphanumeric());
    let escaped = chars.iter().enumerate().map(|(at, c)| match c {
        '_' if is_in_a_word(at) => c.to_string(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        ':' if chars.get(at + 1) == Some(&'/') => "&#58;".to_owned(),
        _ if "&\\`*_[]|~$@".contains(*c) => format!("&#{};", u32::from(*c)),
        _ => c.to_string(),
    });
    format!("<code>{}</code>", escaped.collect::<String>())
}

/// Writes as many of the items as fit, and counts the rest.
fn section(head: &str, items: Vec<String>, out: &mut dyn Write) -> io::Result<()> {
    section_within(SECTION_BYTES, head, items, out)
}

fn section_within(bytes: usize, head: &str, items: Vec<String>, out: &mut dyn Write) -> io::Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let mut room = Some(bytes);
    let fits = |item: &&String| {
        room = room.and_then(|room| room.checked_sub(item.len() + 1));
        room.is_some()
    };
    let shown: Vec<&str> = items.iter().take_while(fits).map(String::as_str).collect();
    writeln!(out, "\n{head}{}", shown.join("\n"))?;
    match items.len() - shown.len() {
        0 => Ok(()),
        more => writeln!(out, "\n... and {more} more, which `report.json` has."),
    }
}

fn details(label: &str, lines: impl Iterator<Item = (&'static str, String)>) -> String {
    lines
        .take(6)
        .fold(format!("- {}", code(label)), |text, (word, line)| format!("{text}\n  - {word}: {}", code(&line)))
}

fn run_details(run: &RunResult) -> String {
    let unmet = phrases::failures(&run.failures).into_iter().take(3).map(|text| ("unmet", text));
    let surprises = findings::lines(run).into_iter().filter(|it| it.status == FindingStatus::Surprise);
    details(
        &run.label(),
        (surprises.map(|it| ("surprise", it.text)).take(3))
            .chain(versus::lines(run).into_iter().take(1))
            .chain(unmet)
            .chain(phrases::notes(run))
            .chain(drill::lines(run, 1)),
    )
}

fn mark(passed: bool) -> &'static str {
    if passed { "pass" } else { "**FAIL**" }
}

fn comparison(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n### {}", phrases::comparison(comparison))?;
    let row = |Difference { standing, run, what, before, after }: &Difference| {
        let cells = [run, what, before, after].map(|text| if text.is_empty() { String::new() } else { code(text) });
        format!("| {standing} | {} |", cells.join(" | "))
    };
    let (digests, others): (Vec<&Difference>, Vec<&Difference>) =
        comparison.differences.iter().partition(|it| it.what == "digest");
    section("| | Run | What | Before | After |\n|---|---|---|--:|--:|\n", others.into_iter().map(row).collect(), out)?;
    match digests.len() {
        0 => Ok(()),
        count => {
            writeln!(out, "\nThe digest of {} has changed, which by itself is no regression.", counted(count, "run"))
        }
    }
}

fn outage_table(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let row = |it: &Outage| {
        let [name, short, recovery, advice] = outages::cells(it);
        let (replay, lines): (Vec<_>, Vec<_>) =
            outages::details(it).into_iter().partition(|(word, _)| *word == "explain");
        let shown = |(word, text): &(&str, String)| match ["remedy", "explain"].contains(word) {
            true if text.len() > MAX_COMMAND_LENGTH => "too long to show; `report.json` has it".to_owned(),
            true => code_within(MAX_COMMAND_LENGTH, text),
            false => code(text),
        };
        let [replay, remedy] = [replay, lines].map(|lines| lines.iter().map(shown).collect::<Vec<_>>().join("<br>"));
        let (word, gap) =
            (if it.accepted { "known" } else { mark(it.survived) }, if remedy.is_empty() { "" } else { "<br>" });
        format!("| {word} | {} | {} | {recovery} | {advice}{gap}{remedy} | {replay} |", code(&name), code(&short))
    };
    let head = format!("### Outages\n\n| | {} | Explain |\n|---|---|---|--:|---|---|\n", outages::COLUMNS.join(" | "));
    section(&head, outages::in_order(results.outages()).into_iter().map(row).collect(), out)?;
    outages::remarks(results).try_for_each(|(title, lines)| {
        let items = lines.iter().map(|it| format!("- {}", code(it))).collect();
        section_within(REMARK_BYTES, &format!("### {title}\n\n"), items, out)
    })
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let outcome = match () {
        () if results.is_inconclusive() => "no failure so far",
        () if results.passed() => "passed",
        () => "FAILED",
    };
    writeln!(out, "## fleetsim: {outcome}")?;
    conclusion::of(results).iter().try_for_each(|it| writeln!(out, "\n**{}**", code(it)))?;
    if let Some((change, run)) = results.preview.as_ref().zip(results.runs.first()) {
        for (_, title, lines) in preview::sections(change, run) {
            let items = lines.iter().map(|it| format!("- {}", code(it))).collect();
            section_within(PREVIEW_SECTION_BYTES, &format!("### {title}\n\n"), items, out)?;
        }
        return outage_table(results, out);
    }
    writeln!(out, "\n{}", phrases::verdict(results))?;
    outage_table(results, out)?;
    let errors =
        results.errors.iter().map(|it| format!("{}: {}", it.file, it.message.lines().next().unwrap_or_default()));
    let errors = errors.chain(results.broken.iter().map(phrases::broken)).map(|text| format!("- {}", code(&text)));
    section("### Errors\n\n", errors.collect(), out)?;
    let group = |(it, lines): (&FailureGroup, Vec<(&'static str, String)>)| {
        details(&format!("{}, {}", groups::status_word(it), groups::headline(it)), lines.into_iter())
    };
    section("### Failures by cause\n\n", groups::entries(results.groups()).into_iter().map(group).collect(), out)?;
    let search =
        |it: &Explored| details(&it.label(), [("reach", groups::reach(it))].into_iter().chain(groups::notes(it)));
    section("### Explored\n\n", results.explored.iter().flatten().map(search).collect(), out)?;
    let failed_points = results.points().iter().filter(|point| !point.passed());
    let failed_points =
        failed_points.map(|point| details(&point.key.label(), phrases::point_details(point).into_iter().rev()));
    section(
        "### Failures\n\n",
        results.runs.iter().filter(|run| !run.passed).map(run_details).chain(failed_points).collect(),
        out,
    )?;
    results.comparison.iter().try_for_each(|it| comparison(it, out))?;
    let thresholds = results.sweep.iter().flat_map(|sweep| &sweep.thresholds);
    section("### Thresholds\n\n", thresholds.map(|it| format!("- {}", code(&phrases::threshold(it)))).collect(), out)?;

    let mut runs: Vec<&RunResult> = results.runs.iter().collect();
    runs.sort_by_key(|run| run.passed);
    let row = |run: &RunResult| {
        let missing = run.metrics.missing_replica_seconds;
        format!("| {} | {} | {} | {missing} |", mark(run.passed), code(&run.label()), code(&headline::of_run(run)))
    };
    let head = "| | Run | At worst | Missing replica-seconds |\n|---|---|---|--:|\n";
    section(&format!("### Runs\n\n{head}"), runs.into_iter().map(row).collect(), out)?;
    let mut points: Vec<&Point> = results.points().iter().filter(|point| point.runs > 0).collect();
    points.sort_by_key(|point| point.failed == 0);
    let row = |point: &Point| {
        let verdict = if results.is_partial() && point.failed == 0 { "partial" } else { mark(point.passed()) };
        let findings = counted(point.findings.values().sum::<u64>(), "finding");
        format!("| {verdict} | {} | {} | {findings} |", code(&point.key.label()), phrases::failure_rate(point))
    };
    section(
        "### Points\n\n| | Point | Runs | Findings |\n|---|---|---|--:|\n",
        points.into_iter().map(row).collect(),
        out,
    )
}
