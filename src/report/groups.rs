//! Groups of failures, and how far a search for them got, as lines that every format shares.

use super::counted;
use crate::results::{Explored, FailureGroup, label};

/// Such as "139 runs: web: 2 of 3 replicas running ...".
pub fn headline(group: &FailureGroup) -> String {
    format!("{}: {}", counted(group.runs, "run"), group.sentence)
}

pub fn status_word(group: &FailureGroup) -> &'static str {
    if group.accepted { "known" } else { "FAIL" }
}

/// Each failure that is the first with its story, and the lines about it. They tell of the others with that story.
pub fn entries(all: &[FailureGroup]) -> Vec<(&FailureGroup, Vec<(&'static str, String)>)> {
    all.chunk_by(FailureGroup::shares_story).map(|same| (&same[0], details(&same[0], &same[1..]))).collect()
}

fn details(group: &FailureGroup, others: &[FailureGroup]) -> Vec<(&'static str, String)> {
    let run = label(&group.scenario, group.variant.as_ref());
    let first = match group.deviations {
        Some(count) => format!("{run}, with {}", counted(count, "deviation")),
        None => format!("{run}, seed {}", group.seed),
    };
    let pinned = group.pinned.iter().map(|words| ("if", words.clone()));
    let others = others.iter().map(|it| ("also", format!("{} [{}]", it.sentence, it.id)));
    let file = group.file.iter().map(|file| ("story", file.clone()));
    [("group", group.id.clone()), ("first", first)].into_iter().chain(pinned).chain(file).chain(others).collect()
}

pub fn reach(explored: &Explored) -> String {
    let Explored { runs, depth, exhausted_depth, extended, extendable, .. } = *explored;
    let runs = counted(runs, "run");
    if explored.exhaustive {
        return format!("{runs}, exhaustive to depth {depth}");
    }
    let (done, all) = if depth == 1 { (explored.tried_singles, explored.singles) } else { (extended, extendable) };
    let part =
        if done < all { format!(", and depth {depth} is about {}% done", done * 100 / all) } else { String::new() };
    let why = match explored {
        Explored { is_interrupted: true, .. } => "it was interrupted",
        Explored { error: Some(_), .. } => "a run broke down",
        Explored { too_short_runs: 1.., .. } => {
            "some runs end too soon to be judged; raise `duration` or lower --max-lag"
        }
        Explored { has_wide_pick: true, .. } => "a random pick has too many results to try them all",
        _ => "--runs is used up",
    };
    format!("{runs}, NOT exhaustive: {why}. Nothing was left out up to depth {exhausted_depth}{part}")
}

pub fn notes(explored: &Explored) -> Vec<(&'static str, String)> {
    let runs = counted(explored.unmet_runs, "run");
    let unmet = explored.unmet.iter().map(|it| format!("{runs} had no surprise, but broke an expectation, first {it}"));
    explored.warnings.iter().map(|it| ("warning", it.clone())).chain(unmet.map(|it| ("note", it))).collect()
}

/// Unless `is_whole`, some stories were not searched at all.
pub fn verdict(all: &[Explored], failures: usize, is_whole: bool) -> String {
    let runs = counted(all.iter().map(|it| it.runs).sum::<u64>(), "run");
    let reach = match all.iter().filter(|it| !it.exhaustive).count() {
        0 if is_whole => "exhaustive".to_owned(),
        count if is_whole && all.len() > 1 => format!("{count} of {} not exhaustive", all.len()),
        _ => "not exhaustive".to_owned(),
    };
    format!("{runs} explored, {reach}: {}", counted(failures, "failure"))
}
