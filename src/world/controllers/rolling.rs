//! One pass of a rolling update: which bindings may be deleted, updated and bound now.

use crate::fleet::{Binding, BindingState, Demand, Records, Time};
use crate::scheduler::parts::pick::Pick;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Nothing,
    /// A cluster has both a deleting binding and another, which holds up the whole demand.
    Paused,
    /// Some are held back. `all_ready` means that no copy's coming up will free them.
    HeldBack {
        all_ready: bool,
    },
}

/// The bindings as they should be written, and what is left to do.
pub fn step(view: &Records, demand: &Demand, now: Time) -> (Vec<Binding>, Rest) {
    let mut all: Vec<&Binding> = view.bindings(demand.id).iter().collect();
    all.sort_by_key(|binding| view.rank(binding.target));
    if all.windows(2).any(|pair| pair[0].target == pair[1].target && !(pair[0].is_deleting() && pair[1].is_deleting()))
    {
        return (Vec::new(), Rest::Paused);
    }
    let count = |test: &dyn Fn(&Binding) -> bool| all.iter().filter(|binding| test(binding)).count() as i64;
    let aim = match Pick::of(demand) {
        Pick::Best(clusters) => clusters.into(),
        Pick::Fixed(names) => names.len() as i64,
        Pick::All => count(&|it| !it.is_unscheduled()),
    };
    let is_past_scheduled = |it: &Binding| it.state != BindingState::Scheduled;
    let is_ready = |it: &Binding| it.is_reported_whole(demand);
    let rolling = demand.policy.rollout;
    let removals = count(&|it| is_past_scheduled(it) && is_ready(it) && !it.is_deleting())
        - (aim - rolling.max_unavailable.of(aim));
    let additions =
        aim + rolling.max_surge.of(aim) - count(&|it| is_past_scheduled(it) && !it.is_reported_short(demand));

    let standing = || all.iter().copied().filter(|binding| !binding.is_deleting());
    let latest = |it: &Binding| Binding { state: BindingState::Bound, rolled_out: Some(demand.replicas), ..*it };
    let outdated = standing().filter(|it| it.state == BindingState::Bound && it.rolled_out != Some(demand.replicas));
    let (failed, sound): (Vec<&Binding>, Vec<&Binding>) = outdated.partition(|it| it.is_reported_short(demand));
    let deletions = standing().filter(|it| it.is_unscheduled()).map(|it| it.deleted(now, false));
    let costly: Vec<Binding> = deletions.chain(sound.into_iter().map(latest)).collect();
    let new: Vec<Binding> = standing().filter(|it| !is_past_scheduled(it)).map(latest).collect();

    let waiting = costly.len() + new.len() + failed.len();
    let allowed = |bindings: Vec<Binding>, allowance: i64| bindings.into_iter().take(allowance.max(0) as usize);
    let writes: Vec<Binding> =
        allowed(costly, removals).chain(failed.into_iter().map(latest)).chain(allowed(new, additions)).collect();
    let all_ready = count(&|it| is_past_scheduled(it) && !is_ready(it)) == 0;
    let rest = if writes.len() == waiting { Rest::Nothing } else { Rest::HeldBack { all_ready } };
    (writes, rest)
}
