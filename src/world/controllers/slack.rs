//! Judging an eviction once, by the slack that the bindings' reported statuses leave in the budget.

use crate::fleet::{Binding, Budget, DemandId, Records, Share, TargetId, Verdict};
use crate::scheduler::parts::pick::Pick;

pub fn judge(view: &Records, id: DemandId, target: TargetId) -> Verdict {
    let Some(demand) = view.demand(id) else { return Verdict::PlacementMissing };
    let pick = Pick::of(demand);
    let budget = match (view.bindings_on(id, target), demand.policy.budget) {
        _ if demand.is_deleting() => return Verdict::PlacementDeleting,
        _ if matches!(pick, Pick::Fixed(_)) => return Verdict::PickFixed,
        ([_, _, ..], _) => return Verdict::MultipleBindings,
        ([], _) => return Verdict::BindingMissing,
        ([binding], _) if binding.is_deleting() => return Verdict::AlreadyDeleting,
        ([binding], _) if !binding.was_bound() => return Verdict::NotPropagated,
        ([binding], _) if binding.is_reported_short(demand) => return Verdict::PlacementFailed,
        (_, None) => return Verdict::NoBudget,
        (_, Some(budget)) => budget,
    };
    let total = view.bindings(id).len() as i64;
    let available = view.bindings(id).iter().filter(|it: &&Binding| it.is_reported_whole(demand)).count() as i64;
    let slack = match (budget, pick) {
        (Budget::MinAvailable(Share::Count(least)), _) => available - least,
        (Budget::MinAvailable(least), Pick::Best(count)) => available - least.of(count.into()),
        (Budget::MaxUnavailable(most), Pick::Best(count)) => most.of(count.into()) - (total - available),
        _ => return Verdict::BudgetMisconfigured,
    };
    if slack > 0 { Verdict::BudgetAllows { available, total } } else { Verdict::BudgetBlocks { available, total } }
}
