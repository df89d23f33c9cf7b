//! `--trace`. Parallel runs each write a part, and the parts are joined in the runs' order.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};

use crate::experiment::Trial;
use crate::fleet::{Records, Time};
use crate::results::RunResult;
use crate::scenario::Plan;
use crate::trace::{self, Fact};

pub struct Part(TempPath);

pub fn run_traced(plan: &Plan) -> io::Result<(RunResult, Part)> {
    let (file, path) = NamedTempFile::new()?.into_parts();
    let mut out = BufWriter::new(file);
    let mut written: io::Result<()> = Ok(());
    let mut observer = |at: Time, fact: &Fact, names: &Records| {
        let mut line = trace::to_json(at, fact, names);
        if let (Value::Object(fields), Ok(())) = (&mut line, &written) {
            fields.extend([("scenario".into(), json!(plan.name)), ("variant".into(), json!(plan.variant))]);
            written = writeln!(out, "{line}");
        }
    };
    let result = Trial { observer: Some(&mut observer), ..Trial::new(plan) }.run();
    written.and_then(|()| out.flush()).map(|()| (result, Part(path)))
}

pub fn join(parts: &[Part], out: &mut dyn Write) -> io::Result<()> {
    parts.iter().try_for_each(|Part(path)| io::copy(&mut std::fs::File::open(path)?, out).map(drop))
}
