//! Outages: a table, and a picture of which demands each leaves short.

use std::collections::BTreeMap;

use itertools::Itertools;
use maud::{Markup, html};

use super::parts::{TABLE_BYTES, badge, text, within_size};
use crate::fleet::Name;
use crate::report::{counted, outages, truncated};
use crate::results::{Outage, OutageDip};

const PICTURED_OUTAGES: usize = 24;
const PICTURED_DEMANDS: usize = 14;
/// Outages that are survived are folded away beyond this many rows.
const OPEN_ROWS: usize = 12;

fn status(outage: &Outage) -> Markup {
    badge(outages::status_word(outage), (!outage.accepted).then_some(!outage.survived))
}

/// The shade says how short, and the border and the words say for how long.
fn cell(dip: &OutageDip) -> Markup {
    let shade = match dip.lowest * 100 / dip.wanted.max(1) {
        _ if dip.lowest == 0 => "down",
        0..=50 => "deep",
        51..=75 => "low",
        _ => "slight",
    };
    html! { td.(shade).lasting[dip.recovery.is_none()] { b { (dip.lowest) "/" (dip.wanted) } br; (outages::recovery(dip.recovery)) } }
}

pub fn picture(all: &[Outage]) -> Markup {
    let rows = all.iter().filter(|it| !it.dips.is_empty()).take(PICTURED_OUTAGES).collect_vec();
    // Each outage, worst first, gets a column for its worst demand before any gets a second.
    let mut ranks: BTreeMap<&Name, (usize, usize)> = BTreeMap::new();
    for (row, outage) in rows.iter().enumerate() {
        for (place, dip) in outage.dips.iter().enumerate() {
            let rank = (place * if outage.survived { PICTURED_DEMANDS } else { 1 } + usize::from(outage.survived), row);
            ranks.entry(&dip.subject).and_modify(|best| *best = rank.min(*best)).or_insert(rank);
        }
    }
    let columns =
        ranks.iter().sorted_by_key(|(_, rank)| **rank).take(PICTURED_DEMANDS).map(|(name, _)| *name).collect_vec();
    html! { @if !rows.is_empty() {
        h2 { "Who is short, and for how long" }
        .card {
            p.quiet {
                "Each cell has the fewest replicas that ran, and the time until all ran again. Darker has lost more, and a heavy border never recovers. "
                "It shows the worst " (counted(rows.len(), "outage")) " and " (counted(columns.len(), "workload")) "."
                @if rows.iter().any(|it| it.dipped > it.dips.len()) { " A ? is untouched, or not among that outage's worst." }
            }
            .scroll { table.matrix {
                tr { th {} @for name in &columns { th title=(text(name)) { (truncated(name, 24)) } } th { "All short" } }
                @for outage in &rows { tr {
                    th { (status(outage)) " " (truncated(&outage.label(), 48)) }
                    @for name in &columns {
                        @match outage.dips.iter().find(|it| it.subject == **name) {
                            Some(dip) => (cell(dip)),
                            None => td.quiet { @if outage.dipped > outage.dips.len() { "?" } },
                        }
                    }
                    td { (outage.dipped) }
                } }
            } }
        }
    } }
}

fn rows(all: &[&Outage]) -> Markup {
    let row = |outage: &&Outage| {
        let [name, short, recovery, advice] = outages::cells(outage);
        html! { tbody {
            tr {
                td.narrow { (status(outage)) } td { b { (text(&name)) } }
                @for (cell, head) in [short, recovery, advice].iter().zip(&outages::COLUMNS[1..]) { td.empty[cell == "-"] data-head=(head) { (text(cell)) } }
            }
            tr { td {} td.quiet colspan="4" { @for (word, line) in outages::details(outage) {
                div { (word) ": " @if ["remedy", "explain"].contains(&word) { code { (truncated(&line, 4000)) } } @else { (text(&line)) } }
            } } }
        } }
    };
    let (rows, note) = within_size(3 * TABLE_BYTES, all.iter().map(row), "outages");
    html! { table.outages { thead { tr { th {} @for head in outages::COLUMNS { th { (head) } } } } (rows) } (note) }
}

pub fn table(all: &[Outage]) -> Markup {
    let all = outages::in_order(all);
    let (open, folded) = all.split_at(
        all.len()
            .min(if all.len() > OPEN_ROWS { OPEN_ROWS / 2 } else { OPEN_ROWS })
            .max(all.iter().filter(|it| !it.survived).count().min(OPEN_ROWS)),
    );
    let failed = folded.iter().filter(|it| !it.survived).count();
    html! { @if !all.is_empty() {
        h2 { "Outages, worst first" }
        .card {
            (rows(open))
            @if !folded.is_empty() { details { summary { (folded.len()) " more, of which " (failed) " not survived" } (rows(folded)) } }
        }
    } }
}
