//! The page, with its sections on errors, a baseline and a sweep.

use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::parts::{CHART_BYTES, TABLE_BYTES, badge, lines, text, verdict, within_size};
use super::{outages, runs};
use crate::report::charts::SweepChart;
use crate::report::{conclusion, groups, phrases, preview, truncated};
use crate::results::{
    BaselineStatus, Comparison, Explored, FailureGroup, Point, Preview, Results, RunDetails, RunResult, Sweep,
};

fn errors(results: &Results) -> Markup {
    let messages: Vec<String> =
        results.errors.iter().map(|it| it.message.clone()).chain(results.broken.iter().map(phrases::broken)).collect();
    let blocks =
        messages.iter().map(|message| html! { pre { @for line in message.lines().take(20) { (text(line)) "\n" } } });
    let (blocks, note) = within_size(TABLE_BYTES, blocks, "errors");
    html! { @if !messages.is_empty() { h2 { "Errors" } .card { (blocks) (note) } } }
}

fn failures(all: &[FailureGroup]) -> Markup {
    let cards = groups::entries(all).into_iter().map(|(group, details)| {
        let details = details.into_iter().map(|(word, line)| (badge(word, None), html! { (text(&line)) }));
        html! { .card {
            h3 { (badge(groups::status_word(group), (!group.accepted).then_some(true))) " " (text(&groups::headline(group))) }
            (lines(details))
            @if let Some(story) = &group.story {
                details { summary { "The story" } pre { @for line in story.lines().take(200) { (text(line)) "\n" } } }
            }
        } }
    });
    let (cards, note) = within_size(TABLE_BYTES, cards, "groups");
    html! { @if !all.is_empty() { h2 { "Failures by cause" } (cards) (note) } }
}

fn explored(all: &[Explored]) -> Markup {
    let rows = all.iter().map(|it| {
        html! { tr { td { (text(&it.label())) } td { (groups::reach(it)) @for (_, note) in groups::notes(it) { br; (text(&note)) } } } }
    });
    let (rows, note) = within_size(TABLE_BYTES, rows, "stories");
    html! { h2 { "Explored" } .card { table { (rows) } (note) } }
}

fn comparison(comparison: &Comparison) -> Markup {
    let rows = comparison.differences.iter().map(|it| {
        let is_bad = (it.standing <= BaselineStatus::Better).then_some(it.standing != BaselineStatus::Better);
        html! { tr {
            td.narrow { (badge(&it.standing.to_string(), is_bad)) } td { (text(&it.run)) } td { (text(&it.what)) }
            td.number { (text(&it.before)) } td.number { (text(&it.after)) }
        } }
    });
    let (rows, note) = within_size(TABLE_BYTES, rows, "differences");
    html! {
        h2 { (phrases::comparison(comparison)) }
        @if !comparison.differences.is_empty() {
            .card { table { tr { th {} th { "Run" } th { "What" } th.number { "Before" } th.number { "After" } } (rows) } (note) }
        }
    }
}

fn sweep(sweep: &Sweep, charts: &[SweepChart]) -> Markup {
    let mut points: Vec<&Point> = sweep.points.iter().filter(|point| point.runs > 0).collect();
    points.sort_by_key(|point| point.failed == 0);
    let cards = points.into_iter().map(|point| {
        let details = phrases::point_details(point).into_iter().map(|(word, line)| (badge(word, None), html! { (text(&line)) }));
        html! { .card {
            h3 { @if sweep.partial && point.failed == 0 { (badge("partial", None)) } @else { (verdict(point.passed())) } " " (text(&point.key.label())) }
            .quiet { (phrases::failure_rate(point)) }
            (lines(details))
        } }
    });
    let (cards, more_points) = within_size(3 * TABLE_BYTES, cards, "points");
    let figures = charts
        .iter()
        .map(|chart| html! { .card role="img" aria-label=(text(&chart.title)) { (PreEscaped(&chart.svg)) } });
    let (figures, more_charts) = within_size(CHART_BYTES, figures, "charts");
    let claims = sweep.thresholds.iter().map(|it| html! { p { (text(&phrases::threshold(it))) } });
    let (claims, more_claims) = within_size(TABLE_BYTES, claims, "thresholds");
    html! {
        @if !sweep.thresholds.is_empty() { h2 { "Thresholds" } .card { (claims) (more_claims) } }
        h2 { "Charts" } .cards { (figures) } (more_charts)
        h2 { "Points" } .cards { (cards) } (more_points)
    }
}

fn change(change: &Preview, run: &RunResult, details: Option<&RunDetails>) -> Markup {
    html! {
        .cards.spaced { @for (_, title, all) in preview::sections(change, run) {
            @let (items, note) = within_size(TABLE_BYTES / 30, all.iter().map(|it| html! { li { (text(it)) } }), "lines");
            .card { h3 { (title) } ul { (items) } (note) }
        } }
        @if let Some(details) = details { .card.spaced { (runs::figures(run, details)) @for it in &details.stories { (runs::story(it, false)) } } }
    }
}

/// `run_details` has an entry for each run.
pub fn write(
    results: &Results,
    run_details: &[Option<RunDetails>],
    charts: &[SweepChart],
    out: &mut dyn Write,
) -> io::Result<()> {
    let (lead, counts) = (conclusion::of(results), phrases::verdict(results));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "fleetsim: " (phrases::verdict(results)) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { main {
                p.quiet { "fleetsim report" }
                h1 { @if results.is_inconclusive() { (badge("partial", None)) } @else { (verdict(results.passed())) } " " (truncated(lead.as_ref().unwrap_or(&counts), 600)) }
                @if lead.is_some() && results.preview.is_none() { p { (counts) } }
                (errors(results))
                (failures(results.groups()))
                @if let Some(it) = &results.comparison { (comparison(it)) }
                @if let Some(it) = &results.sweep { (sweep(it, charts)) }
                @if let Some(it) = &results.explored { (explored(it)) }
                @match results.preview.as_ref().zip(results.runs.first()) {
                    Some((it, run)) => (change(it, run, run_details.first().and_then(Option::as_ref))),
                    None => (runs::all(&results.runs, run_details)),
                }
                (outages::table(results.outages()))
                (outages::picture(results.outages()))
                @for (title, all) in crate::report::outages::remarks(results) {
                    @let (items, note) = within_size(TABLE_BYTES / 30, all.iter().map(|it| html! { li { (text(it)) } }), "lines");
                    .card.spaced { h3 { (title) } ul { (items) } (note) }
                }
            } }
        }
    };
    writeln!(out, "{}", page.0)
}
