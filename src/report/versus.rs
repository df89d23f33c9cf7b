//! A comparison of two schedulers in words. "Here" is the scheduler under test, and "there" the one of `--versus`.

use super::drill::places;
use super::findings::tag;
use super::phrases::{failures, first_few};
use super::sentence;
use crate::results::{Placements, RunResult};

pub fn placements(Placements { subject, here, there }: &Placements) -> String {
    let [here, there] =
        [here, there].map(|counts| if counts.is_empty() { "nothing".to_owned() } else { places(counts) });
    format!("{subject} has {here} here, and {there} there")
}

/// Each with a word for what it is. What is worse shows as the run's surprises and failures.
pub fn lines(run: &RunResult) -> Vec<(&'static str, String)> {
    let Some(versus) = &run.versus else { return Vec::new() };
    let parted = match &versus.parted {
        Some(parting) => {
            let when = if parting.brief { "only briefly, first at" } else { "at" };
            ("parted", format!("{when} {}: {}", parting.at, placements(&parting.placements)))
        }
        None if versus.digest == run.digest => ("versus", "the two runs are identical".to_owned()),
        None => ("versus", "every cluster holds the same replicas throughout".to_owned()),
    };
    let found = versus.findings_only_there.iter().map(|it| format!("only there: {} [{}]", sentence(it), tag(it)));
    let unmet = failures(&versus.failures_only_there).into_iter().map(|it| format!("unmet only there: {it}"));
    let ends = versus.placements.iter().map(|it| format!("at the end: {}", placements(it)));
    [vec![parted], first_few("differs", ends), first_few("better", found), first_few("better", unmet)].concat()
}
