//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

const RUN_HELP: &str = "\
Examples:
  simulate scenarios/*.toml
  simulate story.toml --variant unguarded --set timing.watch=5s --trace trace.jsonl

Exit status: 0 passed, 1 an expectation failed, 2 bad input or usage, 3 anything else went wrong.";

/// Plays stories about Kubernetes fleets on a virtual clock, and reports what the control plane got wrong.
#[derive(Debug, Parser)]
#[command(name = "simulate", version, after_help = RUN_HELP)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Validate scenarios and all their variants without running them
    #[command(after_help = "Example:\n  simulate check scenarios")]
    Check(CheckArgs),
}

#[derive(Debug, Args)]
pub struct Selection {
    /// Scenario files, folders of them, or globs
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Only the variants with this name (repeatable)
    #[arg(long, value_name = "NAME")]
    pub variant: Vec<String>,
    /// Change any value, as in `--set workload.web.replicas=20` (repeatable)
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
    /// Use this seed instead of each file's own
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Let warnings fail
    #[arg(long)]
    pub strict: bool,
    /// How many threads to use [default: one per core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
}

#[derive(Debug, Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub selection: Selection,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the report into this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write everything that happens to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub selection: Selection,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}
