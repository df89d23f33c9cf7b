//! Judging an eviction once, by the slack that the bindings' reported statuses leave in the budget.

use crate::fleet::{Binding, Budget, DemandId, EvictionVerdict, IntOrPercent, Records, TargetId};
use crate::scheduler::parts::pick::Pick;

pub fn judge(view: &Records, id: DemandId, target: TargetId) -> EvictionVerdict {
    let Some(demand) = view.demand(id) else { return EvictionVerdict::PlacementMissing };
    let pick = Pick::of(demand);
    let budget = match (view.bindings_on(id, target), demand.policy.budget) {
        _ if demand.is_deleting() => return EvictionVerdict::PlacementDeleting,
        _ if matches!(pick, Pick::Fixed(_)) => return EvictionVerdict::PickFixed,
        ([_, _, ..], _) => return EvictionVerdict::MultipleBindings,
        ([], _) => return EvictionVerdict::BindingMissing,
        ([binding], _) if binding.is_deleting() => return EvictionVerdict::AlreadyDeleting,
        ([binding], _) if !binding.was_bound() => return EvictionVerdict::NotPropagated,
        ([binding], _) if binding.is_reported_short(demand) => return EvictionVerdict::PlacementFailed,
        (_, None) => return EvictionVerdict::NoBudget,
        (_, Some(budget)) => budget,
    };
    let total = view.bindings(id).len() as i64;
    let available = view.bindings(id).iter().filter(|it: &&Binding| it.is_reported_whole(demand)).count() as i64;
    let slack = match (budget, pick) {
        (Budget::MinAvailable(IntOrPercent::Count(least)), _) => available - least,
        (Budget::MinAvailable(least), Pick::Best(count)) => available - least.of(count.into()),
        (Budget::MaxUnavailable(most), Pick::Best(count)) => most.of(count.into()) - (total - available),
        _ => return EvictionVerdict::BudgetMisconfigured,
    };
    if slack > 0 {
        EvictionVerdict::BudgetAllows { available, total }
    } else {
        EvictionVerdict::BudgetBlocks { available, total }
    }
}
