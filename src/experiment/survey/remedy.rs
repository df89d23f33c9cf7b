//! What would let a fleet survive an outage: a setting, capacity or both. If nothing would, what stands in the way.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::capacity::{self, Search};
use super::domains::Loss;
use super::trials::{SurveyError, Trials};
use super::verdict::Verdict;
use crate::checks::reading::eligibility;
use crate::fleet::{Cause, Demand, DemandKind, Mode, Name, Target};
use crate::results::{Advice, Outage};
use crate::scenario::{Plan, WrittenCapacity};

/// How many of the short demands decide where capacity is tried first.
const SAMPLED_DEMANDS: usize = 200;

pub struct Remedies<'a> {
    pub trials: Trials<'a>,
    pub plan: &'a Plan,
    pub targets: &'a [Arc<Target>],
    pub capacities: Vec<WrittenCapacity>,
}

fn admits(target: &Target, demand: &Demand) -> bool {
    let policy = &demand.policy;
    !target.is_terminating()
        && !target.spec.cordoned
        && target.is_ready()
        && eligibility::may_come(policy, target)
        && eligibility::alternatives(policy).any(|it| eligibility::is_in(it, target))
        && eligibility::missing_api(policy, &target.report.apis).is_none()
}

impl Remedies<'_> {
    /// `on_done` is called once for each outage.
    pub fn find(&self, mut failing: Vec<(&Loss, &mut Outage)>, on_done: &(dyn Fn() + Sync)) -> Result<(), SurveyError> {
        let (all, seeds) = (self.plan.profile.remedies(&self.plan.timing), self.trials.all_seeds(self.plan));
        for settings in &all {
            let drill = self.trials.drill(settings)?;
            let mut hopeful = (0..failing.len()).collect_vec();
            // One seed rules most outages out.
            for seeds in [&seeds[..seeds.len().min(1)], &seeds[seeds.len().min(1)..]] {
                let losses = hopeful.iter().map(|at| failing[*at].0).collect_vec();
                let verdicts = self.trials.play_all(&drill, &losses, seeds, &|| {})?;
                let survives = |(position, _): &(usize, usize)| verdicts.iter().all(|it| it[*position].survived);
                hopeful = hopeful.into_iter().enumerate().filter(survives).map(|(_, at)| at).collect();
            }
            for at in hopeful.into_iter().rev() {
                let (_, outage) = failing.remove(at);
                (outage.remedy, outage.advice) = (Some(settings.clone()), Some(Advice::Setting));
                on_done();
            }
        }
        let each = failing.into_par_iter().with_max_len(1);
        let done: Vec<_> =
            each.map(|(loss, outage)| self.with_capacity(loss, outage, &all).map(|()| on_done())).collect();
        done.into_iter().collect()
    }

    fn with_capacity(&self, loss: &Loss, outage: &mut Outage, settings: &[Vec<String>]) -> Result<(), SurveyError> {
        let short = outage
            .short
            .iter()
            .take(SAMPLED_DEMANDS)
            .filter_map(|it| self.plan.demand_named(&it.subject))
            .collect_vec();
        let usefulness = |name: &str| {
            let target = self.targets.binary_search_by_key(&name, |it| &it.name).map(|at| &self.targets[at]);
            target.map_or(0, |target| short.iter().filter(|it| admits(target, it)).count())
        };
        let candidates = capacity::candidates(&self.capacities, self.plan, loss, usefulness);
        let mut seeds = self.trials.all_seeds(self.plan);
        seeds.sort_by_key(|seed| *seed != outage.seed);
        let mut last: Option<Verdict> = None;
        for settings in [&Vec::new()].into_iter().chain(settings) {
            let mut search = Search {
                trials: self.trials,
                plan: self.plan,
                loss,
                short: &outage.short,
                settings,
                seeds,
                survived: Default::default(),
            };
            match search.run(&candidates)? {
                Ok(remedy) => {
                    let advice = if settings.is_empty() { Advice::Capacity } else { Advice::SettingAndCapacity };
                    (outage.remedy, outage.advice) = (Some(remedy), Some(advice));
                    return Ok(());
                }
                Err(verdict) => (last, seeds) = (Some(verdict), search.seeds),
            }
        }
        (outage.advice, outage.obstacle) = last.map(|verdict| self.obstacle(loss, &verdict)).unzip();
        Ok(())
    }

    /// `verdict` is of a run with ample capacity and the strongest settings.
    fn obstacle(&self, loss: &Loss, verdict: &Verdict) -> (Advice, String) {
        let is_pinned = |name: &&Name| {
            // A cluster can always be made for a request.
            self.plan.planned_demand(name).filter(|it| it.record.kind() != DemandKind::Request).is_some_and(|planned| {
                let demand = &planned.record;
                let can_hold = |it: &Target| admits(it, demand) || planned.placed.get(it.id).is_some();
                let needed = demand.clusters.filter(|_| demand.policy.mode == Mode::Duplicate).unwrap_or(1) as usize;
                self.targets.iter().filter(|it| can_hold(it) && !loss.takes(&it.name)).take(needed).count() < needed
            })
        };
        let held =
            verdict.worst.iter().filter(|it| it.cause == Cause::Pinned).filter_map(|it| it.detail.about.as_ref());
        let ineligible =
            verdict.short.iter().filter(|it| it.cause == Some(Cause::NoEligibleTarget)).map(|it| &it.subject);
        let pinned = verdict
            .short
            .iter()
            .map(|it| &it.subject)
            .filter(is_pinned)
            .chain(ineligible)
            .chain(held)
            .unique()
            .collect_vec();
        match (&pinned[..], &verdict.broken_floor) {
            ([one], _) => (Advice::Pinned, format!("{one} is pinned there: its policy allows too few other targets")),
            ([first, others @ ..], _) => (
                Advice::Pinned,
                format!(
                    "{first} and {} more are pinned there: their policies allow too few other targets",
                    others.len()
                ),
            ),
            ([], Some(floor)) if verdict.worst.is_none() => {
                (Advice::Floor, format!("too much runs there at once; {floor}"))
            }
            _ => (Advice::ControlPlane, format!("even with room to spare, {}", verdict.why().unwrap_or_default())),
        }
    }
}
