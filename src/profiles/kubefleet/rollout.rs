//! KubeFleet's rollout controller: it deletes, updates and binds bindings within a rolling update's allowances.

use super::group;
use super::pick::Pick;
use super::snapshot::{self, Snapshot};
use crate::controllers::delayed_deletion::is_progress;
use crate::fleet::{
    Binding, BindingState, Change, Demand, DemandKind, Duration, Records, SpecId, Subject, Time, Worklist, visits,
};
use crate::runtime::{Controller, EventContext, Job, Op, ReconcileContext, Requeue};

const WHILE_PAUSED: Duration = Duration::seconds(5);
const WHILE_UNREADY: Duration = Duration::seconds(60);

#[derive(Clone, Default)]
pub struct RolloutController {
    worklist: Worklist,
}

impl RolloutController {
    /// Looks at the bindings that may have changed. Returns true only if all are bound and up to date.
    fn check_all_done(&mut self, view: &Records, demand: &Demand) -> bool {
        // The worklist knows neither of the snapshot nor of other workloads.
        if snapshot::outdated(demand).is_some() || group::members(view, demand.id).next().is_some() {
            return false;
        }
        let has_work = |it: &&Binding| {
            it.state != BindingState::Bound
                || it.is_deleting()
                || is_outdated(demand, it)
                || view.bindings_on(demand.id, it.target).len() > 1
        };
        let scope = self.worklist.begin(view, SpecId::of(demand));
        let unsettled = || scope.bindings(view, demand.id).filter(has_work).map(|it| it.target);
        self.worklist.finish(view, SpecId::of(demand), unsettled());
        unsettled().next().is_none()
    }
}

impl Controller for RolloutController {
    fn watches(&self, view: &Records, change: &Change) -> bool {
        let content = |demand: &Demand| Snapshot::of(demand).map(|it| (it.replicas, it.revision));
        match change {
            Change::Demand { old, new, .. } => {
                old.as_ref().is_none_or(|old| content(old) != content(new) || old.deleted_at != new.deleted_at)
            }
            Change::Binding { new, .. } => is_progress(change) && view.demand_kind(new.demand) == DemandKind::Workload,
            Change::Target { .. } => false,
        }
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        let (view, Some(id)) = (context.view, change.subject().demand()) else { return };
        let leader = group::leader(view, id);
        let moves = matches!(change, Change::Binding { old: Some(old), new, .. } if old.generation != new.generation);
        let followers = (moves && leader.is_none()).then(|| group::members(view, id)).into_iter().flatten();
        context.enqueue(Subject::Demand(id), Requeue::Now);
        context.enqueue_all(leader.into_iter().chain(followers).map(|it| Subject::Demand(it.id)));
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let (view, now) = (context.view, context.now);
        let demand = key.demand().and_then(|id| view.active_demand(id)).filter(|it| it.kind() == DemandKind::Workload);
        let Some(demand) = demand else { return Job::default() };
        let (writes, requeue) = match group::leader(view, demand.id) {
            None if self.check_all_done(view, demand) => {
                debug_assert!(visits::uncounted(|| step(view, demand, now) == (Vec::new(), Requeue::Never)));
                (Vec::new(), Requeue::Never)
            }
            Some(leader) => (follow(view, demand, leader, now), Requeue::Never),
            None => step(view, demand, now),
        };
        Job { continue_on_error: true, ..Job::one_by_one(writes.into_iter().map(Op::PutBinding), requeue) }
    }
}

fn updated(demand: &Demand, binding: &Binding) -> Binding {
    let (rolled_out, revision) = (Some(snapshot::latest_count(demand, binding)), snapshot::latest_revision(demand));
    Binding { state: BindingState::Bound, rolled_out, revision, ..*binding }
}

fn is_outdated(demand: &Demand, binding: &Binding) -> bool {
    binding.state == BindingState::Bound && *binding != updated(demand, binding)
}

/// Binds and deletes where the leader has. Its rollout makes the updates, on the clusters that it is on.
fn follow(view: &Records, demand: &Demand, leader: &Demand, now: Time) -> Vec<Binding> {
    let next = |binding: &Binding| {
        let led = view.bindings_on(leader.id, binding.target).iter().find(|it| !it.is_deleting());
        match binding.state {
            BindingState::Scheduled => led.is_none_or(Binding::was_bound).then(|| updated(demand, binding)),
            BindingState::Bound => (led.is_none() && is_outdated(demand, binding)).then(|| updated(demand, binding)),
            BindingState::Unscheduled { .. } => led.is_none().then(|| binding.deleted(now, false)),
        }
    };
    view.bindings(demand.id).iter().filter(|it| !it.is_deleting()).filter_map(next).collect()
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
    let is_ready = |it: &Binding| group::is_available(view, demand, it);
    let has_failed = |it: &Binding| group::has_failed(view, demand, it);
    let limits = demand.policy.rollout;
    let removals = count(&|it| is_past_scheduled(it) && is_ready(it) && !it.is_deleting())
        - (target_number - limits.max_unavailable.of(target_number));
    let additions =
        target_number + limits.max_surge.of(target_number) - count(&|it| is_past_scheduled(it) && !has_failed(it));

    let not_deleting = || all.iter().copied().filter(|binding| !binding.is_deleting());
    // Each of these is the writes for one cluster.
    let update = |it: &Binding| -> Vec<Binding> {
        let parts = group::parts(view, demand, it).flatten();
        parts.filter(|(demand, part)| is_outdated(demand, part)).map(|(demand, part)| updated(demand, part)).collect()
    };
    let outdated = not_deleting().filter(|it| it.state == BindingState::Bound).map(|it| (update(it), it));
    let (failed, healthy): (Vec<_>, Vec<_>) =
        outdated.filter(|(writes, _)| !writes.is_empty()).partition(|(_, it)| has_failed(it));
    let deletions = not_deleting().filter(|it| it.is_unscheduled()).map(|it| vec![it.deleted(now, false)]);
    let disruptive: Vec<Vec<Binding>> = deletions.chain(healthy.into_iter().map(|(writes, _)| writes)).collect();
    let new: Vec<Vec<Binding>> =
        not_deleting().filter(|it| !is_past_scheduled(it)).map(|it| vec![updated(demand, it)]).collect();
    let is_done = disruptive.len() as i64 <= removals.max(0) && new.len() as i64 <= additions.max(0);
    let allowed = |all: Vec<Vec<Binding>>, allowance: i64| all.into_iter().take(allowance.max(0) as usize);
    let free = failed.into_iter().map(|(writes, _)| writes);
    let writes: Vec<Binding> =
        free.chain(allowed(disruptive, removals)).chain(allowed(new, additions)).flatten().collect();
    let all_ready = count(&|it| is_past_scheduled(it) && !is_ready(it)) == 0;
    let requeue = match (is_done, all_ready) {
        (true, _) => Requeue::Never,
        // No copy is starting, so no event will let the rollout go on. It polls.
        (false, true) => Requeue::AfterBackoff,
        (false, false) => Requeue::After(WHILE_UNREADY),
    };
    (writes, requeue)
}
