//! `simulate explain FILE --subject NAME`

use super::args::{ExplainArgs, StoryFormat};
use super::executor::{Executor, OnInterrupt};
use super::exit::{CommandError, Status};
use super::inputs::{self, with_threads};
use super::output;
use crate::experiment;
use crate::fleet::{Name, Time};
use crate::keys::Diagnostic;
use crate::report::{json, story};
use crate::results::{RunResult, Story};
use crate::scenario::Plan;

fn unknown(subject: &str, plan: &Plan, run: &RunResult) -> Diagnostic {
    let declared =
        plan.catalog.demands.iter().map(|(_, it)| &it.name).chain(plan.catalog.targets.iter().map(|(_, it)| &it.name));
    let error = Diagnostic::new(format!("no workload, workspace, request, cluster or shard is named `{subject}`"));
    error.suggest(
        subject,
        declared.chain(&run.end.clusters).map(|name| &**name).collect::<std::collections::BTreeSet<_>>(),
    )
}

pub fn explain(args: &ExplainArgs) -> Result<Status, CommandError> {
    with_threads(args.selection.jobs, || {
        let ((_, plans), executor) =
            (inputs::load_one(&args.selection)?, Executor::new(&args.selection, OnInterrupt::Exit)?);
        if args.selection.versus.is_some() {
            output::warn("--versus is left out of a story; for that side's, give its program as --scheduler-command");
        }
        let (subject, at) = (Name::from(&*args.subject), args.at.map(|at| Time::ZERO + at));
        let (mut stories, mut error): (Vec<(RunResult, Story)>, Option<Diagnostic>) = (Vec::new(), None);
        for plan in &plans {
            match experiment::explain(plan, &subject, at, &|config| executor.run_alone(config))? {
                (run, _) if at > Some(run.ended_at) => {
                    let message = format!("{}: --at is after the run ends at {}", run.label(), run.ended_at);
                    if plans.len() > 1 {
                        output::warn(&message);
                    }
                    error = Some(Diagnostic::new(message));
                }
                (run, Some(story)) => stories.push((run, story)),
                (run, None) => error = Some(unknown(&subject, plan, &run)),
            }
        }
        if let Some(error) = error.filter(|_| stories.is_empty()) {
            return Err(error.into());
        }
        output::print(|out| match args.format {
            StoryFormat::Json => json::write_stories(&stories, out),
            StoryFormat::Text => stories.iter().enumerate().try_for_each(|(position, (run, told))| {
                write!(out, "{}", if position > 0 { "\n" } else { "" })?;
                story::write(run, told, args.all, out)
            }),
        })?;
        Ok(Status::Passed)
    })
}
