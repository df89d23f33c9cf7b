//! `budget_violation`: an eviction took a workload below its budget.

use std::collections::BTreeMap;

use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::checks::reading::budget::{self, Budgets, is_available};
use crate::fleet::{Binding, Budget, Cause, Change, Demand, DemandId, Finding, FindingKind, TargetSums, Time};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Clone, Default)]
pub struct BudgetViolations {
    episodes: Episodes<DemandId>,
    spare: Spare,
}

/// Whether it still keeps a copy there, as one that is only waiting to be retired does too.
fn remains(demand: &Demand, binding: &Binding) -> bool {
    !binding.is_deleting() && binding.owner == demand.incarnation
}

/// What each demand's budget has to spare, truly and by the hub's records.
#[derive(Clone, Default)]
pub struct Spare {
    budgets: Budgets,
    available: TargetSums<1>,
}

impl Spare {
    /// How many bindings are truly available, and how many the budget requires.
    fn available_and_required(&mut self, truth: Truth<'_>, demand: &Demand) -> Option<(i64, i64)> {
        let required = self.budgets.get(truth.hub, demand)?.required;
        Some((self.available(truth, demand), required))
    }

    fn available(&mut self, truth: Truth<'_>, demand: &Demand) -> i64 {
        let part = |it: &Binding| [(remains(demand, it) && is_available(truth, demand, it)).into()];
        let [available] = self.available.over_bindings(truth.hub, demand.id, truth.members.log(), part);
        available
    }

    /// Whether the demand would keep to its budget without this binding, and would also seem to.
    pub fn allows(&mut self, truth: Truth<'_>, demand: &Demand, binding: &Binding) -> bool {
        let (reported, own) = (self.budgets.get(truth.hub, demand), i64::from(is_available(truth, demand, binding)));
        reported.is_none_or(|it| self.available(truth, demand) - own >= it.required)
            && budget::seems_to_allow(reported, truth.hub, demand, binding)
    }
}

/// How many of its bindings a controller could have believed to be available.
fn believed_available(demand: &Demand, context: &DetectorContext<'_>) -> i64 {
    let (hub, views) = (context.truth.hub, context.recent_views);
    let believed = hub.bindings(demand.id).iter().filter(|it| remains(demand, it)).filter(|it| {
        let whole = it.share(demand).max(1);
        views.most_running(hub, it, whole) == whole && !views.has_long_been_updating(it)
    });
    believed.count() as i64
}

/// `believed` keeps that count for all facts of one event, since one write may evict thousands of bindings.
fn violation(
    evicted: &Binding,
    spare: &mut Spare,
    believed: &mut BTreeMap<DemandId, i64>,
    context: &DetectorContext<'_>,
) -> Option<Finding> {
    let (truth, hub) = (context.truth, context.truth.hub);
    let demand = hub.active_demand(evicted.demand).filter(|demand| is_available(truth, demand, evicted))?;
    let (have, want) = spare.available_and_required(truth, demand).filter(|(have, want)| have < want)?;
    let cause = match demand.policy.budget? {
        Budget::MinAvailable(_) => Cause::MinAvailable,
        Budget::MaxUnavailable(_) => Cause::MaxUnavailable,
    };
    let believed = *believed.entry(demand.id).or_insert_with(|| believed_available(demand, context));
    let seemed_down = context.recent_views.running(evicted).any(|running| running < evicted.share(demand));
    let mut finding = Finding::new(FindingKind::BudgetViolation, cause, hub.demand_name(demand.id), truth.now);
    finding.avoidable = believed < want && !seemed_down && context.recent_views.earlier_wanted(demand).is_none();
    (finding.detail.have, finding.detail.want) = (Some(have), Some(want));
    Some(finding.on(hub.target_name(evicted.target)))
}

impl Detector for BudgetViolations {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let mut believed: BTreeMap<DemandId, i64> = BTreeMap::new();
        for fact in facts {
            if let Fact::Write { change: Change::Binding { old: Some(old), new, .. }, .. } = fact
                && (new.is_evicted() && !old.is_deleting())
                && let Some(finding) = violation(new, &mut self.spare, &mut believed, context)
            {
                self.episodes.raise(new.demand, finding);
            }
        }
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        let truth = context.truth;
        for id in context.statuses.changes().iter().map(|change| change.demand) {
            let mut kept = || {
                truth
                    .hub
                    .active_demand(id)
                    .and_then(|demand| self.spare.available_and_required(truth, demand))
                    .is_none_or(|(have, want)| have >= want)
            };
            if self.episodes.get(id).is_some() && kept() {
                self.episodes.end(id, truth.now);
            }
        }
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        self.episodes.take()
    }
}
