//! One controller's process, which is running or down, and the way the hub's changes get to it.

use std::rc::Rc;

use super::chooser::{ChoiceKind, Draws, Fired};
use super::control_plane_faults::ControlPlaneFaults;
use super::env::{Env, Event};
use crate::fleet::{
    Actor, Change, ControllerName, DemandId, DemandKind, Deviation, Hold, IdMap, Records, Step, Subject, TargetId,
    TargetKind, Time,
};
use crate::runtime::{ControllerRuntime, Host, Interest, Merge, OwnWrites, Task};
use crate::trace::Fact;

#[derive(Clone)]
pub struct Process {
    pub name: ControllerName,
    index: u8,
    /// Rises at each stop, which cancels the timers that were set before.
    pub epoch: u32,
    /// Absent while it is down.
    pub runtime: Option<ControllerRuntime>,
    /// How many occurrences each key has had, over all restarts.
    occurrences: (IdMap<TargetId, u32>, IdMap<DemandId, u32>),
    /// The pins' last answer about the write that is being published. It holds for all changes that arrive as one.
    hold: Option<Option<Fired>>,
}

/// Gives a runtime the world's clock.
pub struct ProcessHost<'a> {
    pub env: &'a mut Env,
    index: u8,
    epoch: u32,
}

impl Host for ProcessHost<'_> {
    fn now(&self) -> Time {
        self.env.now()
    }

    fn set_timer(&mut self, at: Time, task: Task) {
        self.env.engine.schedule(at, Event::Controller { index: self.index, epoch: self.epoch, task });
    }

    fn facts(&mut self) -> Option<&mut Vec<Fact>> {
        self.env.focus.is_some().then_some(&mut self.env.facts)
    }
}

fn about_change<'a>(kind: ChoiceKind, change: &Change, env: &'a mut Env) -> Draws<'a> {
    match change {
        Change::Target { new, .. } => env.choices.about(kind, change.subject(), new.version.0),
        Change::Demand { new, .. } => env.choices.about(kind, change.subject(), new.version.0),
        Change::Binding { new, .. } => env.choices.about_copy(kind, new.demand, new.target, new.version.0),
    }
}

/// One change, with its author and the first change of the same write.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub by: Actor,
    pub change: &'a Rc<Change>,
    pub first: &'a Rc<Change>,
    /// Whether its author was told that it is stored.
    pub is_answered: bool,
}

/// The kind of demand that the record is there for.
fn served_kind(change: &Change, hub: &Records) -> DemandKind {
    match change {
        Change::Target { new, .. } if new.kind == TargetKind::Shard => DemandKind::Workspace,
        Change::Target { new, .. } if new.spec.purposes.is_empty() => DemandKind::Workload,
        Change::Target { .. } => DemandKind::Request,
        Change::Demand { new, .. } => new.kind(),
        Change::Binding { new, .. } => hub.demand_kind(new.demand),
    }
}

impl Process {
    pub fn new(name: ControllerName, index: u8) -> Self {
        Self { name, index, epoch: 0, runtime: None, occurrences: Default::default(), hold: None }
    }

    pub fn stop(&mut self) {
        (self.runtime, self.epoch) = (None, self.epoch.wrapping_add(1));
    }

    pub fn host<'a>(&self, env: &'a mut Env) -> ProcessHost<'a> {
        ProcessHost { env, index: self.index, epoch: self.epoch }
    }

    pub fn running<'a>(&mut self, env: &'a mut Env) -> Option<(&mut ControllerRuntime, ProcessHost<'a>)> {
        let host = self.host(env);
        Some((self.runtime.as_mut()?, host))
    }

    /// A reconcile, the sending of a write and its arrival are each an occurrence.
    pub fn next_occurrence(&mut self, key: Subject) -> u32 {
        self.skip_occurrences(key, 1)
    }

    /// Counts that many occurrences, and returns the number of the last.
    pub fn skip_occurrences(&mut self, key: Subject, skipped: u32) -> u32 {
        let count = match key {
            Subject::Target(id) => &mut self.occurrences.0[id],
            Subject::Demand(id) => &mut self.occurrences.1[id],
        };
        *count = count.wrapping_add(skipped);
        *count
    }

    /// Sends it a watch event, if it wants one.
    pub fn notify(&mut self, written: Written<'_>, hub: &Records, faults: &mut ControlPlaneFaults, env: &mut Env) {
        let Some(runtime) = &mut self.runtime else { return };
        if Rc::ptr_eq(written.change, written.first) {
            self.hold = None;
        }
        let interest = runtime.observe(written.change, hub, env.now());
        if interest != Interest::None || runtime.has_merges() {
            self.send(written, interest, hub, faults, env);
        }
    }

    /// Kept out of line, since most controllers want few of the changes.
    #[inline(never)]
    fn send(
        &mut self,
        written: Written<'_>,
        interest: Interest,
        hub: &Records,
        faults: &mut ControlPlaneFaults,
        env: &mut Env,
    ) {
        let (name, Written { by, change, first, is_answered }) = (self.name, written);
        let (mut host, is_own) = (self.host(env), by == Actor::Controller(name));
        let Some(runtime) = &mut self.runtime else { return };
        let (step, now) = (|| Step::event(name, change, is_own), host.now());
        if interest == Interest::None {
            return note_merge(runtime.merge(change, now, hub, &mut host), step, host.env);
        }
        let knows_at_once =
            is_own && is_answered && runtime.config().own_writes[served_kind(change, hub)] == OwnWrites::AtOnce;
        let is_whole = is_own || (matches!(by, Actor::Controller(_)) && runtime.config().sees_writes_whole());
        let is_asked = self.hold.is_some() && is_whole;
        if !is_asked {
            self.hold =
                Some((!host.env.pins.is_idle()).then(|| host.env.pins.ask(step(), Some(change), hub, now)).flatten());
        }
        let fired = self.hold.flatten();
        if knows_at_once && fired.is_none() {
            return runtime.receive_now(change, interest, hub, &mut host);
        }
        let timed_as = if is_whole { first } else { change };
        let lag = faults
            .lag(name, change.kind())
            .map(|lag| about_change(ChoiceKind::Lag, timed_as, host.env).by(name).delay(lag));
        let watch = host.env.timing.watch;
        let mut arrival =
            now + about_change(ChoiceKind::Watch, timed_as, host.env).by(name).delay(watch) + lag.unwrap_or_default();
        let mut merge: Option<Merge> = None;
        if let Some((deviation @ Deviation::Hold(Hold { delay, merges, .. }), tag)) = fired {
            arrival = arrival + delay;
            merge = merges.then_some(Merge { tag });
            if !is_asked {
                faults.hold(arrival, delay);
                host.env.note_action(deviation.verb(), None);
                host.env.engine.schedule(arrival, Event::HoldOver(deviation.verb()));
            }
        }
        match runtime.has_merges().then(|| runtime.merge(change, arrival, hub, &mut host)).flatten() {
            None => runtime.send(change, interest, arrival, merge, &mut host),
            merged => note_merge(merged, step, host.env),
        }
    }
}

fn note_merge(merged: Option<Merge>, step: impl Fn() -> Step, env: &mut Env) {
    if let Some(Merge { tag }) = merged {
        env.pins.facts.push(Fact::Merged { step: step(), pin: tag });
    }
}
