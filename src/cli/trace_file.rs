//! `--trace`. Parallel runs each write a part, and the parts are joined in the runs' order.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};

use super::executor::Executor;
use crate::experiment::{RunConfig, RunError};
use crate::fleet::{Records, Time};
use crate::results::RunResult;
use crate::trace::{self, Fact};

pub struct Part {
    file: Arc<File>,
    bytes: Range<u64>,
}

/// Keeps a file for each worker. The files have no names, so even a killed process leaves none behind.
#[derive(Default)]
pub struct Tracer {
    idle: Mutex<Vec<Arc<File>>>,
}

impl Tracer {
    pub fn run(
        &self,
        config: RunConfig<'_>,
        executor: &Executor,
    ) -> io::Result<(Result<RunResult, RunError>, Option<Part>)> {
        let (plan, idle) = (config.plan, || self.idle.lock().unwrap_or_else(PoisonError::into_inner));
        let waiting = idle().pop();
        let mut file = waiting.map_or_else(|| tempfile::tempfile().map(Arc::new), Ok)?;
        let start = file.stream_position()?;
        let mut out = BufWriter::new(Arc::clone(&file));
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
        written.and_then(|()| out.flush())?;
        let bytes = start..file.stream_position()?;
        idle().push(Arc::clone(&file));
        Ok((result, Some(Part { file, bytes })))
    }
}

pub fn join(parts: &[Part], out: &mut dyn Write) -> io::Result<()> {
    parts.iter().try_for_each(|Part { file, bytes }| {
        let mut file: &File = file;
        file.seek(SeekFrom::Start(bytes.start))?;
        io::copy(&mut file.take(bytes.end - bytes.start), out).map(drop)
    })
}
