//! `--trace`. Parallel runs each write a part, and the parts are joined in the runs' order.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};

use super::driver::Driver;
use crate::experiment::{Breakdown, Trial};
use crate::fleet::{Records, Time};
use crate::results::RunResult;
use crate::trace::{self, Fact};

pub struct Part(TempPath);

pub fn run_traced(trial: Trial<'_>, driver: &Driver) -> io::Result<(Result<RunResult, Breakdown>, Option<Part>)> {
    let plan = trial.plan;
    let (file, path) = NamedTempFile::new()?.into_parts();
    super::files::note_draft(&path);
    let mut out = BufWriter::new(file);
    let mut written: io::Result<()> = Ok(());
    let mut observer = |at: Time, fact: &Fact, names: &Records| {
        let mut line = trace::to_json(at, fact, names);
        if let (Value::Object(fields), Ok(())) = (&mut line, &written) {
            fields.extend([("scenario".into(), json!(plan.name)), ("variant".into(), json!(plan.variant))]);
            written = writeln!(out, "{line}");
        }
    };
    let result = driver.run(Trial { observer: Some(&mut observer), pulse: trial.pulse, ..Trial::new(plan) });
    written.and_then(|()| out.flush()).map(|()| (result, Some(Part(path))))
}

pub fn join(parts: &[Part], out: &mut dyn Write) -> io::Result<()> {
    parts.iter().try_for_each(|Part(path)| io::copy(&mut std::fs::File::open(path)?, out).map(drop))
}
