//! The scheduling controller around a scheduler that has its own event loop.
//!
//! That scheduler gets the watch events, and its writes go to the hub as patches. Finalizers, deleted demands and the
//! kinds that it does not handle stay with the built-in controller.

use super::scheduling::SchedulingController;
use crate::fleet::{Change, DemandId, DemandKind, Notes, Records, Reserved, Subject, Time};
use crate::runtime::{
    Controller, ControllerConfig, EventContext, Job, Occasion, QueueConfig, ReconcileContext, Requeue, Write,
};
use crate::scheduler::{Decision, HostedScheduler, WriteResult};
use crate::trace::{Fact, Failure};
use rustc_hash::FxHashSet;
use strum::VariantArray;

#[derive(Clone)]
pub struct HostingController {
    built_in: SchedulingController,
    hosted: Box<dyn HostedScheduler>,
    /// The demands that have a write of the hosted scheduler's under way.
    writing: FxHashSet<DemandId>,
    /// The latest that was set.
    timer: Option<Time>,
}

impl HostingController {
    pub fn new(built_in: SchedulingController, hosted: Box<dyn HostedScheduler>) -> Self {
        Self { built_in, hosted, writing: FxHashSet::default(), timer: None }
    }

    /// The hosted scheduler has its own workers and rate limit, so ours must not hold its writes back.
    pub fn configure(&self, config: &mut ControllerConfig) {
        let unlimited = QueueConfig { workers: u32::MAX, ..QueueConfig::default() };
        let kinds = DemandKind::VARIANTS.iter().filter(|kind| self.hosted.handles(**kind));
        kinds.for_each(|kind| config.set_upstream(*kind, unlimited));
    }

    fn hosted_demand(&self, key: Subject, view: &Records) -> Option<DemandId> {
        key.demand().filter(|id| self.hosted.handles(view.demand_kind(*id)))
    }

    fn report_cycles(&mut self, demand: DemandId, context: &mut ReconcileContext<'_>) {
        loop {
            let mut notes = Notes::new(context.with_notes);
            let Some(decision) = self.hosted.take_cycle(context.view, demand, context.now, &mut notes) else { return };
            context.facts.push(Fact::decided(demand, decision.outcome, decision.edits.len(), notes));
        }
    }
}

impl Controller for HostingController {
    fn priority(&self, change: &Change) -> Option<i32> {
        self.built_in.priority(change)
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        let (view, now, mut queued) = (context.view, context.now, Vec::new());
        self.hosted.observe(view, change);
        // Whom the hosted scheduler wakes is not known, so no fact may say that it woke nobody.
        self.built_in.on_change(change, &mut EventContext { view, now, facts: None, queued: &mut queued });
        let deleted = self.built_in.woken_by_deletion(view, change);
        let is_built_in = |key: Subject| self.hosted_demand(key, view).is_none_or(|id| Some(id) == deleted);
        context.queued.extend(queued.into_iter().filter(|(key, _)| is_built_in(*key)));
    }

    fn on_resync(&mut self, context: &mut EventContext<'_>) {
        self.built_in.on_resync(context);
        crate::runtime::list(context.view).for_each(|change| self.hosted.observe(context.view, &change));
    }

    fn run_own_loop(&mut self, until: Time, context: &mut EventContext<'_>) -> Option<Time> {
        let turn = self.hosted.run(context.view, context.now, until)?;
        context.queued.extend(turn.demands.iter().map(|id| (Subject::Demand(*id), Requeue::At(turn.at))));
        turn.timer.filter(|at| self.timer.replace(*at) != Some(*at))
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let Some(id) = self.hosted_demand(key, context.view) else { return self.built_in.reconcile(key, context) };
        self.report_cycles(id, context);
        if self.hosted.has_write(id) {
            self.writing.insert(id);
            return Job { writes: [Write::default()].into(), ..Job::default() };
        }
        match context.view.active_demand(id) {
            Some(demand) => self.built_in.store(context.view, demand, Decision::default(), context.now),
            None => self.built_in.reconcile(key, context),
        }
    }

    fn resolve_patch(&mut self, key: Subject, write: Write, hub: &Records, now: Time) -> Result<Write, Failure> {
        let Some(id) = key.demand().filter(|id| self.writing.contains(id)) else { return Ok(write) };
        let decision = self.hosted.resolve_write(hub, id, now).map_err(|refusal| match refusal {
            WriteResult::Conflict => Failure::Conflict,
            WriteResult::NotFound => Failure::NotFound,
            _ => Failure::ApiError,
        })?;
        let demand = hub.demand(id).ok_or(Failure::NotFound)?;
        Ok(Write { ops: self.built_in.ops(hub, demand, decision, now), precondition: None })
    }

    fn on_write_result(&mut self, key: Subject, failure: Option<Failure>, queued: &mut Vec<(Subject, Requeue)>) {
        self.built_in.on_write_result(key, failure, queued);
        let Some(id) = key.demand().filter(|id| self.writing.remove(id)) else { return };
        let result = match failure {
            None => WriteResult::Stored,
            Some(Failure::Conflict) => WriteResult::Conflict,
            Some(Failure::NotFound) => WriteResult::NotFound,
            Some(_) => WriteResult::ApiError,
        };
        self.hosted.finish_write(id, result);
        // Another write may be waiting, or a clean-up that this one came before.
        queued.push((key, Requeue::Now));
    }

    fn assume(&mut self, key: Subject, cache: &mut Records) {
        self.built_in.assume(key, cache);
    }

    fn assumed(&self) -> Vec<Reserved> {
        self.built_in.assumed()
    }

    fn unassume(
        &mut self,
        key: Subject,
        occasion: Occasion,
        cache: &mut Records,
        now: Time,
        queued: &mut Vec<(Subject, Requeue)>,
    ) {
        self.built_in.unassume(key, occasion, cache, now, queued);
    }
}
