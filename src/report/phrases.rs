//! Results in words that every format shares. None of it is escaped yet.

use super::sentence::sentence;
use super::{counted, truncated};
use crate::fleet::Metric;
use crate::results::{
    BaselineStatus, BrokenRun, Comparison, Difference, Failure, Interval, Paired, Point, PointKey, Results, RunResult,
    Threshold, VersusCounts, label,
};

const MAX_SHOWN: usize = 4;
const LISTED_FAILURES: usize = 12;
const MAX_VALUE_LENGTH: usize = 200;

/// Each with that word, and a last line that counts the rest.
pub fn first_few(word: &'static str, all: impl ExactSizeIterator<Item = String>) -> Vec<(&'static str, String)> {
    let more =
        (all.len() > MAX_SHOWN).then(|| format!("... and {} more; the JSON report has all", all.len() - MAX_SHOWN));
    all.take(MAX_SHOWN).chain(more).map(|text| (word, text)).collect()
}

pub fn notes(run: &RunResult) -> impl Iterator<Item = (&'static str, String)> {
    first_few("note", run.notes.iter().map(sentence)).into_iter()
}

pub fn failures(failures: &[Failure]) -> Vec<String> {
    let line = |it: &Failure| {
        let (expected, actual) = (truncated(&it.expected, MAX_VALUE_LENGTH), truncated(&it.actual, MAX_VALUE_LENGTH));
        Failure { check: it.check.clone(), expected, actual }.to_string()
    };
    let more = failures.len().checked_sub(LISTED_FAILURES + 1).map(|more| format!("... and {} more", more + 1));
    failures.iter().take(LISTED_FAILURES).map(line).chain(more).collect()
}

pub fn verdict(results: &Results) -> String {
    let (runs, failed) = results.counts();
    let sweep = results.sweep.as_ref();
    let points = sweep.map_or(String::new(), |sweep| format!(" at {}", counted(sweep.points.len(), "point")));
    let notes = [
        results.versus().map(versus_counts),
        results.groups.as_ref().filter(|_| sweep.is_some() && failed > 0).map(|groups| {
            let known = groups.iter().filter(|it| it.accepted).count();
            let known = if known > 0 { format!(", {known} known") } else { String::new() };
            format!("{}{known}", counted(groups.len(), "group"))
        }),
        (!results.errors.is_empty()).then(|| format!("{} in the input", counted(results.errors.len(), "error"))),
        (!results.broken.is_empty()).then(|| format!("{} broke down", counted(results.broken.len(), "run"))),
        (results.regressions() > 0).then(|| counted(results.regressions(), "regression")),
        (sweep.and_then(|sweep| sweep.partition).or(results.survey.as_ref().and_then(|it| it.partition)))
            .map(|partition| format!("partition {partition} only")),
        results.is_partial().then(|| {
            let why = if results.broken.is_empty() { "was interrupted" } else { "stopped early" };
            format!("PARTIAL: the {} {why}", if sweep.is_some() { "sweep" } else { "search" })
        }),
    ];
    let counts = match (&results.explored, &results.survey) {
        _ if results.preview.is_some() => {
            if results.passed() { "The change passes" } else { "The change FAILS" }.to_owned()
        }
        (_, Some(survey)) => super::outages::totals(survey),
        (Some(explored), _) => {
            super::groups::verdict(explored, super::groups::entries(results.groups()).len(), results.is_whole())
        }
        _ => format!("{}{points}: {} passed, {failed} failed", counted(runs, "run"), runs - failed),
    };
    notes.into_iter().flatten().fold(counts, |text, note| format!("{text}; {note}"))
}

pub fn broken(run: &BrokenRun) -> String {
    format!("{}, seed {}: {}", run.run, run.seed, run.message)
}

/// To three significant digits, or whole if it is larger than that.
pub fn number(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0, 0.1, 0.01, 0.001].iter().take_while(|bound| value.abs() < **bound).count();
    let text = format!("{value:.decimals$}");
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

pub fn failure_rate(point: &Point) -> String {
    let Interval { value, low, high } = point.failure_rate;
    let [value, low, high] = [value, low, high].map(|share| number(100.0 * share));
    format!("{} of {} failed: {value}% (95% interval {low}% to {high}%)", point.failed, point.runs)
}

fn paired(paired: &Paired) -> String {
    let Paired { against, fails_only_here, fails_only_there, .. } = paired;
    let Interval { value, low, high } =
        paired.differences.get(&Metric::MissingReplicaSeconds).copied().unwrap_or_default();
    let [value, low, high] = [value, low, high].map(|it| format!("{}{}", if it > 0.0 { "+" } else { "" }, number(it)));
    format!(
        "{against}: of {}, {fails_only_here} fail only here and {fails_only_there} only there; missing_replica_seconds {value} ({low} to {high})",
        counted(paired.pairs, "seed")
    )
}

/// Each with a word for what it is.
pub fn point_details(point: &Point) -> Vec<(&'static str, String)> {
    let mut lines: Vec<(&str, String)> = Vec::new();
    for (kind, causes) in &point.causes {
        let causes: Vec<String> = causes.iter().map(|(cause, count)| format!("{count} {cause}")).collect();
        lines.push((
            "found",
            format!("{kind}: {}; {} avoidable", causes.join(", "), point.avoidable.get(kind).unwrap_or(&0)),
        ));
    }
    let metrics =
        point.metrics.iter().filter(|(metric, _)| matches!(metric, Metric::MissingReplicaSeconds | Metric::ScaleUpP99));
    let metrics = metrics.map(|(metric, it)| format!("{metric} {}", [it.p50, it.p95, it.max].map(number).join(" / ")));
    lines.extend(
        Some(metrics.collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty())
            .map(|it| ("metrics", format!("{it} (p50 / p95 / max)"))),
    );
    lines.extend(point.versus.map(|it| ("versus", versus_counts(it))));
    lines.extend(point.paired.iter().map(|it| ("against", paired(it))));
    lines.extend(point.unmet.iter().map(|it| ("unmet", it.clone())));
    if let Some(replay) = &point.replay {
        let seeds: Vec<String> = point.failing_seeds.iter().map(ToString::to_string).collect();
        lines.push(("seeds", seeds.join(", ") + if point.failed > seeds.len() as u64 { ", ..." } else { "" }));
        lines.push(("replay", replay.clone()));
    }
    lines
}

pub fn threshold(threshold: &Threshold) -> String {
    let Threshold { scenario, variant, set, path, passes_from, passes_up_to, .. } = threshold;
    let others: String = set.iter().map(|(path, value)| format!(" {path}={}", PointKey::show(value))).collect();
    let claim = match (passes_from.as_ref().map(PointKey::show), passes_up_to.as_ref().map(PointKey::show)) {
        (Some(from), Some(up_to)) if threshold.passes_everywhere => {
            format!("every run passes for each {path} tried, from {from} to {up_to}")
        }
        (Some(from), Some(up_to)) => format!("every run passes up to {path} = {up_to}, and again from {from} on"),
        (Some(from), None) => format!("every run passes from {path} = {from} on"),
        (None, Some(up_to)) => format!("every run passes up to {path} = {up_to}"),
        (None, None) => format!("runs fail at both the smallest and the largest {path} tried"),
    };
    format!("{}{others}: {claim}", label(scenario, variant.as_ref()))
}

pub fn difference(it: &Difference) -> String {
    let values = if it.before.is_empty() { String::new() } else { format!(": {} -> {}", it.before, it.after) };
    format!("{}: {}{values}", it.run, it.what)
}

pub fn comparison(comparison: &Comparison) -> String {
    let better = comparison.differences.iter().filter(|it| it.standing == BaselineStatus::Better).count();
    let (worse, better) = (counted(comparison.regressions().count(), "regression"), counted(better, "improvement"));
    format!("Against the baseline: {} compared, {worse}, {better}", comparison.compared)
}

fn versus_counts(VersusCounts { worse, better, other_placement }: VersusCounts) -> String {
    format!("{worse} worse, {better} better, {other_placement} with another placement")
}
