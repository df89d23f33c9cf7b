//! `simulate shrink FILE`

use super::args::ShrinkArgs;
use super::executor::{Executor, OnInterrupt};
use super::exit::{CommandError, Status};
use super::inputs::{self, with_threads};
use super::output;
use crate::experiment::{self, RunConfig, Shrunk};
use crate::fleet::Finding;
use crate::keys::Diagnostic;
use crate::report::{counted, printable, sentence};
use crate::results::{FindingStatus, label};
use crate::scenario::Plan;

/// The worst finding of any of the plans. Of equals, the first.
fn goal<'a>(plans: &'a [Plan], args: &ShrinkArgs, executor: &Executor) -> Result<(&'a Plan, Finding), CommandError> {
    let mut worst: Vec<(FindingStatus, &Plan, Finding)> = Vec::new();
    for plan in plans {
        let result = executor.run(RunConfig::new(plan))?;
        let reported =
            result.worst_findings().into_iter().find(|it| args.kind.is_none_or(|kind| kind == it.finding.kind));
        worst.extend(reported.map(|reported| (reported.status, plan, reported.finding.clone())));
    }
    let (status, plan, finding) =
        worst.into_iter().min_by_key(|(status, _, finding)| (*status, !finding.avoidable)).ok_or_else(|| {
            let (seed, kind) = (
                plans.first().map_or(0, |plan| plan.seed),
                args.kind.map_or("finding".to_owned(), |kind| kind.to_string()),
            );
            Diagnostic::new(format!("seed {seed} gives no {kind}, so there is nothing to shrink"))
                .help("`simulate sweep` lists seeds that fail")
        })?;
    if status != FindingStatus::Surprise && args.kind.is_none() {
        output::warn(&format!("seed {} gives no surprise, so a finding that the scenario allows is shrunk", plan.seed));
    }
    Ok((plan, finding))
}

pub fn shrink(args: &ShrinkArgs) -> Result<Status, CommandError> {
    with_threads(args.selection.jobs, || {
        let (scenario, plans) = inputs::load_one(&args.selection)?;
        args.destination.probe()?;
        let executor = Executor::new(&args.selection, OnInterrupt::Exit)?;
        let (plan, goal) = goal(&plans, args, &executor)?;
        let draft = scenario.draft(plan.variant.as_deref(), &inputs::settings(&args.selection)?)?;
        let Shrunk { mut draft, plan: small, finding, .. } =
            experiment::shrink(draft, plan, &goal, &|config| executor.run(config))
                .map_err(|why| CommandError::broken("cannot shrink", why))?;
        draft.describe(&sentence(&finding));
        let origin = printable(&format!("{}, seed {}", label(&plan.name, plan.variant.as_ref()), plan.seed));
        let needs =
            if args.selection.scheduler_command.is_some() { " Run it with the same --scheduler-command." } else { "" };
        args.destination.write(&format!("# Shrunk from {origin}.{needs}\n{}", draft.to_toml()))?;
        let sizes = [(small.script.len(), "event"), (small.targets.len(), "target"), (small.demands.len(), "demand")];
        let sizes = sizes.map(|(count, noun)| counted(count, noun)).join(", ");
        output::inform(&format!("{sizes}: {} [{}: {}]", sentence(&finding), finding.kind, finding.cause));
        Ok(Status::Passed)
    })
}
