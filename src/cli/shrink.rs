//! `simulate shrink FILE`

use super::args::ShrinkArgs;
use super::executor::{Executor, OnInterrupt};
use super::exit::{CommandError, Status};
use super::inputs::{self, with_threads};
use super::output;
use crate::experiment::{self, Goal, RunConfig, Shrunk};
use crate::fleet::Finding;
use crate::keys::Diagnostic;
use crate::report::{counted, tag};
use crate::results::{Failure, FindingStatus};
use crate::scenario::Plan;

fn is_wanted(args: &ShrinkArgs, finding: &Finding) -> bool {
    args.kind.is_none_or(|kind| kind == finding.kind) && args.cause.is_none_or(|cause| cause == finding.cause)
}

/// What `--kind` and `--cause` ask for, in words.
fn wanted(args: &ShrinkArgs) -> Option<String> {
    let kind = args.kind.map(|kind| kind.to_string());
    match args.cause {
        Some(cause) => Some(format!("{} with the cause {cause}", kind.as_deref().unwrap_or("finding"))),
        None => kind,
    }
}

/// What makes the first plan that is worse than the other side so. Findings come before other differences.
fn difference<'a>(plans: &'a [Plan], args: &ShrinkArgs, executor: &Executor) -> Result<(&'a Plan, Goal), CommandError> {
    for plan in plans {
        let result = executor.run(RunConfig::new(plan))?;
        let mut surprises = result.worst_findings().into_iter().filter(|it| it.status == FindingStatus::Surprise);
        let finding = surprises.find(|it| is_wanted(args, &it.finding));
        let unmet = result.failures.iter().find(|it| ![Failure::VERSUS, Failure::SAME].contains(&&*it.check));
        let placement =
            result.versus.iter().flat_map(|versus| &versus.placements).next().filter(|_| args.selection.same);
        let other = unmet.cloned().map(Goal::Unmet).or(placement.cloned().map(Goal::Placement));
        let finding = finding.map(|it| Goal::Finding(Box::new(it.finding.clone())));
        if let Some(goal) = finding.or(other.filter(|_| wanted(args).is_none())) {
            return Ok((plan, goal));
        }
    }
    let what = wanted(args).map_or("is no worse than the other side".to_owned(), |kind| {
        format!("gives no {kind} that the other side lacks")
    });
    Err(nothing_to_shrink(plans, &what).into())
}

fn nothing_to_shrink(plans: &[Plan], why: &str) -> Diagnostic {
    let seed = plans.first().map_or(0, |plan| plan.seed);
    Diagnostic::new(format!("seed {seed} {why}, so there is nothing to shrink"))
        .help("`simulate sweep` lists seeds that fail")
}

/// The worst finding of any of the plans. Of equals, the first.
fn worst_finding<'a>(
    plans: &'a [Plan],
    args: &ShrinkArgs,
    executor: &Executor,
) -> Result<(&'a Plan, Goal), CommandError> {
    let mut worst: Vec<(FindingStatus, &Plan, Finding)> = Vec::new();
    for plan in plans {
        let result = executor.run(RunConfig::new(plan))?;
        let mut new = result.worst_findings().into_iter().filter(|it| it.status != FindingStatus::AlreadySo);
        let reported = new.find(|it| is_wanted(args, &it.finding));
        worst.extend(reported.map(|reported| (reported.status, plan, reported.finding.clone())));
    }
    let (status, plan, finding) =
        worst.into_iter().min_by_key(|(status, _, finding)| (*status, !finding.avoidable)).ok_or_else(|| {
            let kind = wanted(args).unwrap_or("finding".to_owned());
            nothing_to_shrink(plans, &format!("gives no {kind}"))
        })?;
    if status != FindingStatus::Surprise && wanted(args).is_none() {
        output::warn(&format!("seed {} gives no surprise, so a finding that the scenario allows is shrunk", plan.seed));
    }
    Ok((plan, Goal::Finding(Box::new(finding))))
}

pub fn shrink(args: &ShrinkArgs) -> Result<Status, CommandError> {
    with_threads(args.selection.jobs, || {
        let (scenario, plans) = inputs::load_one(&args.selection)?;
        args.destination.probe()?;
        let executor = Executor::new(&args.selection, OnInterrupt::Exit)?;
        let choose = if args.selection.versus.is_some() { difference } else { worst_finding };
        let (plan, goal) = choose(&plans, args, &executor)?;
        let draft = scenario.draft(plan.variant.as_deref(), &inputs::settings(&args.selection)?)?;
        let shrunk = experiment::shrink(draft, plan, &goal, &|config| executor.run(config))
            .map_err(|why| CommandError::broken("cannot shrink", why))?;
        let Shrunk { plan: small, shown, .. } = &shrunk;
        let events = small.script.len() + small.pins.len();
        let sizes = [(events, "event"), (small.targets.len(), "target"), (small.demands.len(), "demand")];
        let sizes = sizes.map(|(count, noun)| counted(count, noun)).join(", ");
        let tag = shown.finding().map(|it| format!(" [{}]", tag(it))).unwrap_or_default();
        let summary = format!("{sizes}: {}{tag}", shown.sentence());
        args.destination.write(&shrunk.into_toml(plan, args.selection.advice()))?;
        output::inform(&summary);
        Ok(Status::Passed)
    })
}
