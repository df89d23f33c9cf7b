//! The command line.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, value_parser};
use strum::VariantNames;

use super::destination::Destination;
use crate::experiment::DEFAULT_MAX_BINDINGS;
use crate::experiment::explore::Limits;
use crate::experiment::survey::{DEFAULT_SEEDS, OutageAction};
use crate::fleet::{Cause, Duration, FindingKind};
use crate::import::alternatives;
use crate::profiles::registry;
use crate::results::Partition;
use crate::scenario::MAX_RUNS;

const RUN_HELP: &str = "\
Examples:
  simulate scenarios/*.toml
  simulate story.toml --variant unguarded --set timing.watch=5s --out reports/latest
  simulate scenarios --baseline reports/baseline.json

Exit status: 0 passed, 1 an expectation failed or something regressed, 2 bad input or usage, 3 anything else went wrong.";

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
    /// Lose each cluster, zone and region in turn, and rank the outages
    #[command(after_help = "Example:\n  simulate survive hub.yaml --each region --out reports/survive")]
    Survive(SurviveArgs),
    /// Show what applying manifests to a hub would move
    #[command(after_help = "Example:\n  simulate preview hub.yaml --apply policy.yaml --each region --format markdown")]
    Preview(PreviewArgs),
    /// Run scenarios under many seeds and values
    #[command(
        after_help = "Example:\n  simulate sweep story.toml --seeds 1000 --vary capacity_scale=1,1.25,1.5 --out reports/sweep"
    )]
    Sweep(SweepArgs),
    /// Try the orderings and control-plane faults that a story does not mention
    #[command(after_help = "Example:\n  simulate explore story.toml --depth 1 --out reports/explore")]
    Explore(ExploreArgs),
    /// Join the partitions of `sweep` or `survive`
    #[command(after_help = "Example:\n  simulate merge parts/* --out reports/sweep")]
    Merge(MergeArgs),
    /// Find the smallest scenario that still shows a run's finding
    #[command(after_help = "Example:\n  simulate shrink chaos.toml --seed 17 -o small.toml")]
    Shrink(ShrinkArgs),
    /// Tell the story of one workload, workspace, request, cluster or shard
    #[command(after_help = "Example:\n  simulate explain story.toml --subject web --at 12m")]
    Explain(ExplainArgs),
    /// Write a scenario from what `kubectl get -o yaml` or `-o json` prints about a hub
    #[command(after_help = "Example:\n  simulate import hub.yaml -o fleet.toml")]
    Import(ImportArgs),
    /// Validate scenarios and all their variants without running them
    #[command(after_help = "Example:\n  simulate check scenarios")]
    Check(CheckArgs),
    /// Write a small scenario to start from
    #[command(after_help = "Example:\n  simulate init && simulate story.toml")]
    Init(InitArgs),
    /// Print the JSON Schema of scenarios, for completion in editors, or of the scheduler protocol
    #[command(after_help = "Example:\n  simulate schema -o fleetsim.schema.json")]
    Schema(SchemaArgs),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(simulate completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("programs").multiple(true)))]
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
    /// Use this seed instead of each file's own; for a sweep, the first seed
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(..=i64::MAX.unsigned_abs()))]
    pub seed: Option<u64>,
    /// Let this program make the scheduling decisions
    #[arg(long, value_name = "CMD", group = "programs")]
    pub scheduler_command: Option<String>,
    /// Play each run with this program too, or with `built-in`, and fail only those that are worse than with it
    #[arg(long, value_name = "CMD", group = "programs")]
    pub versus: Option<String>,
    /// With --versus, also fail a run that ends in another placement
    #[arg(long, requires = "versus")]
    pub same: bool,
    /// How long a program may take over one answer
    #[arg(long, value_name = "TIME", default_value = "10s", requires = "programs")]
    pub scheduler_timeout: Duration,
    /// Refuse a run that has more bindings than this at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_BINDINGS)]
    pub max_bindings: usize,
    /// How many threads to use [default: one per core]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
}

impl Selection {
    /// How to run a story that was found with these schedulers.
    pub fn advice(&self) -> &'static str {
        match (&self.scheduler_command, &self.versus) {
            (None, None) => "",
            (Some(_), None) => " Run it with the same --scheduler-command.",
            (None, Some(_)) => " With the same --versus, it fails while this side is worse.",
            (Some(_), Some(_)) => " With the same --scheduler-command and --versus, it fails while this side is worse.",
        }
    }
}

#[derive(Debug, Default, Args)]
pub struct Reporting {
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the report into this folder, in every format
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Fail if anything is worse than in this file
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Pass even if the baseline has entries that were not run
    #[arg(long, requires = "baseline")]
    pub allow_missing: bool,
    /// Write the results to this file, for later use with --baseline
    #[arg(long, value_name = "FILE")]
    pub save_baseline: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub reporting: Reporting,
    /// Let warnings fail
    #[arg(long)]
    pub strict: bool,
    /// Write everything that happens to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct SweepArgs {
    #[command(flatten)]
    pub selection: Selection,
    /// How many seeds for each point [default: the file's own, or 100]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_RUNS))]
    pub seeds: Option<u64>,
    /// Try each of these values for a path; a TOML array works too (repeatable)
    #[arg(long, value_name = "PATH=A,B,C")]
    pub vary: Vec<String>,
    /// Run only the Kth of N slices, from 1. `merge` joins their --out folders
    #[arg(long, value_name = "K/N", conflicts_with_all = ["baseline", "save_baseline"])]
    pub partition: Option<Partition>,
    /// Group the failing runs by root cause, and shrink one of each into DIR/failures
    #[arg(long)]
    pub shrink: bool,
    #[command(flatten)]
    pub reporting: Reporting,
    /// Let warnings fail
    #[arg(long)]
    pub strict: bool,
}

#[derive(Debug, Args)]
pub struct ExploreArgs {
    #[command(flatten)]
    pub selection: Selection,
    /// The most deviations in one run
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.depth)]
    pub depth: u32,
    /// The most runs of each story
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.runs, value_parser = value_parser!(u64).range(1..=MAX_RUNS))]
    pub runs: u64,
    /// The longest that a watch event is held back
    #[arg(long, value_name = "TIME", default_value_t = Limits::DEFAULT.max_lag)]
    pub max_lag: Duration,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the report into this folder, and each failure as a scenario
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Also fail if the search is not exhaustive, or has a warning or a note
    #[arg(long)]
    pub strict: bool,
}

#[derive(Debug, Args)]
pub struct OutageArgs {
    #[arg(long, value_name = "NAME", help = system_help(), value_parser = profile_named)]
    pub system: Option<&'static str>,
    /// What to lose: `cluster`, or labels, with an outage for each value
    #[arg(long, value_name = "SORT,...", value_delimiter = ',')]
    pub each: Vec<String>,
    /// What happens to it
    #[arg(long, value_name = "ACTION", default_value_t, value_parser = one_of::<OutageAction>())]
    pub action: OutageAction,
    /// How long that lasts, or `forever`
    #[arg(long = "for", value_name = "TIME", default_value = "forever")]
    pub lasts: Lasts,
    /// How many runs of each outage
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEEDS, value_parser = value_parser!(u64).range(1..=100_000))]
    pub seeds: u64,
    /// Play only this outage, such as `region=eu`, under --seed, and tell what happens to its worst-hit workload
    #[arg(long, value_name = "OUTAGE")]
    pub explain: Option<String>,
    /// With --explain, whose story to tell instead
    #[arg(long, value_name = "NAME", requires = "explain")]
    pub subject: Option<String>,
    /// With --explain, leave no line of the story out
    #[arg(long, requires = "explain")]
    pub all: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Lasts(pub Option<Duration>);

impl FromStr for Lasts {
    type Err = <Duration as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "forever" { Ok(Self(None)) } else { text.parse().map(|it| Self(Some(it))) }
    }
}

#[derive(Debug, Args)]
#[command(mut_arg("files", |it| it.help("A scenario, or the dumps of a hub as `import` takes them")))]
#[command(mut_arg("versus", |it| it.hide(true)), mut_arg("same", |it| it.hide(true)))]
#[command(mut_arg("allow_missing", |it| it.hide(true)))]
#[command(mut_arg("output", |it| it.help("With --explain, write the outage as a scenario").requires("explain")))]
#[command(mut_arg("explain", |it| it.conflicts_with_all(["partition", "baseline", "save_baseline"])))]
pub struct SurviveArgs {
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub outages: OutageArgs,
    /// Lose every N domains of one sort at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    pub together: u16,
    /// Do not look for remedies, which can take longer than the outages
    #[arg(long)]
    pub no_remedies: bool,
    /// Run only the Kth of N slices of the outages, from 1. `merge` joins their --out folders
    #[arg(long, value_name = "K/N", conflicts_with_all = ["baseline", "save_baseline"])]
    pub partition: Option<Partition>,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Debug, Args)]
#[command(mut_arg("files", |it| it.value_name("HUB").help("The dumps of a hub, as `import` takes them")))]
#[command(mut_arg("versus", |it| it.hide(true)), mut_arg("same", |it| it.hide(true)))]
#[command(mut_arg("each", |it| it.help("Also list the outages that are survived only before, or only after")))]
#[command(mut_arg("output", |it| it.help("Write the hub with the change as a scenario")))]
#[command(group(ArgGroup::new("manifests").required(true).multiple(true)))]
pub struct PreviewArgs {
    #[command(flatten)]
    pub selection: Selection,
    /// Manifests to apply: files, folders of them, globs, or `-`
    #[arg(long, value_name = "FILE", num_args = 1.., group = "manifests")]
    pub apply: Vec<PathBuf>,
    /// Manifests whose objects to delete
    #[arg(long, value_name = "FILE", num_args = 1.., group = "manifests")]
    pub delete: Vec<PathBuf>,
    #[command(flatten)]
    pub outages: OutageArgs,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the report into this folder, in every format
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Also fail if a manifest matches nothing
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Debug, Args)]
pub struct MergeArgs {
    /// The --out folder of each partition
    #[arg(value_name = "DIR", required = true)]
    pub folders: Vec<PathBuf>,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Debug, Args)]
pub struct ShrinkArgs {
    #[command(flatten)]
    pub selection: Selection,
    /// Keep a finding of this kind [default: the worst surprise]
    #[arg(long, value_name = "KIND", value_parser = one_of::<FindingKind>(), hide_possible_values = true)]
    pub kind: Option<FindingKind>,
    /// Keep a finding with this cause
    #[arg(long, value_name = "CAUSE", value_parser = one_of::<Cause>(), hide_possible_values = true)]
    pub cause: Option<Cause>,
    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Debug, Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    pub selection: Selection,
    /// Whose story to tell
    #[arg(long, value_name = "NAME")]
    pub subject: String,
    /// Add each target's verdict in the decision that is in force at this time
    #[arg(long, value_name = "TIME")]
    pub at: Option<Duration>,
    /// Leave nothing out of a long story
    #[arg(long)]
    pub all: bool,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: StoryFormat,
}

#[derive(Debug, Args)]
pub struct ImportArgs {
    /// Files, folders of them, or globs; `-` or none reads standard input
    #[arg(value_name = "DUMP")]
    pub dumps: Vec<PathBuf>,
    #[arg(long, value_name = "NAME", help = system_help(), value_parser = profile_named)]
    pub system: Option<&'static str>,
    #[command(flatten)]
    pub destination: Destination,
}

/// A wrong word gets the list of right ones.
fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|word| word.parse::<T>())
}

fn system_help() -> String {
    let names: Vec<&str> = registry().importers().into_iter().map(|(name, _)| name).collect();
    format!("Which to read if there are several: {}", alternatives(&names))
}

fn profile_named(name: &str) -> Result<&'static str, strum::ParseError> {
    registry()
        .vocabulary
        .profiles
        .iter()
        .copied()
        .find(|known| *known == name)
        .ok_or(strum::ParseError::VariantNotFound)
}

#[derive(Debug, Args)]
pub struct InitArgs {
    /// Where to write it; `-` prints it
    #[arg(value_name = "FILE", default_value = "story.toml")]
    pub file: PathBuf,
    /// The same as FILE
    #[arg(long, short, value_name = "FILE", conflicts_with = "file")]
    pub output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, short)]
    pub force: bool,
}

#[derive(Debug, Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub selection: Selection,
    /// Let warnings fail
    #[arg(long)]
    pub strict: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Markdown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum StoryFormat {
    #[default]
    Text,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct SchemaArgs {
    /// Of the messages of --scheduler-command, and not of scenarios
    #[arg(long)]
    pub protocol: bool,
    #[command(flatten)]
    pub destination: Destination,
}
