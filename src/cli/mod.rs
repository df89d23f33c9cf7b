//! The `simulate` command: arguments, files and exit statuses.

mod args;
mod check;
mod checksums;
mod destination;
mod dumps;
mod executor;
mod exit;
mod explain;
mod explore;
mod failure_files;
mod files;
mod import;
mod inputs;
mod merge;
mod outages;
mod output;
mod partition;
mod preview;
mod publish;
mod run;
mod setup;
mod shrink;
mod survive;
mod sweep;
mod temp_files;
mod trace_file;

use std::process::ExitCode;

use clap::Parser;

use self::args::{Cli, Command};
use self::exit::Status;

/// Runs `simulate` with this process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let command = || match &cli.command {
        None => run::run(&cli.run),
        Some(Command::Sweep(args)) => sweep::sweep(args),
        Some(Command::Explore(args)) => explore::explore(args),
        Some(Command::Survive(args)) => survive::survive(args),
        Some(Command::Preview(args)) => preview::preview(args),
        Some(Command::Merge(args)) => merge::merge(args),
        Some(Command::Shrink(args)) => shrink::shrink(args),
        Some(Command::Explain(args)) => explain::explain(args),
        Some(Command::Import(args)) => import::import(args),
        Some(Command::Check(args)) => check::check(args),
        Some(Command::Init(args)) => setup::init(args),
        Some(Command::Schema(args)) => setup::schema(args),
        Some(Command::Completions { shell }) => setup::completions(*shell),
    };
    // A panic is a bug in fleetsim. It has printed its message, and must not pass for any other outcome.
    let status = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(command)) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) => {
            output::diagnose(&error.why);
            error.status
        }
        Err(_) => Status::Broken,
    };
    ExitCode::from(status as u8)
}
