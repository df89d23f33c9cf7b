//! A hub and the scheduling controller, with no clock and no other controller.

use std::collections::BTreeSet;
use std::path::Path;

use fleetsim::internals::fleet::*;
use fleetsim::internals::keys::Diagnostic;
use fleetsim::internals::profiles::registry;
use fleetsim::internals::random::{Stream, SubjectKey};
use fleetsim::internals::runtime::{ReconcileContext, Requeue};
use fleetsim::internals::scenario::{Plan, Scenario};
use fleetsim::internals::trace::Fact;
use fleetsim::internals::world::Hub;
use serde_json::Value;

use crate::words::without_nulls;

/// The first demand in name order.
pub const DEMAND: DemandId = DemandId(0);

pub struct Bench {
    pub plan: Plan,
    pub hub: Hub,
    pub now: Time,
}

#[derive(Default)]
pub struct Answer {
    pub outcome: Outcome,
    pub again_at_once: bool,
    notes: Vec<(Name, Note)>,
}

impl Answer {
    /// By target name.
    pub fn notes<T>(&self, pick: impl Fn(&Note) -> Option<T>) -> Vec<(String, T)> {
        let mut picked: Vec<_> =
            self.notes.iter().filter_map(|(name, note)| Some((name.to_string(), pick(note)?))).collect();
        picked.sort_by(|one, other| one.0.cmp(&other.0));
        picked
    }

    pub fn with(&self, wanted: Note) -> Vec<String> {
        self.notes(|note| (*note == wanted).then_some(())).into_iter().map(|(name, ())| name).collect()
    }

    pub fn figures(&self, wanted: &str) -> Vec<(String, i64)> {
        self.notes(|note| if let Note::Figure(name, value) = note { (*name == wanted).then_some(*value) } else { None })
    }
}

impl Bench {
    /// The scenario's targets are there and healthy. Its demands are not there yet.
    pub fn read(scenario: Value) -> Result<Self, Diagnostic> {
        let text = toml::to_string(&without_nulls(scenario)).unwrap();
        let plan = Scenario::parse(&text, Path::new("case.toml"), registry())?.plan(None, &[])?;
        let mut hub = Hub::new(&plan.catalog);
        for target in plan.targets.iter().filter(|target| target.joins.is_some()) {
            let heartbeat = Heartbeat::Beating { since: Time::LONG_AGO };
            hub.put_target(Target { health: Health::Ready, heartbeat, ..target.record.clone() });
        }
        Ok(Self { plan, hub, now: Time::ZERO })
    }

    pub fn new(scenario: Value) -> Self {
        Self::read(scenario).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn records(&self) -> &Records {
        self.hub.records()
    }

    pub fn id(&self, target: &str) -> TargetId {
        self.records().target_id(target).unwrap()
    }

    pub fn name(&self, target: TargetId) -> String {
        self.records().target_name(target).to_string()
    }

    pub fn patch(&mut self, target: &str, change: impl FnOnce(&mut Target)) {
        let mut record = Target::clone(self.records().target(self.id(target)).unwrap());
        change(&mut record);
        self.hub.put_target(record);
    }

    pub fn terminate(&mut self, target: &str) {
        self.patch(target, |it| {
            (it.deleted_at, it.finalizers) = (Some(Time::LONG_AGO), it.finalizers.with(Finalizer::Foreign))
        });
    }

    pub fn create(&mut self, change: impl FnOnce(&mut Demand)) {
        let mut demand =
            Demand { finalizers: Finalizers::NONE.with(Finalizer::Scheduler), ..self.plan.demands[0].record.clone() };
        change(&mut demand);
        self.hub.put_demand(demand);
    }

    pub fn demand(&self) -> &Demand {
        self.records().demand(DEMAND).unwrap()
    }

    pub fn binding(&self, target: &str, replicas: Option<Replicas>) -> Binding {
        Binding { target: self.id(target), replicas, state: BindingState::Bound, ..Binding::default() }
    }

    pub fn placement(&self) -> impl Iterator<Item = (String, Option<Replicas>)> {
        self.records().placement(self.demand()).map(|binding| (self.name(binding.target), binding.replicas))
    }

    /// One reconcile, with all its writes.
    pub fn reconcile(&mut self, demand: DemandId) -> Answer {
        let (plan, mut facts) = (&self.plan, Vec::new());
        let job = plan.control_plane.make(ControllerName::SCHEDULER, &|| plan.profile.scheduler()).unwrap().reconcile(
            Subject::Demand(demand),
            &mut ReconcileContext {
                view: self.hub.records(),
                now: self.now,
                random: &mut Stream::new(0, "conformance").open(SubjectKey::default(), 0),
                machines: &BTreeSet::new(),
                facts: &mut facts,
                with_notes: true,
            },
        );
        for write in job.writes {
            self.hub.commit(write).unwrap();
        }
        let Some(Fact::Decided { outcome, notes, .. }) = facts.pop() else { return Answer::default() };
        let notes = notes.iter().map(|(id, note)| (self.records().target_name(*id).clone(), note.clone())).collect();
        Answer { outcome, again_at_once: job.requeue == Requeue::Now, notes }
    }
}
