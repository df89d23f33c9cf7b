//! The JSON report. It holds no wall-clock time, so equal runs give equal bytes.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use crate::results::{
    BrokenRun, Comparison, Explored, FailureGroup, InputError, Preview, Results, RunResult, Story, Survey, Sweep,
};

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<&'a [RunResult]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explored: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failures: Option<&'a [FailureGroup]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    preview: Option<&'a Preview>,
    #[serde(flatten)]
    survey: Option<&'a Survey>,
    #[serde(flatten)]
    sweep: Option<&'a Sweep>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    errors: &'a [InputError],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    broken: &'a [BrokenRun],
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<&'a Comparison>,
}

pub fn pretty(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

fn total(stories: &[Explored], is_whole: bool) -> Value {
    json!({
        "runs": stories.iter().map(|it| it.runs).sum::<u64>(),
        "depth": stories.iter().map(|it| it.depth).max().unwrap_or(0),
        "exhaustive": is_whole && !stories.is_empty() && stories.iter().all(|it| it.exhaustive),
        "exhausted_depth": stories.iter().map(|it| it.exhausted_depth).min().unwrap_or(0),
        "stories": stories,
    })
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let Results { runs, sweep, explored, survey, preview, groups, errors, broken, comparison } = results;
    let runs = (sweep.is_none() && explored.is_none() && (survey.is_none() || preview.is_some())).then_some(&runs[..]);
    let (explored, failures, baseline) =
        (explored.as_deref().map(|it| total(it, results.is_whole())), groups.as_deref(), comparison.as_ref());
    let (preview, survey, sweep) = (preview.as_ref(), survey.as_ref(), sweep.as_ref());
    pretty(&Report { format: FORMAT, runs, explored, failures, preview, survey, sweep, errors, broken, baseline }, out)
}

pub fn write_stories(stories: &[(RunResult, Story)], out: &mut dyn Write) -> io::Result<()> {
    let told = |(run, story): &(RunResult, Story)| json!({ "scenario": run.scenario, "variant": run.variant, "seed": run.seed, "story": story });
    pretty(&json!({ "format": FORMAT, "runs": stories.iter().map(told).collect::<Vec<_>>() }), out)
}
