//! The JSON report. It holds no wall-clock time, so equal runs give equal bytes.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use crate::results::{BrokenRun, Comparison, InputError, Results, RunResult, Story, Sweep};

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<&'a [RunResult]>,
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

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let Results { runs, sweep, errors, broken, comparison } = results;
    let runs = sweep.is_none().then_some(&runs[..]);
    pretty(&Report { format: FORMAT, runs, sweep: sweep.as_ref(), errors, broken, baseline: comparison.as_ref() }, out)
}

pub fn write_stories(stories: &[(RunResult, Story)], out: &mut dyn Write) -> io::Result<()> {
    let told = |(run, story): &(RunResult, Story)| json!({ "scenario": run.scenario, "variant": run.variant, "seed": run.seed, "story": story });
    pretty(&json!({ "format": FORMAT, "runs": stories.iter().map(told).collect::<Vec<_>>() }), out)
}
