//! A drill in words: what moved where, and how low each demand dipped.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::counted;
use crate::fleet::{Name, Replicas};
use crate::results::{LowPoint, Move, RunResult};

const LISTED_TARGETS: usize = 4;

pub fn places(counts: &BTreeMap<Name, Replicas>) -> String {
    let named: Vec<String> =
        counts.iter().take(LISTED_TARGETS).map(|(name, count)| format!("{name} ({count})")).collect();
    named.join(", ")
        + &counts.len().checked_sub(LISTED_TARGETS + 1).map_or(String::new(), |more| format!(" and {} more", more + 1))
}

/// Each with a word for what it is. At most `most` dips and `most` moves are shown.
pub fn lines(run: &RunResult, most: usize) -> Vec<(&'static str, String)> {
    let dip = |LowPoint { subject, at, running, wanted }: &LowPoint| {
        format!(
            "{subject}: down to {running} of {wanted} ({}%) at {}",
            running * 100 / wanted.max(&1),
            at.to_the_second()
        )
    };
    let mut moves: Vec<&Move> = run.moves.iter().collect();
    moves.sort_by_key(|it| Reverse(it.from.values().sum::<Replicas>()));
    let more = |all: usize, what: &str| {
        (all > most).then(|| format!("... and {}{what}; the JSON report has all", counted(all - most, "other")))
    };
    let dips = run.dips.iter().take(most).map(dip).chain(more(run.dips.len(), " that dipped no lower"));
    let moved =
        moves.iter().take(most).map(|it| format!("{}: from {} to {}", it.subject, places(&it.from), places(&it.to)));
    let moved = moved.chain(more(moves.len(), ""));
    dips.map(|text| ("dipped", text)).chain(moved.map(|text| ("moved", text))).filter(|_| run.is_drill).collect()
}
