//! Deletes unscheduled bindings when the rules allow, and in a rolling update also paces new and outdated ones.

use std::sync::Arc;

use super::rolling::{self, Rest};
use super::{Job, Next, Pass, Reconciler, Wakes};
use crate::fleet::{Binding, BindingState, Change, Demand, DemandId, Duration, Records, Replicas, Subject, Time};
use crate::scheduler::Rules;
use crate::scheduler::rules::Retire;
use crate::world::hub::Op;

const WHILE_PAUSED: Duration = Duration::seconds(5);
const WHILE_UNREADY: Duration = Duration::seconds(60);

pub struct Rollout {
    pub rules: Arc<Rules>,
}

fn is_replaced(view: &Records, demand: &Demand) -> bool {
    !view.bindings(demand.id).iter().any(Binding::is_unacknowledged)
        && view.placement(demand).all(|binding| binding.is_reported_whole(demand))
        && view.placement(demand).map(|binding| binding.share(demand)).sum::<Replicas>() >= demand.wanted()
}

/// Deletes each binding that has been unscheduled for `wait`.
fn retire_after(wait: Duration, bindings: &[Binding], now: Time) -> Job {
    let dues = bindings.iter().filter_map(|binding| match binding.state {
        BindingState::Unscheduled { since, .. } if !binding.is_deleting() => Some((since + wait, binding)),
        _ => None,
    });
    let next = dues.clone().map(|(due, _)| due).filter(|due| *due > now).min();
    let deletions = dues.filter(|(due, _)| *due <= now).map(|(_, binding)| Op::PutBinding(binding.deleted(now, false)));
    Job::one_by_one(deletions, next.map_or(Next::Done, Next::At))
}

fn roll(view: &Records, demand: &Demand, now: Time) -> Job {
    let (writes, rest) = rolling::step(view, demand, now);
    let next = match rest {
        Rest::Nothing => Next::Done,
        Rest::Paused => Next::After(WHILE_PAUSED),
        Rest::HeldBack { all_ready: true } => Next::AfterBackoff,
        Rest::HeldBack { all_ready: false } => Next::After(WHILE_UNREADY),
    };
    Job { persevere: true, ..Job::one_by_one(writes.into_iter().map(Op::PutBinding), next) }
}

impl Rollout {
    fn style(&self, view: &Records, demand: DemandId) -> Retire {
        self.rules.of(view.catalog().demands[demand].kind).retire
    }
}

impl Reconciler for Rollout {
    fn watches(&self, hub: &Records, change: &Change) -> bool {
        let Subject::Demand(id) = change.subject() else { return false };
        let minds = || {
            self.style(hub, id) == Retire::Rolling
                || hub.bindings(id).iter().any(|binding| binding.is_unscheduled() && !binding.is_deleting())
        };
        match change {
            Change::Demand { old: Some(old), new, .. } => old.replicas != new.replicas && minds(),
            Change::Binding { old, new, .. } => {
                old.is_none_or(|old| (old.generation, old.status) != (new.generation, new.status)) && minds()
            }
            _ => false,
        }
    }

    fn notice(&mut self, _view: &Records, change: &Change, _now: Time, wakes: &mut Wakes) {
        wakes.push((change.subject(), Next::Now));
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let (Subject::Demand(id), view, now) = (key, pass.view, pass.now) else { return Job::default() };
        let Some(demand) = view.active_demand(id) else { return Job::default() };
        let wait = match self.style(view, id) {
            Retire::Rolling => return roll(view, demand, now),
            Retire::AfterGrace(grace) => grace + Duration::millis(1),
            Retire::OnceReplaced { timeout } if !is_replaced(view, demand) => timeout,
            Retire::OnceReplaced { .. } | Retire::AtOnce => Duration::ZERO,
        };
        retire_after(wait, view.bindings(id), now)
    }
}
