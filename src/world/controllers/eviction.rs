//! Judges evictions against budgets, and empties draining targets.

use super::{Job, Next, Pass, Reconciler, Wakes};
use crate::fleet::{Binding, Change, Controller, Demand, DemandId, Duration, Records, Subject, TargetId};
use crate::trace::{Fact, Failure};
use crate::world::hub::{Op, Write};

/// How often a drain tries again what a budget blocked, as `kubectl drain` does.
const DRAIN_POLL: Duration = Duration::seconds(5);

pub struct Eviction;

/// `record` is the demand as it should be stored along with the verdict.
fn judge(pass: &mut Pass<'_>, mut record: Demand, target: TargetId) -> (Write, Result<(), Failure>) {
    let view = pass.view;
    let binding: Result<Binding, Failure> = match view.placement(&record).find(|binding| binding.target == target) {
        None => Err(Failure::NoBinding),
        Some(binding) if view.can_spare(&record, binding.id) => Ok(*binding),
        Some(_) => Err(Failure::Budget),
    };
    // The guard keeps a concurrent move by the scheduler from spending the same slack.
    let mut write = Write { ops: Vec::new(), guard: Some((record.id, view.stamp(record.id))) };
    match binding {
        Ok(binding) => {
            write.ops.push(Op::PutBinding(binding.deleted(pass.now, true)));
            if record.policy.budget.is_some() {
                record.width_before_evictions = view.full_width(&record) as u32;
            }
        }
        Err(why) => {
            let subject = Subject::Demand(record.id);
            pass.facts.push(Fact::Failed { by: Controller::Eviction, subject, target: Some(target), why });
        }
    }
    write.ops.push(Op::PutDemand(Box::new(record)));
    (write, binding.map(drop))
}

/// A requested eviction is judged once.
fn serve_request(id: DemandId, pass: &mut Pass<'_>) -> Job {
    let Some(demand) = pass.view.living(id) else { return Job::default() };
    let Some((target, later)) = demand.evictions.split_first() else { return Job::default() };
    let (write, _) = judge(pass, Demand { evictions: later.to_vec(), ..Demand::clone(demand) }, *target);
    Job::writing(write, Next::Now)
}

fn drain(id: TargetId, pass: &mut Pass<'_>) -> Job {
    let view = pass.view;
    let mut job = Job { persevere: true, ..Job::default() };
    if view.target(id).is_some_and(|target| target.spec.draining) {
        for binding in view.residents(id) {
            let Some(demand) = view.living(binding.demand).filter(|demand| binding.serves(demand)) else { continue };
            match judge(pass, Demand::clone(demand), id) {
                (write, Ok(())) => job.writes.push_back(write),
                (_, Err(_)) => job.next = Next::After(DRAIN_POLL),
            }
        }
    }
    job
}

impl Reconciler for Eviction {
    fn watches(&self, hub: &Records, change: &Change) -> bool {
        match change {
            Change::Target { old, new, .. } => new.spec.draining && !old.as_ref().is_some_and(|old| old.spec.draining),
            Change::Demand { old, new, .. } => new.evictions.len() > old.as_ref().map_or(0, |old| old.evictions.len()),
            Change::Binding { old, new, .. } => {
                old.is_none() && hub.target(new.target).is_some_and(|it| it.spec.draining)
            }
        }
    }

    fn notice(&mut self, _view: &Records, change: &Change, wakes: &mut Wakes) {
        wakes.push(match change {
            Change::Binding { new, .. } => (Subject::Target(new.target), Next::After(DRAIN_POLL)),
            _ => (change.subject(), Next::Now),
        });
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        match key {
            Subject::Demand(id) => serve_request(id, pass),
            Subject::Target(id) => drain(id, pass),
        }
    }
}
