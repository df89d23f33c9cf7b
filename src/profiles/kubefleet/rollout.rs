//! KubeFleet's rollout controller: it deletes, updates and binds bindings within a rolling update's allowances.

use super::group;
use super::pick::Pick;
use super::snapshot::{self, Snapshot};
use crate::controllers::delayed_deletion::is_progress;
use crate::fleet::{
    Binding, BindingState, Change, Demand, DemandId, DemandKind, Duration, IdMap, Part, Records, Subject, Summary,
    Tail, TargetId, TargetSums, Time, Version, visits,
};
use crate::runtime::{Controller, EventContext, Job, Op, ReconcileContext, Requeue};

const WHILE_PAUSED: Duration = Duration::seconds(5);
const WHILE_UNREADY: Duration = Duration::seconds(60);

/// What a binding waits for, in the order in which the rollout serves them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    /// It takes no allowance, since the copy has failed.
    FreeUpdate,
    Deletion,
    Update,
    Binding,
}

/// What a cluster waits for, and its rank in name order.
type Turn = (Work, u32);

#[derive(Clone)]
pub struct RolloutController {
    sums: TargetSums<7, Turn>,
    /// The demand's version and the number of targets, when its sums were last used.
    counted_at: IdMap<DemandId, (Version, usize)>,
}

impl Default for RolloutController {
    fn default() -> Self {
        Self { sums: TargetSums::ignoring_targets(), counted_at: IdMap::default() }
    }
}

impl RolloutController {
    fn step(&mut self, view: &Records, demand: &Demand, now: Time) -> (Vec<Binding>, Requeue) {
        // The sums do not notice a new snapshot, a change of ranks, or a change to another workload of the placement.
        let state = (demand.version, view.target_count());
        if std::mem::replace(&mut self.counted_at[demand.id], state) != state
            || view.catalog().demands[demand.id].group.is_some()
        {
            self.sums.forget(demand.id);
        }
        let progress = self.sums.summary_of_bindings(view, demand.id, &Tail::default(), |it| part(view, demand, it));
        next_writes(view, demand, &progress, now)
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
            Some(leader) => (follow(view, demand, leader, now), Requeue::Never),
            None => self.step(view, demand, now),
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

/// The outdated bindings of the whole placement on that binding's cluster, as they should be.
fn updates<'a>(view: &'a Records, demand: &'a Demand, binding: &'a Binding) -> impl Iterator<Item = Binding> {
    let parts = group::parts(view, demand, binding).flatten();
    parts.filter(|(demand, part)| is_outdated(demand, part)).map(|(demand, part)| updated(demand, part))
}

fn part(view: &Records, demand: &Demand, binding: &Binding) -> Part<7, Turn> {
    let is_past_scheduled = binding.state != BindingState::Scheduled;
    let is_ready = is_past_scheduled && group::is_available(view, demand, binding);
    let has_failed = is_past_scheduled && !is_ready && group::has_failed(view, demand, binding);
    let work = match binding.state {
        _ if binding.is_deleting() => None,
        BindingState::Scheduled => Some(Work::Binding),
        BindingState::Unscheduled { .. } => Some(Work::Deletion),
        BindingState::Bound if updates(view, demand, binding).next().is_none() => None,
        BindingState::Bound => Some(if has_failed { Work::FreeUpdate } else { Work::Update }),
    };
    let doubled = !binding.is_deleting() && view.bindings_on(demand.id, binding.target).len() > 1;
    let chosen = !binding.is_unscheduled();
    let ready = is_ready && !binding.is_deleting();
    let (unready, not_failed) = (is_past_scheduled && !is_ready, is_past_scheduled && !has_failed);
    let (disruptive, new) = (matches!(work, Some(Work::Deletion | Work::Update)), work == Some(Work::Binding));
    let counts = [doubled, chosen, ready, unready, not_failed, disruptive, new].map(i64::from);
    Part { counts, key: work.map(|it| (it, view.rank(binding.target))) }
}

/// The bindings as they should be written now, and when to look again.
fn next_writes(view: &Records, demand: &Demand, progress: &Summary<7, Turn>, now: Time) -> (Vec<Binding>, Requeue) {
    let [doubled, chosen, ready, unready, not_failed, disruptive, new] = progress.total;
    if doubled > 0 {
        // A cluster has both a deleting binding and another, which holds up the whole placement.
        return (Vec::new(), Requeue::After(WHILE_PAUSED));
    }
    let target_number = match Pick::of(demand) {
        Pick::Best(clusters) => clusters.into(),
        Pick::Fixed(names) => names.len() as i64,
        Pick::All => chosen,
    };
    let limits = demand.policy.rollout;
    let removals = (ready - (target_number - limits.max_unavailable.of(target_number))).max(0);
    let additions = (target_number + limits.max_surge.of(target_number) - not_failed).max(0);

    let waiting = |work: Work| {
        let from = progress.listed.range(((work, 0), TargetId::default())..);
        let targets = from.take_while(move |((it, _), _)| *it == work).inspect(|_| visits::add(1));
        targets.flat_map(|(_, target)| view.bindings_on(demand.id, *target)).map(move |it| (work, it))
    };
    let allowed = waiting(Work::FreeUpdate)
        .chain(waiting(Work::Deletion).chain(waiting(Work::Update)).take(removals as usize))
        .chain(waiting(Work::Binding).take(additions as usize));
    let mut writes: Vec<Binding> = Vec::new();
    for (work, binding) in allowed {
        match work {
            Work::FreeUpdate | Work::Update => writes.extend(updates(view, demand, binding)),
            Work::Deletion => writes.push(binding.deleted(now, false)),
            Work::Binding => writes.push(updated(demand, binding)),
        }
    }
    let requeue = match (disruptive <= removals && new <= additions, unready == 0) {
        (true, _) => Requeue::Never,
        // No copy is starting, so no event will let the rollout go on. It polls.
        (false, true) => Requeue::AfterBackoff,
        (false, false) => Requeue::After(WHILE_UNREADY),
    };
    (writes, requeue)
}
