//! `budget_violation`: an eviction took a workload below its budget.

use rustc_hash::FxHashMap;

use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::checks::reading::budget::{self, is_available};
use crate::fleet::{Binding, Budget, Cause, Change, Demand, DemandId, Finding, FindingKind, Time};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Clone, Default)]
pub struct BudgetViolations(Episodes<DemandId>);

/// The bindings that still keep a copy there, which includes those that are only waiting to be retired.
fn remaining<'a>(truth: Truth<'a>, demand: &'a Demand) -> impl Iterator<Item = &'a Binding> {
    truth.hub.bindings(demand.id).iter().filter(|binding| !binding.is_deleting() && binding.owner == demand.incarnation)
}

/// How many bindings are truly available, and how many the budget requires.
fn available_and_required(truth: Truth<'_>, demand: &Demand) -> Option<(i64, i64)> {
    let required = budget::required(truth.hub, demand)?;
    Some((remaining(truth, demand).filter(|binding| is_available(truth, demand, binding)).count() as i64, required))
}

/// What each demand's budget has to spare at one moment, truly and by the hub's records. Many drains ask about one demand.
#[derive(Default)]
pub struct Spare(FxHashMap<DemandId, [Option<i64>; 2]>);

impl Spare {
    /// Whether the demand would keep to its budget without this binding, and would also seem to.
    pub fn allows(&mut self, truth: Truth<'_>, demand: &Demand, binding: &Binding) -> bool {
        let [truly, seeming] = *self.0.entry(demand.id).or_insert_with(|| {
            [
                available_and_required(truth, demand).map(|(have, want)| have - want),
                budget::seeming_spare(truth.hub, demand),
            ]
        });
        truly.is_none_or(|spare| spare >= i64::from(is_available(truth, demand, binding)))
            && budget::seems_to_allow(seeming, truth.hub, demand, binding)
    }
}

fn violation(evicted: &Binding, context: &DetectorContext<'_>) -> Option<Finding> {
    let (truth, hub) = (context.truth, context.truth.hub);
    let demand = hub.active_demand(evicted.demand).filter(|demand| is_available(truth, demand, evicted))?;
    let (have, want) = available_and_required(truth, demand).filter(|(have, want)| have < want)?;
    let cause = match demand.policy.budget? {
        Budget::MinAvailable(_) => Cause::MinAvailable,
        Budget::MaxUnavailable(_) => Cause::MaxUnavailable,
    };
    let believed = remaining(truth, demand).filter(|it| {
        let whole = it.share(demand).max(1);
        context.recent_views.most_running(hub, it, whole) == whole
    });
    let believed = believed.filter(|it| !context.recent_views.has_long_been_updating(it));
    let seemed_down = context.recent_views.running(evicted).any(|running| running < evicted.share(demand));
    let mut finding = Finding::new(FindingKind::BudgetViolation, cause, hub.demand_name(demand.id), truth.now);
    finding.avoidable =
        (believed.count() as i64) < want && !seemed_down && context.recent_views.earlier_wanted(demand).is_none();
    (finding.detail.have, finding.detail.want) = (Some(have), Some(want));
    Some(finding.on(hub.target_name(evicted.target)))
}

impl Detector for BudgetViolations {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        for fact in facts {
            if let Fact::Write { change: Change::Binding { old: Some(old), new, .. }, .. } = fact
                && (new.is_evicted() && !old.is_deleting())
                && let Some(finding) = violation(new, context)
            {
                self.0.raise(new.demand, finding);
            }
        }
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        let truth = context.truth;
        for id in context.statuses.changes().iter().map(|change| change.demand) {
            let kept = || {
                truth
                    .hub
                    .active_demand(id)
                    .and_then(|demand| available_and_required(truth, demand))
                    .is_none_or(|(have, want)| have >= want)
            };
            if self.0.get(id).is_some() && kept() {
                self.0.end(id, truth.now);
            }
        }
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        self.0.take()
    }
}
