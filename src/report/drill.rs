//! A drill in words: what moved where, and how low each demand dipped.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::{counted, first_of};
use crate::fleet::{Name, Replicas};
use crate::results::{LowPoint, RunResult};

const LISTED_TARGETS: usize = 4;

pub fn places(counts: &BTreeMap<Name, Replicas>) -> String {
    first_of(counts.iter().map(|(name, count)| format!("{name} ({count})")), LISTED_TARGETS)
}

pub fn dip(LowPoint { subject, at, running, wanted, since, until, .. }: &LowPoint) -> String {
    let lasts = until.map_or("to the end".to_owned(), |until| format!("for {}", (until - *since).to_the_second()));
    format!(
        "{subject}: down to {running} of {wanted} ({}%) at {}, short {lasts}",
        running * 100 / wanted.max(&1),
        at.to_the_second()
    )
}

/// The largest first.
pub fn moves(run: &RunResult) -> impl Iterator<Item = String> {
    let largest_first = run.moves.iter().sorted_by_key(|it| Reverse(it.from.values().sum::<Replicas>()));
    largest_first.map(|it| format!("{}: from {} to {}", it.subject, places(&it.from), places(&it.to)))
}

/// Each with a word for what it is. At most `most` dips and `most` moves are shown.
pub fn lines(run: &RunResult, most: usize) -> Vec<(&'static str, String)> {
    let more = |all: usize, what: &str| {
        (all > most).then(|| format!("... and {}{what}; the JSON report has all", counted(all - most, "other")))
    };
    let dips = run.dips.iter().take(most).map(dip).chain(more(run.dips.len(), " that dipped no lower"));
    let moved = moves(run).take(most).chain(more(run.moves.len(), ""));
    dips.map(|text| ("dipped", text)).chain(moved.map(|text| ("moved", text))).filter(|_| run.is_drill).collect()
}
