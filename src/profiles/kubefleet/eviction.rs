//! KubeFleet's eviction controller: it checks an eviction once, against the bindings' reported statuses.

use super::group;
use super::keys::Options;
use super::pick::Pick;
use crate::fleet::{Binding, Budget, DemandId, EvictionResult, EvictionVerdict, IntOrPercent, Records, TargetId};

const PLACEMENT_MISSING: EvictionVerdict = verdict("placement_missing", EvictionResult::Invalid);
const PLACEMENT_DELETING: EvictionVerdict = verdict("placement_deleting", EvictionResult::Invalid);
const PICK_FIXED: EvictionVerdict = verdict("pick_fixed", EvictionResult::Invalid);
const MULTIPLE_BINDINGS: EvictionVerdict = verdict("multiple_bindings", EvictionResult::Invalid);
const ALREADY_DELETING: EvictionVerdict = verdict("already_deleting", EvictionResult::AlreadyDone);
const NOT_PROPAGATED: EvictionVerdict = verdict("not_propagated", EvictionResult::Refused);
/// The copy does not run in full, so nothing is lost with it.
const PLACEMENT_FAILED: EvictionVerdict = verdict("placement_failed", EvictionResult::Granted);
const BUDGET_MISCONFIGURED: EvictionVerdict = verdict("budget_misconfigured", EvictionResult::Refused);

const fn verdict(code: &'static str, result: EvictionResult) -> EvictionVerdict {
    EvictionVerdict::Other { code, result }
}

pub fn judge(view: &Records, id: DemandId, target: TargetId) -> EvictionVerdict {
    let id = group::leader(view, id).map_or(id, |leader| leader.id);
    // An eviction can name only a cluster-scoped placement.
    let Some(demand) = view.demand(id).filter(|it| !Options::of(&it.policy).namespaced) else {
        return PLACEMENT_MISSING;
    };
    let pick = Pick::of(demand);
    let budget = match (view.bindings_on(id, target), demand.policy.budget) {
        _ if demand.is_deleting() => return PLACEMENT_DELETING,
        _ if matches!(pick, Pick::Fixed(_)) => return PICK_FIXED,
        ([_, _, ..], _) => return MULTIPLE_BINDINGS,
        ([], _) => return EvictionVerdict::BindingMissing,
        ([binding], _) if binding.is_deleting() => return ALREADY_DELETING,
        ([binding], _) if !binding.was_bound() => return NOT_PROPAGATED,
        ([binding], _) if group::has_failed(view, demand, binding) => return PLACEMENT_FAILED,
        (_, None) => return EvictionVerdict::NoBudget,
        (_, Some(budget)) => budget,
    };
    let total = view.bindings(id).len() as i64;
    let available =
        view.bindings(id).iter().filter(|it: &&Binding| group::is_available(view, demand, it)).count() as i64;
    let allowed_disruptions = match (budget, pick) {
        (Budget::MinAvailable(IntOrPercent::Count(least)), _) => available - least,
        (Budget::MinAvailable(least), Pick::Best(count)) => available - least.of(count.into()),
        (Budget::MaxUnavailable(most), Pick::Best(count)) => most.of(count.into()) - (total - available),
        _ => return BUDGET_MISCONFIGURED,
    };
    if allowed_disruptions > 0 {
        EvictionVerdict::BudgetAllows { available, total }
    } else {
        EvictionVerdict::BudgetBlocks { available, total }
    }
}
