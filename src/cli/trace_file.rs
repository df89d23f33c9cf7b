//! `--trace`. Parallel runs each write a part, and the parts are joined in the runs' order.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};

use super::executor::Executor;
use crate::experiment::{RunConfig, RunError};
use crate::fleet::{Records, Time};
use crate::results::RunResult;
use crate::trace::{self, Fact};

pub struct Part(TempPath);

pub fn run_traced(
    config: RunConfig<'_>,
    executor: &Executor,
) -> io::Result<(Result<RunResult, RunError>, Option<Part>)> {
    let plan = config.plan;
    let (file, path) = NamedTempFile::new()?.into_parts();
    super::files::track_temp_file(&path);
    let mut out = BufWriter::new(file);
    let mut written: io::Result<()> = Ok(());
    let mut observer = |at: Time, fact: &Fact, names: &Records| {
        let mut line = trace::to_json(at, fact, names);
        if let (Value::Object(fields), Ok(())) = (&mut line, &written) {
            fields.extend([("scenario".into(), json!(plan.name)), ("variant".into(), json!(plan.variant))]);
            written = writeln!(out, "{line}");
        }
    };
    let result = executor.run(RunConfig {
        observer: Some(&mut observer),
        on_progress: config.on_progress,
        ..RunConfig::new(plan)
    });
    written.and_then(|()| out.flush()).map(|()| (result, Some(Part(path))))
}

pub fn join(parts: &[Part], out: &mut dyn Write) -> io::Result<()> {
    parts.iter().try_for_each(|Part(path)| io::copy(&mut std::fs::File::open(path)?, out).map(drop))
}
