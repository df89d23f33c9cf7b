//! The runs: an overview, and then each scenario with its variants side by side.

use maud::{Markup, PreEscaped, html};

use super::parts::{CHART_BYTES, TABLE_BYTES, badge, lines, text, verdict, within_size};
use crate::report::story::{excerpt, line_text};
use crate::report::versus;
use crate::report::{charts, counted, drill, findings, headline, phrases, sentence};
use crate::results::{FindingStatus, RunDetails, RunResult, Story};

const MAX_DETAILED_RUNS: usize = 80;
const STORY_LINES: usize = 40;
const MAX_EXPLANATIONS: usize = 3;
const LISTED_FINDINGS: usize = 20;
const LISTED_IN_A_DRILL: usize = 8;

/// The runs' positions, scenario by scenario. Those with a failure come first.
fn in_order(runs: &[RunResult]) -> Vec<Vec<usize>> {
    let positions: Vec<usize> = (0..runs.len()).collect();
    let mut scenarios: Vec<Vec<usize>> =
        positions.chunk_by(|one, other| runs[*one].scenario == runs[*other].scenario).map(<[_]>::to_vec).collect();
    scenarios.iter_mut().for_each(|variants| variants.sort_by_key(|at| runs[*at].passed));
    scenarios.sort_by_key(|variants| variants.iter().all(|at| runs[*at].passed));
    scenarios
}

/// The positions of the runs that get charts, each of which takes another run to make.
pub fn runs_to_detail(runs: &[RunResult]) -> Vec<usize> {
    let mut positions = in_order(runs).concat();
    positions.sort_by_key(|at| runs[*at].passed);
    positions.truncate(MAX_DETAILED_RUNS);
    positions
}

pub fn story(story: &Story, open: bool) -> Markup {
    html! { details open[open] {
        summary { "Why: " (text(&story.subject)) }
        @for explanation in story.endings.iter().take(MAX_EXPLANATIONS) {
            p { b { (text(&sentence(&explanation.finding))) } }
            ol { @for step in &explanation.because { li { (text(step)) } } }
        }
        details {
            summary { "The story of " (text(&story.subject)) }
            table { @for line in excerpt(story, STORY_LINES) { tr {
                @match line {
                    Ok(line) => { td.number.narrow { (line.at) } td.quiet.narrow { (line.by) } td { (text(&line_text(line))) } }
                    Err(count) => { td {} td.quiet colspan="2" { (counted(count, "line")) " left out" } }
                }
            } } }
        }
    } }
}

pub fn figures(run: &RunResult, details: &RunDetails) -> Markup {
    html! { .figures {
        @for history in &details.histories { figure {
            figcaption { "Wanted against running" @if let Some(subject) = &history.subject { ", for " (text(subject)) " alone" } }
            (PreEscaped(charts::history(run, details, history)))
        } }
        @if !details.lanes.is_empty() { figure {
            figcaption { "Clusters and shards" @if details.lanes_left_out > 0 { "; " (details.lanes_left_out) " more are left out" } }
            (PreEscaped(charts::lanes(details)))
        } }
    } }
}

fn card(position: usize, run: &RunResult, details: Option<&RunDetails>) -> Markup {
    let unmet =
        phrases::failures(&run.failures).into_iter().map(|line| (badge("unmet", Some(true)), html! { (text(&line)) }));
    let found = findings::lines(run);
    let more = (found.len() > LISTED_FINDINGS)
        .then(|| (html! { span {} }, html! { span.quiet { "More findings are left out; report.json has them all." } }));
    let found = found.into_iter().take(LISTED_FINDINGS).map(|it| {
        let word = badge(findings::status_word(it.status), (it.status == FindingStatus::Surprise).then_some(true));
        (word, html! { (text(&it.text)) " " span.quiet { (it.tag) } })
    });
    let plain = drill::lines(run, LISTED_IN_A_DRILL)
        .into_iter()
        .chain(phrases::notes(run))
        .chain(versus::lines(run))
        .chain(run.warnings.iter().take(5).map(|it| ("warning", it.clone())));
    let plain = plain.map(|(word, line)| (badge(word, None), html! { (text(&line)) }));
    html! { .card id={ "run-" (position) } {
        h3 { (verdict(run.passed)) " " (text(run.variant.as_ref().unwrap_or(&run.scenario))) ": " (text(&headline::of_run(run))) }
        .quiet { "seed " (run.seed) " · " (run.ended_at) " · " (run.metrics.missing_replica_seconds) " replica-seconds missing · " (run.metrics.replicas_stopped) " stopped" }
        (lines(found.chain(more).chain(unmet).chain(plain)))
        @if let Some(details) = details { (figures(run, details)) } @else { p.quiet { "Its charts are left out. Run it alone to see them." } }
        @for (rank, it) in details.iter().flat_map(|details| &details.stories).enumerate() { (story(it, rank == 0 && !run.passed)) }
    } }
}

fn overview(runs: &[RunResult]) -> Markup {
    let mut positions = in_order(runs).concat();
    positions.sort_by_key(|at| runs[*at].passed);
    let rows = positions.into_iter().map(|at| (at, &runs[at])).map(|(at, run)| {
        html! { tr {
            td.narrow { (verdict(run.passed)) } td { a href={ "#run-" (at) } { (text(&run.label())) } }
            td { (text(&headline::of_run(run))) }
        } }
    });
    let (rows, note) = within_size(TABLE_BYTES, rows, "runs");
    html! { details.card open[runs.len() <= 12] {
        summary { "All " (runs.len()) " runs" }
        table { tr { th {} th { "Run" } th { "At worst" } } (rows) } (note)
    } }
}

pub fn all(runs: &[RunResult], run_details: &[Option<RunDetails>]) -> Markup {
    let details = |at: usize| run_details.get(at).and_then(Option::as_ref);
    let mut room = CHART_BYTES + 3 * TABLE_BYTES;
    let mut section = |variants: &[usize]| {
        let (cards, note) =
            within_size(room, variants.iter().map(|at| card(*at, &runs[*at], details(*at))), "variants");
        let description = variants.iter().find_map(|at| details(*at)?.description.as_ref());
        let section = html! {
            h2 { (text(&runs[variants[0]].scenario)) } @if let Some(it) = description { p { (text(it)) } } .cards { (cards) } (note)
        };
        room = room.saturating_sub(section.0.len());
        (!cards.0.is_empty()).then_some(section)
    };
    let scenarios = in_order(runs);
    let sections: Vec<Markup> = scenarios.iter().map_while(|variants| section(variants)).collect();
    html! {
        @if runs.len() > 1 { (overview(runs)) }
        @for section in &sections { (section) }
        @if sections.len() < scenarios.len() { p.quiet { (scenarios.len() - sections.len()) " more scenarios are left out; report.json has them all." } }
    }
}
