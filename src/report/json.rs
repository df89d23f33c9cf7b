//! The JSON report. It holds no wall-clock time, so equal runs give equal bytes.

use std::io::{self, Write};

use serde::Serialize;

use crate::results::{InputError, Results, RunResult};

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    runs: &'a [RunResult],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    errors: &'a [InputError],
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &Report { format: FORMAT, runs: &results.runs, errors: &results.errors })?;
    writeln!(out)
}
