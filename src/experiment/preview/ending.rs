//! How one run of a hub ends, beyond what its report says.

use std::collections::BTreeSet;

use crate::experiment::{RunConfig, RunError, Runner};
use crate::fleet::{Change, DemandId, IdMap, Name, Outcome, Records, Replicas, Time};
use crate::results::RunResult;
use crate::scenario::Plan;
use crate::trace::Fact;
use crate::world::Focus;

#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// Whether it is on the hub, and asks for any replica.
    pub is_wanted: bool,
    pub is_bound: bool,
    /// Why the scheduler refused it, the last time that it looked.
    pub refusal: Option<&'static str>,
}

pub struct Ending {
    pub run: RunResult,
    pub standings: IdMap<DemandId, Standing>,
    /// The targets whose records have gone.
    pub gone: BTreeSet<Name>,
}

impl Ending {
    /// Dips and moves count from `at`.
    pub fn play(plan: &Plan, at: Time, runner: Runner<'_>) -> Result<Self, RunError> {
        let (mut standings, mut gone): (IdMap<DemandId, Standing>, BTreeSet<Name>) = Default::default();
        let mut observer = |_: Time, fact: &Fact, hub: &Records| match fact {
            Fact::Write { change: Change::Target { new, gone: true, .. }, .. } => _ = gone.insert(new.name.clone()),
            Fact::Write { change: Change::Target { new, .. }, .. } => _ = gone.remove(&new.name),
            Fact::Write { change, .. } => {
                let Some(id) = change.subject().demand() else { return };
                let demand = hub.active_demand(id);
                standings[id].is_wanted = demand.is_some_and(|it| it.replicas > 0 && it.clusters != Some(0));
                standings[id].is_bound = demand.is_some_and(|it| hub.placement(it).next().is_some());
            }
            Fact::Decided { demand, outcome, .. } => match outcome {
                Outcome::Skipped => {}
                Outcome::Placed | Outcome::Partial => standings[*demand].refusal = None,
                Outcome::NothingFits => standings[*demand].refusal = Some("it found no place"),
                Outcome::Failed(problem) => standings[*demand].refusal = Some(problem.text),
            },
            _ => {}
        };
        let config = RunConfig { drill_from: Some(at), focus: Focus::On(Vec::new()), ..RunConfig::new(plan) };
        let run = runner(RunConfig { observer: Some(&mut observer), ..config })?;
        Ok(Self { run, standings, gone })
    }

    /// What lives on outside the fleet is not counted.
    pub fn running(&self, subject: &Name) -> Replicas {
        let copies = self.run.end.running.get(subject).into_iter().flatten();
        copies.filter(|(target, _)| !self.gone.contains(*target)).map(|(_, count)| count).sum()
    }
}
