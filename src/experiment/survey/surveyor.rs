//! The outages of one fleet, from the list of its domains to a row for each.

use itertools::Itertools;

use super::domains::{Domains, Loss};
use super::drill::Drill;
use super::remedy::Remedies;
use super::trials::{SurveyError, Trials};
use super::verdict;
use crate::experiment::{RunConfig, difference};
use crate::fleet::{FindingKind, Origin, Replicas};
use crate::keys::Diagnostic;
use crate::report::first_of;
use crate::results::{Failure, Outage, RunResult, Survey};
use crate::scenario::Plan;

/// How many runs have their verdicts in memory at once. Each seed settles again for the next as many.
const RUNS_AT_ONCE: u64 = 4000;
const NAMED: usize = 3;

pub struct Surveyor<'a> {
    trials: Trials<'a>,
    plan: Plan,
    drill: Drill,
    pub domains: Domains,
    /// What no outage tests.
    pub notes: Vec<String>,
    /// The replicas that are missing before any outage.
    pub already_missing: Replicas,
}

impl<'a> Surveyor<'a> {
    /// `each` is as `--each` has it.
    pub fn new(trials: Trials<'a>, each: &[String]) -> Result<Self, SurveyError> {
        let surveyor = Self::of_present(trials, each)?;
        if !each.is_empty() {
            surveyor.domains.require_each_sort()?;
        }
        Ok(surveyor)
    }

    /// A sort that the fleet lacks has no outages.
    pub fn of_present(trials: Trials<'a>, each: &[String]) -> Result<Self, SurveyError> {
        let plan = trials.fleet.plan(&[])?;
        let (run, targets) = trials.settle(&plan)?;
        let (declared, made): (Vec<_>, Vec<_>) = targets.into_iter().partition(|it| it.origin == Origin::Declared);
        let domains = Domains::new(declared, each);
        let unlabelled = domains.unlabelled().map(|(sort, names)| {
            format!("no `{sort}` outage takes those without that label: {}", first_of(names.iter(), NAMED))
        });
        let on_demand = "no outage takes the clusters that are made on demand; `crash` with `cluster_of` does";
        let notes = unlabelled.chain((!made.is_empty()).then(|| on_demand.to_owned())).collect();
        let open = run.findings.iter().map(|it| &it.finding).filter(|it| it.until.is_none());
        let short = open.filter(|it| matches!(it.kind, FindingKind::FailedScaleUp | FindingKind::LostReplicas));
        let already_missing = short.map(|it| it.missing).fold(0, Replicas::saturating_add);
        Ok(Self { trials, domains, drill: trials.drill(&[])?, plan, notes, already_missing })
    }

    /// How many outages there are. A fleet that runs nothing would survive them all, so it is refused.
    pub fn count(&self, together: usize) -> Result<u64, Diagnostic> {
        let count = self.domains.count(together)?;
        let error = Diagnostic::new("the fleet has no workload, workspace or request that an outage could hurt");
        if self.plan.demands.is_empty() {
            Err(error.help("if it is a dump, add their kinds to `kubectl get`"))
        } else {
            Ok(count)
        }
    }

    /// The report of these outages, which are of the fleets of `all`.
    pub fn survey(all: &[Self], outages: Vec<Outage>, assumptions: Vec<String>) -> Survey {
        Survey {
            outages,
            assumptions,
            notes: all.iter().flat_map(|it| &it.notes).unique().cloned().collect(),
            already_missing: all.iter().map(|it| it.already_missing).max().unwrap_or(0),
            ..all.first().map(|it| it.trials.empty_survey()).unwrap_or_default()
        }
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
        let mut run = difference::subtract(play(&plan)?, &play(&undisturbed)?, &plan, self.drill.at);
        if let Some(dip) = run.dips.iter().find(|it| run.passed && it.recovered_at.is_none()) {
            let (check, expected) = (format!("running.{}", dip.subject), dip.wanted.to_string());
            run.failures.push(Failure { check, expected, actual: dip.end.to_string() });
            run.passed = false;
        }
        Ok((run, plan))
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
