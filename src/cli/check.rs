//! `simulate check FILE...`

use super::args::CheckArgs;
use super::exit::{CommandError, Status};
use super::inputs::{Inputs, Sweeps, with_threads};
use super::output;
use crate::report::counted;

pub fn check(args: &CheckArgs) -> Result<Status, CommandError> {
    let inputs = with_threads(args.selection.jobs, || Inputs::load(&args.selection, Sweeps::Validate))?;
    let warned = inputs.plans.iter().filter(|plan| !plan.warnings.is_empty()).count();
    output::print(|out| {
        let (files, runs) = (counted(inputs.files.len(), "file"), counted(inputs.plans.len(), "valid run"));
        writeln!(out, "{files}: {runs}, {warned} with warnings, {}", counted(inputs.errors.len(), "error"))
    })?;
    Ok(inputs.status().max(if args.strict && warned > 0 { Status::Failed } else { Status::Passed }))
}
