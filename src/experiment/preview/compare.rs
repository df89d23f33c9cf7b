//! Plays a hub with a change and without it.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::experiment::survey::{Loss, SurveyError, Surveyor};
use crate::experiment::{RunConfig, RunError, Runner, difference};
use crate::fleet::{Name, Replicas, Time, Verb};
use crate::import::CHANGED_AT;
use crate::results::{Outage, Preview, Resized, RunResult};
use crate::scenario::{Action, Plan};

/// The run with the change, less what the hub has without it. It fills in what `preview` says of replica counts.
pub fn run(before: &Plan, after: &Plan, runner: Runner<'_>, preview: &mut Preview) -> Result<RunResult, RunError> {
    let at = Time::ZERO + CHANGED_AT;
    let [before, after] = [before, after].map(|plan| {
        let mut plan = Plan { end: after.end, ..plan.clone() };
        plan.expect.already_so.clear();
        plan
    });
    let play = |plan: &Plan| runner(RunConfig { drill_from: Some(at), ..RunConfig::new(plan) });
    let (without, with) = rayon::join(|| play(&before), || play(&after));
    let (without, with) = (without?, with?);
    let deletions = after.script.iter().filter(|it| it.verb == Verb::Delete);
    let deleted: BTreeSet<_> =
        deletions.flat_map(|it| if let Action::Demands(ids, _) = &it.action { &ids[..] } else { &[] }).collect();
    for demand in &after.demands {
        let subject: &Name = &after.catalog.demands[demand.record.id].name;
        let running = |run: &RunResult| {
            run.end.running.get(subject).into_iter().flatten().map(|(_, count)| count).sum::<Replicas>()
        };
        let counts = Resized { subject: subject.clone(), before: running(&without), after: running(&with) };
        match () {
            () if demand.arrives == at => preview.added.push(counts),
            () if deleted.contains(&demand.record.id) => preview.deleted.push(counts),
            () if counts.before != counts.after => preview.resized.push(counts),
            () => {}
        }
    }
    Ok(difference::subtract(with, &without, &after, at))
}

/// The outages that are survived only before or only after, as they are after, and how many were compared.
pub fn changed_outages(
    before: &Surveyor<'_>,
    after: &Surveyor<'_>,
    on_run: &(dyn Fn() + Sync),
) -> Result<(Vec<Outage>, usize), SurveyError> {
    let [earlier, losses] = [before, after].map(|it| it.domains.losses(1, 0).collect_vec());
    let failed: BTreeSet<String> =
        before.outages(&earlier, on_run)?.iter().filter(|it| !it.survived).map(Outage::label).collect();
    let (all, outages) = (losses.len(), after.outages(&losses, on_run)?);
    let differs = |(_, it): &(Loss, Outage)| it.survived == failed.contains(&it.label());
    let (losses, mut outages): (Vec<Loss>, Vec<Outage>) = losses.into_iter().zip(outages).filter(differs).unzip();
    after.add_remedies(&losses, &mut outages, &|| {})?;
    outages.iter_mut().for_each(|it| it.survived_before = Some(!it.survived));
    Ok((outages, all))
}
