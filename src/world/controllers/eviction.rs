//! Judges evictions, and empties draining targets.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Job, Next, Pass, Reconciler, Wakes, slack};
use crate::fleet::{Binding, Change, Demand, DemandId, Duration, EvictionVerdict, Records, Subject, TargetId, Time};
use crate::scheduler::Rules;
use crate::scheduler::rules::{Drain, Evict};
use crate::trace::Fact;
use crate::world::hub::{Op, Write};

/// How often a drain tries again what a budget blocked, as `kubectl drain` does.
const DRAIN_POLL: Duration = Duration::seconds(5);
/// How long a drain that goes by rounds waits for one round's verdicts.
const ROUND: Duration = Duration::millis(300);

/// After this it is over, even if a restart has lost the count of its rounds.
const ROUNDS_TIMEOUT: Duration = Duration::minutes(5);

pub struct Eviction {
    rules: Arc<Rules>,
    /// How often each draining target has been gone over.
    rounds: BTreeMap<TargetId, u32>,
}

fn within_budget(view: &Records, demand: &Demand, binding: &Binding) -> EvictionVerdict {
    if demand.policy.budget.is_none() {
        return EvictionVerdict::NoBudget;
    }
    let available = view.placement(demand).filter(|it| view.is_available(demand, it)).count() as i64;
    let total = view.expected_bindings(demand);
    match view.can_spare(demand, binding.id) {
        true => EvictionVerdict::BudgetAllows { available, total },
        false => EvictionVerdict::BudgetBlocks { available, total },
    }
}

impl Eviction {
    pub fn new(rules: Arc<Rules>) -> Self {
        Self { rules, rounds: BTreeMap::new() }
    }

    /// `record` is the demand as it should be stored along with the verdict.
    fn judge(&self, pass: &mut Pass<'_>, mut record: Demand, target: TargetId) -> (Write, EvictionVerdict) {
        let (view, now, style) = (pass.view, pass.now, self.rules.of(record.kind()).evict);
        let held = view.placement(&record).find(|binding| binding.target == target);
        let (verdict, binding) = match (style, held) {
            (Evict::BySlack, _) => (slack::judge(view, record.id, target), view.bindings_on(record.id, target).first()),
            (_, None) => (EvictionVerdict::BindingMissing, None),
            (Evict::WithinBudget, Some(binding)) => (within_budget(view, &record, binding), held),
            (Evict::Unschedule | Evict::Bar(_), Some(_)) => (EvictionVerdict::NoBudget, held),
        };
        let (binding, mut ops): (Option<Binding>, Vec<Op>) = (binding.copied(), Vec::new());
        if let Some(binding) = binding.filter(|_| verdict.evicts()) {
            if record.policy.budget.is_some() {
                record.bindings_before_evictions = view.expected_bindings(&record) as u32;
            }
            match style {
                Evict::WithinBudget | Evict::BySlack => ops.push(Op::PutBinding(binding.deleted(now, true))),
                Evict::Unschedule => ops.push(Op::PutBinding(binding.unscheduled(now, true))),
                Evict::Bar(time) => {
                    record.barred.retain(|(other, until)| *other != target && *until > now);
                    record.barred.push((target, now + time));
                }
            }
        }
        pass.facts.push(Fact::EvictionChecked { demand: record.id, target, verdict });
        // The guard keeps a concurrent move by the scheduler from spending the same slack.
        let guard = Some((record.id, view.placement_version(record.id)));
        ops.push(Op::PutDemand(Box::new(record)));
        (Write { ops, guard }, verdict)
    }

    /// A requested eviction is judged once.
    fn serve_request(&self, id: DemandId, pass: &mut Pass<'_>) -> Job {
        let Some(demand) = pass.view.active_demand(id) else { return Job::default() };
        let Some((target, later)) = demand.evictions.split_first() else { return Job::default() };
        let (write, _) = self.judge(pass, Demand { evictions: later.to_vec(), ..Demand::clone(demand) }, *target);
        Job::writing(write, Next::Now)
    }

    fn drain(&mut self, id: TargetId, pass: &mut Pass<'_>) -> Job {
        let view = pass.view;
        let mut job = Job { persevere: true, ..Job::default() };
        let round = self.rounds.remove(&id).unwrap_or(0).saturating_add(1);
        let Some(target) = view.target(id).filter(|target| target.spec.draining) else { return job };
        let in_time = pass.now < target.spec.drain_began + ROUNDS_TIMEOUT;
        self.rounds.insert(id, round);
        let (mut blocked, mut another_round) = (false, false);
        for binding in view.live_bindings_on(id) {
            let Some(demand) = view.active_demand(binding.demand).filter(|demand| binding.serves(demand)) else {
                continue;
            };
            let style = self.rules.of(demand.kind()).drain;
            match style {
                Drain::UntilEmpty => {}
                Drain::Rounds(rounds) if round <= rounds && in_time => another_round |= round < rounds,
                Drain::Rounds(_) | Drain::ByMark => continue,
            }
            match self.judge(pass, Demand::clone(demand), id) {
                (write, verdict) if verdict.evicts() => job.writes.push_back(write),
                _ => blocked |= style == Drain::UntilEmpty,
            }
        }
        job.next = match (another_round, blocked) {
            (true, _) => Next::After(ROUND),
            (_, true) => Next::After(DRAIN_POLL),
            _ => Next::Done,
        };
        job
    }
}

impl Reconciler for Eviction {
    fn watches(&self, hub: &Records, change: &Change) -> bool {
        match change {
            Change::Target { old, new, .. } => {
                new.spec.draining
                    && !old
                        .as_ref()
                        .is_some_and(|old| old.spec.draining && old.spec.drain_began >= new.spec.drain_began)
            }
            Change::Demand { old, new, .. } => new.evictions.len() > old.as_ref().map_or(0, |old| old.evictions.len()),
            Change::Binding { old, new, .. } => {
                old.is_none() && hub.target(new.target).is_some_and(|it| it.spec.draining)
            }
        }
    }

    fn notice(&mut self, _view: &Records, change: &Change, _now: Time, wakes: &mut Wakes) {
        if let Change::Target { new, .. } = change {
            self.rounds.remove(&new.id);
        }
        wakes.push(match change {
            Change::Binding { new, .. } => (Subject::Target(new.target), Next::After(DRAIN_POLL)),
            _ => (change.subject(), Next::Now),
        });
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        match key {
            Subject::Demand(id) => self.serve_request(id, pass),
            Subject::Target(id) => self.drain(id, pass),
        }
    }
}
