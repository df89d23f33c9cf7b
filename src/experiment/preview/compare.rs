//! Plays a hub with a change and without it.

use std::collections::{BTreeMap, BTreeSet};

use super::ending::Ending;
use super::manifests::Proposal;
use super::outages;
use crate::experiment::survey::{Fleet, SurveyError, Trials};
use crate::experiment::{RunError, Runner, difference};
use crate::fleet::{DemandId, IntOrPercent, Name, Time, Verb};
use crate::import::CHANGED_AT;
use crate::results::{Failure, Preview, Refused, Resized, Results, RunResult};
use crate::scenario::{Action, Plan};

/// `after` is the hub with the change. Outages are compared only if `each` names some. `on_run` is given their runs' count.
pub fn play(
    proposal: &Proposal,
    after: Trials<'_>,
    each: &[String],
    on_run: &(dyn Fn(u64) + Sync),
) -> Result<Results, SurveyError> {
    let (settings, mut preview) = (proposal.settings_before(after.fleet.settings), proposal.preview.clone());
    let before = Trials { fleet: Fleet { scenario: &proposal.before, settings: &settings, ..after.fleet }, ..after };
    let run = run(&before.fleet.plan(&[])?, &after.fleet.plan(&[])?, after.runner, &mut preview)?;
    let survey = (!each.is_empty()).then(|| outages::compare(before, after, each, &mut preview, on_run)).transpose()?;
    Ok(Results { runs: vec![run], preview: Some(preview), survey, ..Results::default() })
}

/// The run with the change, less what the hub has without it. It fills in what `preview` says of each demand.
fn run(before: &Plan, after: &Plan, runner: Runner<'_>, preview: &mut Preview) -> Result<RunResult, RunError> {
    let at = Time::ZERO + CHANGED_AT;
    let [before, after] = [before, after].map(|plan| {
        let mut plan = Plan { end: after.end, ..plan.clone() };
        plan.expect.already_so.clear();
        plan
    });
    let (without, with) = rayon::join(|| Ending::play(&before, at, runner), || Ending::play(&after, at, runner));
    let (without, with) = (without?, with?);
    let mut run = difference::subtract(with.run.clone(), &without.run, &after, at);
    let earlier: BTreeMap<&Name, DemandId> = before.catalog.demands.iter().map(|(id, it)| (&it.name, id)).collect();
    let short: BTreeSet<&Name> = run.new_findings().filter(|it| it.missing > 0).map(|it| &it.subject).collect();
    let deletions = after.script.iter().filter(|it| it.verb == Verb::Delete);
    let deleted: BTreeSet<_> =
        deletions.flat_map(|it| if let Action::Demands(ids, _) = &it.action { &ids[..] } else { &[] }).collect();
    for demand in &after.demands {
        let (id, subject) = (demand.record.id, &after.catalog.demands[demand.record.id].name);
        let counts =
            Resized { subject: subject.clone(), before: without.running(subject), after: with.running(subject) };
        let (was, is) = (earlier.get(subject).map(|id| without.standings[*id]).unwrap_or_default(), with.standings[id]);
        // No detector finds these: what should go everywhere asks for nothing where nothing matches.
        if is.is_wanted && !short.contains(subject) {
            if was.is_bound && !is.is_bound {
                preview.stopped.push(subject.clone());
            } else if let Some(why) = is.refusal.filter(|_| was.refusal.is_none()) {
                preview.refused.push(Refused { subject: subject.clone(), why: why.to_owned() });
            }
        }
        match () {
            () if demand.arrives == at => preview.added.push(counts),
            () if deleted.contains(&id) => preview.deleted.push(counts),
            () if counts.before != counts.after => preview.resized.push(counts),
            () => {}
        }
    }
    preview.resized.sort_by_key(|it| it.after.saturating_mul(1000) / it.before.max(1));
    preview.notes.extend(blocked_deletions(&after, at, &with));
    let below_floor: Vec<Failure> = lowered_floors(&after, &without, &with).collect();
    let known: BTreeSet<String> = run.failures.iter().map(|it| it.check.clone()).collect();
    run.failures.extend(preview.failures().chain(below_floor).filter(|it| !known.contains(&it.check)));
    run.passed = run.failures.is_empty();
    Ok(run)
}

/// A demand that is deleted or wants nothing has no dip, yet a floor on its count still holds.
fn lowered_floors<'a>(plan: &'a Plan, without: &'a Ending, with: &'a Ending) -> impl Iterator<Item = Failure> + 'a {
    let counts = plan.expect.floors.iter().filter(|floor| matches!(floor.least, IntOrPercent::Count(_)));
    counts.flat_map(|floor| floor.demands.iter().map(|id| (*id, floor.least.of(0)))).filter_map(|(id, least)| {
        let subject = &plan.catalog.demands[id].name;
        (with.running(subject) < least.min(without.running(subject))).then(|| Failure {
            check: format!("min_running.{subject}"),
            expected: format!("at least {least}"),
            actual: format!("{} at the end", with.running(subject)),
        })
    })
}

fn blocked_deletions<'a>(plan: &'a Plan, at: Time, with: &'a Ending) -> impl Iterator<Item = String> + 'a {
    let deletions =
        plan.script.iter().filter(move |it| it.at == at && matches!(it.verb, Verb::Terminate | Verb::Leave));
    let targets = deletions
        .flat_map(|it| if let Action::Targets(selection, _) = &it.action { &selection.declared[..] } else { &[] });
    let left = targets.map(|id| &plan.catalog.targets[*id].name).filter(|name| !with.gone.contains(*name));
    left.map(|name| format!("{name} is still there at the end: a finalizer holds its deletion"))
}
