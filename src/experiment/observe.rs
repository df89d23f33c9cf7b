//! Runs a plan again with an observer. Runs repeat exactly, so ordinary ones pay nothing for explanations.

use super::{RunConfig, RunError, Runner};
use crate::explain::{ChartRecorder, StoryBuilder};
use crate::fleet::{Catalog, DemandId, Name, Records, Time};
use crate::results::{RunDetails, RunResult, Story};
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
) -> Result<(RunResult, Option<Story>), RunError> {
    let demand = demand_named(&plan.catalog, subject);
    let mut story_builder = StoryBuilder::new(subject, demand, at);
    let mut observer = |at: Time, fact: &Fact, records: &Records| story_builder.observe(at, fact, records);
    let focus = if demand.is_none() && at.is_some() { Focus::All } else { Focus::On(demand.into_iter().collect()) };
    let result = runner(RunConfig { observer: Some(&mut observer), focus, ..RunConfig::new(plan) })?;
    let is_declared = demand.is_some() || plan.catalog.targets.iter().any(|(_, entry)| entry.name == *subject);
    let story = (is_declared || story_builder.has_seen_subject())
        .then(|| story_builder.finish(result.findings.iter().map(|it| &it.finding)));
    Ok((result, story))
}

/// The figures for the run's charts, and the stories of its worst findings.
pub fn details(plan: &Plan, result: &RunResult, runner: Runner<'_>) -> Result<RunDetails, RunError> {
    let mut subjects: Vec<&Name> = Vec::new();
    for reported in result.worst_findings() {
        if subjects.len() < EXPLAINED_SUBJECTS && !subjects.contains(&&reported.finding.subject) {
            subjects.push(&reported.finding.subject);
        }
    }
    let demands: Vec<Option<DemandId>> = subjects.iter().map(|name| demand_named(&plan.catalog, name)).collect();
    let mut story_builders: Vec<StoryBuilder> =
        subjects.iter().zip(&demands).map(|(name, id)| StoryBuilder::new(name, *id, None)).collect();
    let focus: Vec<DemandId> = demands.into_iter().flatten().collect();
    let close_up =
        focus.first().filter(|_| plan.demands.len() > 1).map(|id| (*id, plan.catalog.demands[*id].name.clone()));
    let mut recorder = ChartRecorder::new(result.ended_at, close_up);
    let mut observer = |at: Time, fact: &Fact, records: &Records| {
        recorder.observe(at, fact, records);
        story_builders.iter_mut().for_each(|story_builder| story_builder.observe(at, fact, records));
    };
    runner(RunConfig {
        observer: Some(&mut observer),
        focus: Focus::On(focus),
        summary_only: true,
        ..RunConfig::new(plan)
    })?;
    let findings = || result.findings.iter().map(|reported| &reported.finding);
    let stories = story_builders.into_iter().map(|story_builder| story_builder.finish(findings())).collect();
    Ok(RunDetails { description: plan.description.clone(), stories, ..recorder.finish(findings()) })
}
