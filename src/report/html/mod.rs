//! One page that opens offline. It has no scripts, and the template escapes all text.

mod runs;

use std::io::{self, Write};

use maud::{DOCTYPE, Markup, PreEscaped, html};
pub use runs::worth_exhibiting;

use super::charts::SweepChart;
use super::{brief, phrases};
use crate::results::{Comparison, Exhibit, Point, Results, Standing, Sweep};

/// Each section stops at its share of 5 MB.
const TABLE_BYTES: usize = 300_000;
const CHART_BYTES: usize = 2_500_000;
const LONGEST_TEXT: usize = 400;

fn text(text: &str) -> String {
    brief(text, LONGEST_TEXT)
}

fn badge(word: &str, is_bad: Option<bool>) -> Markup {
    html! { span.badge.bad[is_bad == Some(true)].good[is_bad == Some(false)] { (word) } }
}

fn verdict(passed: bool) -> Markup {
    badge(if passed { "pass" } else { "FAIL" }, Some(!passed))
}

/// The first of the parts that fit in that many bytes, and a note on how many do not.
fn within(bytes: usize, parts: impl ExactSizeIterator<Item = Markup>, what: &str) -> (Markup, Markup) {
    let (all, mut used) = (parts.len(), 0);
    let fits = |part: &Markup| {
        used += part.0.len();
        used <= bytes
    };
    let shown: Vec<Markup> = parts.take_while(fits).collect();
    let note = html! { @if shown.len() < all { p.quiet { (all - shown.len()) " more " (what) " are left out; report.json has them all." } } };
    (html! { @for part in shown { (part) } }, note)
}

fn lines(lines: impl IntoIterator<Item = (Markup, Markup)>) -> Markup {
    html! { ul.lines { @for (word, line) in lines { li { (word) span { (line) } } } } }
}

fn errors(results: &Results) -> Markup {
    let messages: Vec<String> =
        results.errors.iter().map(|it| it.message.clone()).chain(results.broken.iter().map(phrases::broken)).collect();
    let blocks =
        messages.iter().map(|message| html! { pre { @for line in message.lines().take(20) { (text(line)) "\n" } } });
    let (blocks, note) = within(TABLE_BYTES, blocks, "errors");
    html! { @if !messages.is_empty() { h2 { "Errors" } .card { (blocks) (note) } } }
}

fn comparison(comparison: &Comparison) -> Markup {
    let rows = comparison.differences.iter().map(|it| {
        let is_bad = (it.standing <= Standing::Better).then_some(it.standing != Standing::Better);
        html! { tr {
            td.narrow { (badge(&it.standing.to_string(), is_bad)) } td { (text(&it.run)) } td { (text(&it.what)) }
            td.number { (text(&it.before)) } td.number { (text(&it.after)) }
        } }
    });
    let (rows, note) = within(TABLE_BYTES, rows, "differences");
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
            h3 { @if sweep.partial && point.failed == 0 { (badge("partial", None)) } @else { (verdict(point.failed == 0)) } " " (text(&point.key.label())) }
            .quiet { (phrases::failure_rate(point)) }
            (lines(details))
        } }
    });
    let (cards, more_points) = within(3 * TABLE_BYTES, cards, "points");
    let figures = charts
        .iter()
        .map(|chart| html! { .card role="img" aria-label=(text(&chart.title)) { (PreEscaped(&chart.svg)) } });
    let (figures, more_charts) = within(CHART_BYTES, figures, "charts");
    let claims = sweep.thresholds.iter().map(|it| html! { p { (text(&phrases::threshold(it))) } });
    let (claims, more_claims) = within(TABLE_BYTES, claims, "thresholds");
    html! {
        @if !sweep.thresholds.is_empty() { h2 { "Thresholds" } .card { (claims) (more_claims) } }
        h2 { "Charts" } .cards { (figures) } (more_charts)
        h2 { "Points" } .cards { (cards) } (more_points)
    }
}

/// `exhibits` has an entry for each run.
pub fn write(
    results: &Results,
    exhibits: &[Option<Exhibit>],
    charts: &[SweepChart],
    out: &mut dyn Write,
) -> io::Result<()> {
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
                h1 { "fleetsim report" }
                p { (verdict(results.passed())) " " (phrases::verdict(results)) }
                (errors(results))
                @if let Some(it) = &results.comparison { (comparison(it)) }
                @if let Some(it) = &results.sweep { (sweep(it, charts)) } @else { (runs::all(&results.runs, exhibits)) }
            } }
        }
    };
    writeln!(out, "{}", page.0)
}
