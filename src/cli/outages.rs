//! What `survive` and `preview` share: their outages' flags, and the command that explains one.

use super::args::{Format, OutageArgs, Reporting, Selection};
use super::executor::Executor;
use super::exit::{CommandError, Status};
use super::output;
use super::publish::Publisher;
use crate::experiment::survey::{Fault, Fleet, Loss, Surveyor, Trials};
use crate::experiment::{self, DEFAULT_MAX_BINDINGS, Runner};
use crate::fleet::Name;
use crate::keys::Diagnostic;
use crate::report::{shell_word, story};
use crate::results::{Outage, Results, outage_name};

pub fn require_one_scheduler(selection: &Selection) -> Result<(), Diagnostic> {
    let error = Diagnostic::new("this command does not take --versus");
    selection
        .versus
        .as_ref()
        .map_or(Ok(()), |_| Err(error.help("run it with each --scheduler-command, and compare with --baseline")))
}

pub fn trials<'a>(fleet: Fleet<'a>, selection: &Selection, args: &OutageArgs, runner: Runner<'a>) -> Trials<'a> {
    let forks = selection.scheduler_command.is_none().then_some(selection.max_bindings);
    Trials { fleet, fault: Fault { action: args.action, lasts: args.lasts.0 }, seeds: args.seeds, runner, forks }
}

pub fn surveyor<'a>(trials: Trials<'a>, args: &OutageArgs) -> Result<Surveyor<'a>, CommandError> {
    let explained = args
        .explain
        .iter()
        .map(|it| it.split_once('=').map_or("cluster", |(each, _)| each).to_owned())
        .collect::<Vec<_>>();
    let each = if explained.is_empty() { &args.each } else { &explained };
    Ok(Surveyor::new(trials, each)?)
}

/// The one that `--explain` names. A bare name is a cluster's.
pub fn explained(surveyor: &Surveyor<'_>, name: &str) -> Result<Loss, Diagnostic> {
    surveyor.domains.named(name.split_once('=').map_or(name, |(_, values)| values))
}

/// Gives each the command that replays and explains it. `command` is its start, up to the flags that are shared.
pub fn add_replays(outages: &mut [Outage], mut command: Vec<String>, selection: &Selection, args: &OutageArgs) {
    let flags = [
        ("--system", args.system.map(str::to_owned)),
        ("--scheduler-command", selection.scheduler_command.clone()),
        (
            "--max-bindings",
            (selection.max_bindings != DEFAULT_MAX_BINDINGS).then(|| selection.max_bindings.to_string()),
        ),
        ("--action", (args.action != Default::default()).then(|| args.action.to_string())),
        ("--for", args.lasts.0.map(|it| it.to_string())),
    ];
    let flags = selection.set.iter().map(|it| ("--set", Some(it.clone()))).chain(flags);
    command.extend(flags.filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten());
    let start = command.iter().map(|it| shell_word(it)).collect::<Vec<_>>().join(" ");
    for it in outages {
        let variant = it.variant.as_ref().map(|name| format!(" --variant {}", shell_word(name))).unwrap_or_default();
        it.replay = format!(
            "simulate {start}{variant} --seed {} --explain {}",
            it.seed,
            shell_word(&outage_name(&it.each, &it.values))
        );
    }
}

/// Reports one run of one outage, and then tells the story of whom it hits worst.
pub fn explain(
    surveyor: &Surveyor<'_>,
    loss: &Loss,
    args: &OutageArgs,
    reporting: &Reporting,
    publisher: Publisher<'_>,
    executor: &Executor,
) -> Result<Status, CommandError> {
    let (run, plan) = surveyor.replay(loss, surveyor.plan().seed)?;
    let runner: Runner<'_> = &|config| executor.run_alone(config);
    let worst = run.findings_by_damage().first().map(|it| it.finding.subject.clone());
    let subject = args.subject.as_deref().map(Name::from).or(worst).or(run.dips.first().map(|it| it.subject.clone()));
    let told = match subject.filter(|_| reporting.format == Format::Text) {
        Some(subject) => match experiment::explain(&plan, &subject, None, runner)? {
            (whole, Some(story)) => Some((whole, story)),
            (_, None) => {
                return Err(Diagnostic::new(format!(
                    "no workload, workspace, request, cluster or shard is named `{subject}`"
                ))
                .into());
            }
        },
        None => None,
    };
    let details = reporting.out.as_ref().map(|_| experiment::details(&plan, &run, runner)).transpose()?;
    let status = publisher.publish(Results { runs: vec![run], ..Results::default() }, &[details], Vec::new())?;
    told.iter().try_for_each(|(run, told)| {
        output::print(|out| writeln!(out).and_then(|()| story::write(run, told, args.all, out)))
    })?;
    Ok(status)
}
