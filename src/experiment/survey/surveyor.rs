//! The outages of one fleet, from the list of its domains to a row for each.

use itertools::Itertools;

use super::domains::{Domains, Loss};
use super::drill::Drill;
use super::remedy::Remedies;
use super::trials::{SurveyError, Trials};
use super::verdict;
use crate::experiment::{RunConfig, difference};
use crate::results::{Outage, RunResult};
use crate::scenario::Plan;

/// How many runs have their verdicts in memory at once. Each seed settles again for the next as many.
const RUNS_AT_ONCE: u64 = 4000;

pub struct Surveyor<'a> {
    trials: Trials<'a>,
    plan: Plan,
    drill: Drill,
    pub domains: Domains,
    /// Whether the fleet has clusters that were made on demand, which no outage takes.
    pub has_other_clusters: bool,
}

impl<'a> Surveyor<'a> {
    /// `each` is as `--each` has it.
    pub fn new(trials: Trials<'a>, each: &[String]) -> Result<Self, SurveyError> {
        let plan = trials.fleet.plan(&[])?;
        let (targets, has_other_clusters) = trials.settled_targets(&plan)?;
        Ok(Self { trials, domains: Domains::new(targets, each)?, drill: trials.drill(&[])?, plan, has_other_clusters })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// One for each loss, without a remedy.
    pub fn outages(&self, losses: &[Loss], on_run: &(dyn Fn() + Sync)) -> Result<Vec<Outage>, SurveyError> {
        let (seeds, mut outages) = (self.trials.all_seeds(&self.plan), Vec::<Outage>::new());
        for losses in losses.chunks((RUNS_AT_ONCE / self.trials.seeds.max(1)).max(1) as usize) {
            let verdicts = self.trials.play_all(&self.drill, &losses.iter().collect_vec(), &seeds, on_run)?;
            outages.extend(losses.iter().enumerate().map(|(position, loss)| Outage {
                variant: self.plan.variant.clone(),
                ..verdict::summary(loss, &verdicts.iter().map(|it| &it[position]).collect_vec())
            }));
        }
        Ok(outages)
    }

    /// Gives each outage that is not survived its remedy, or what stands in the way of one.
    pub fn add_remedies(
        &self,
        losses: &[Loss],
        outages: &mut [Outage],
        on_done: &(dyn Fn() + Sync),
    ) -> Result<(), SurveyError> {
        let (fleet, failing) =
            (self.trials.fleet, losses.iter().zip(outages).filter(|(_, it)| !it.survived).collect_vec());
        if failing.is_empty() {
            return Ok(());
        }
        let capacities = fleet.scenario.draft(fleet.variant, fleet.settings)?.capacities();
        Remedies { trials: self.trials, plan: &self.plan, targets: &self.domains.targets, capacities }
            .find(failing, on_done)
    }

    /// One whole run of the outage under that seed, less what the undisturbed fleet has, and its plan.
    pub fn replay(&self, loss: &Loss, seed: u64) -> Result<(RunResult, Plan), SurveyError> {
        let undisturbed = Plan { seed, name: loss.name().into(), ..self.drill.undisturbed.clone() };
        let mut plan = undisturbed.clone();
        self.drill.arrange(loss, &mut plan);
        let play =
            |plan: &Plan| (self.trials.runner)(RunConfig { drill_from: Some(self.drill.at), ..RunConfig::new(plan) });
        Ok((difference::subtract(play(&plan)?, &play(&undisturbed)?, &plan, self.drill.at), plan))
    }

    /// The same run as an ordinary scenario.
    pub fn scenario(&self, loss: &Loss, seed: u64) -> Result<String, SurveyError> {
        let fleet = self.trials.fleet;
        let mut draft = fleet.scenario.draft(fleet.variant, fleet.settings)?;
        draft.keep_only_the_run(&Plan { seed, ..self.plan.clone() }, false);
        draft.describe(&format!("The outage {}: {}.", loss.name(), self.trials.fault));
        draft.extend(&self.plan, self.drill.undisturbed.end, &self.drill.written(loss));
        Ok(draft.to_toml())
    }
}
