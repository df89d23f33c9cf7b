//! KubeFleet's rollout controller: it deletes, updates and binds bindings within a rolling update's allowances.

use super::pick::Pick;
use crate::controllers::delayed_deletion::is_progress;
use crate::fleet::{Binding, BindingState, Change, Demand, DemandKind, Duration, RecordKind, Records, Subject, Time};
use crate::runtime::{Controller, Job, Op, Read, ReconcileContext, Requeue};

const WHILE_PAUSED: Duration = Duration::seconds(5);
const WHILE_UNREADY: Duration = Duration::seconds(60);

pub struct RolloutController;

impl Controller for RolloutController {
    fn reads(&self, _kind: RecordKind) -> Read {
        Read::Live
    }

    fn watches(&self, view: &Records, change: &Change) -> bool {
        is_progress(change) && change.subject().demand().is_some_and(|id| view.demand_kind(id) == DemandKind::Workload)
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let Some(demand) = key.demand().and_then(|id| context.view.active_demand(id)) else { return Job::default() };
        let (writes, requeue) = step(context.view, demand, context.now);
        Job { continue_on_error: true, ..Job::one_by_one(writes.into_iter().map(Op::PutBinding), requeue) }
    }
}

/// The bindings as they should be written now, and when to look again.
fn step(view: &Records, demand: &Demand, now: Time) -> (Vec<Binding>, Requeue) {
    let mut all: Vec<&Binding> = view.bindings(demand.id).iter().collect();
    all.sort_by_key(|binding| view.rank(binding.target));
    if all.windows(2).any(|pair| pair[0].target == pair[1].target && !(pair[0].is_deleting() && pair[1].is_deleting()))
    {
        // A cluster has both a deleting binding and another, which holds up the whole placement.
        return (Vec::new(), Requeue::After(WHILE_PAUSED));
    }
    let count = |test: &dyn Fn(&Binding) -> bool| all.iter().filter(|binding| test(binding)).count() as i64;
    let target_number = match Pick::of(demand) {
        Pick::Best(clusters) => clusters.into(),
        Pick::Fixed(names) => names.len() as i64,
        Pick::All => count(&|it| !it.is_unscheduled()),
    };
    let is_past_scheduled = |it: &Binding| it.state != BindingState::Scheduled;
    let is_ready = |it: &Binding| it.is_reported_whole(demand);
    let limits = demand.policy.rollout;
    let removals = count(&|it| is_past_scheduled(it) && is_ready(it) && !it.is_deleting())
        - (target_number - limits.max_unavailable.of(target_number));
    let additions = target_number + limits.max_surge.of(target_number)
        - count(&|it| is_past_scheduled(it) && !it.is_reported_short(demand));

    let not_deleting = || all.iter().copied().filter(|binding| !binding.is_deleting());
    let latest = |it: &Binding| Binding { state: BindingState::Bound, rolled_out: Some(it.assigned(demand)), ..*it };
    let outdated =
        not_deleting().filter(|it| it.state == BindingState::Bound && it.rolled_out != Some(it.assigned(demand)));
    let (failed, healthy): (Vec<&Binding>, Vec<&Binding>) = outdated.partition(|it| it.is_reported_short(demand));
    let deletions = not_deleting().filter(|it| it.is_unscheduled()).map(|it| it.deleted(now, false));
    let disruptive: Vec<Binding> = deletions.chain(healthy.into_iter().map(latest)).collect();
    let new: Vec<Binding> = not_deleting().filter(|it| !is_past_scheduled(it)).map(latest).collect();

    let waiting = disruptive.len() + new.len() + failed.len();
    let allowed = |bindings: Vec<Binding>, allowance: i64| bindings.into_iter().take(allowance.max(0) as usize);
    let writes: Vec<Binding> =
        allowed(disruptive, removals).chain(failed.into_iter().map(latest)).chain(allowed(new, additions)).collect();
    let all_ready = count(&|it| is_past_scheduled(it) && !is_ready(it)) == 0;
    let requeue = match (writes.len() == waiting, all_ready) {
        (true, _) => Requeue::Never,
        // No copy is starting, so no event will let the rollout go on. It polls.
        (false, true) => Requeue::AfterBackoff,
        (false, false) => Requeue::After(WHILE_UNREADY),
    };
    (writes, requeue)
}
