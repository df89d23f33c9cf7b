//! Runs a plan again with an observer. Runs repeat exactly, so ordinary ones pay nothing for explanations.

use super::{Breakdown, Runner, Trial};
use crate::explain::{Chronicle, Narrator};
use crate::fleet::{Catalog, DemandId, Name, Records, Time};
use crate::results::{Exhibit, RunResult, Story};
use crate::scenario::Plan;
use crate::trace::Fact;
use crate::world::Focus;

const EXPLAINED_SUBJECTS: usize = 3;

fn demand_named(catalog: &Catalog, name: &str) -> Option<DemandId> {
    catalog.demands.iter().find(|(_, entry)| *entry.name == *name).map(|(id, _)| id)
}

/// The story is `None` if the run has no demand or target of that name.
pub fn explain(
    plan: &Plan,
    subject: &Name,
    at: Option<Time>,
    runner: Runner<'_>,
) -> Result<(RunResult, Option<Story>), Breakdown> {
    let demand = demand_named(&plan.catalog, subject);
    let mut narrator = Narrator::new(subject, demand, at);
    let mut observer = |at: Time, fact: &Fact, records: &Records| narrator.observe(at, fact, records);
    let focus = if demand.is_none() && at.is_some() { Focus::All } else { Focus::On(demand.into_iter().collect()) };
    let result = runner(Trial { observer: Some(&mut observer), focus, ..Trial::new(plan) })?;
    let is_declared = demand.is_some() || plan.catalog.targets.iter().any(|(_, entry)| entry.name == *subject);
    let story = (is_declared || narrator.has_met_subject())
        .then(|| narrator.finish(result.findings.iter().map(|it| &it.finding)));
    Ok((result, story))
}

/// The figures for the run's charts, and the stories of its worst findings.
pub fn exhibit(plan: &Plan, result: &RunResult, runner: Runner<'_>) -> Result<Exhibit, Breakdown> {
    let mut subjects: Vec<&Name> = Vec::new();
    for judged in result.worst_findings() {
        if subjects.len() < EXPLAINED_SUBJECTS && !subjects.contains(&&judged.finding.subject) {
            subjects.push(&judged.finding.subject);
        }
    }
    let demands: Vec<Option<DemandId>> = subjects.iter().map(|name| demand_named(&plan.catalog, name)).collect();
    let mut narrators: Vec<Narrator> =
        subjects.iter().zip(&demands).map(|(name, id)| Narrator::new(name, *id, None)).collect();
    let focus: Vec<DemandId> = demands.into_iter().flatten().collect();
    let close_up =
        focus.first().filter(|_| plan.demands.len() > 1).map(|id| (*id, plan.catalog.demands[*id].name.clone()));
    let mut chronicle = Chronicle::new(result.ended_at, close_up);
    let mut observer = |at: Time, fact: &Fact, records: &Records| {
        chronicle.observe(at, fact, records);
        narrators.iter_mut().for_each(|narrator| narrator.observe(at, fact, records));
    };
    runner(Trial { observer: Some(&mut observer), focus: Focus::On(focus), brief: true, ..Trial::new(plan) })?;
    let findings = || result.findings.iter().map(|judged| &judged.finding);
    let stories = narrators.into_iter().map(|narrator| narrator.finish(findings())).collect();
    Ok(Exhibit { description: plan.description.clone(), stories, ..chronicle.finish(findings()) })
}
