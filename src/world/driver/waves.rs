//! Plays an event in waves.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use super::actions;
use super::faults::Faults;
use super::upgrades::{POLL, left_on};
use crate::fleet::{Demand, DemandId, Duration, Name, Replicas, Subject, TargetId, TargetSums, Time, Verb};
use crate::scenario::{Batch, Plan};
use crate::trace::{Awaited, EventWait, Fact};
use crate::world::env::{DriverEvent, Event};
use crate::world::state::State;

/// How far one event has come.
#[derive(Clone, Default)]
struct Progress {
    /// Its position in the plan.
    event: u32,
    started: usize,
    batches: VecDeque<Vec<Subject>>,
    /// Of the wave under way: its targets, its faults, and what each demand that it touches ran before it.
    targets: Vec<TargetId>,
    faults: Range<usize>,
    ran: BTreeMap<DemandId, Replicas>,
    /// The fleet has to look settled twice in a row, since a decision may still be on its way the first time.
    looked_settled: bool,
    began: Time,
    /// The fewest bindings that have been left on its targets.
    left: usize,
}

/// The events in waves that have begun.
#[derive(Clone, Default)]
pub struct WaveEvents {
    events: Vec<Progress>,
    totals: CopyTotalsCache,
}

/// Of one demand's copies.
struct CopyTotals {
    /// On members that have not left the fleet.
    running: Replicas,
    is_any_starting: bool,
}

#[derive(Clone, Default)]
struct CopyTotalsCache(TargetSums<2>);

impl CopyTotalsCache {
    fn get(&mut self, id: DemandId, state: &State<'_>) -> CopyTotals {
        let (members, hub) = (&state.members, state.hub.records());
        let part = |target: TargetId| match members.copy(id, target) {
            Some(copy) if members.get(target).has_left => [0, copy.is_starting().into()],
            Some(copy) => [copy.as_assigned().running, copy.is_starting().into()],
            None => [0; 2],
        };
        let targets = || members.copies(id).iter().map(|copy| copy.target);
        let [running, starting] = self.0.over(hub, id, members.log(), targets, part);
        CopyTotals { running, is_any_starting: starting > 0 }
    }
}

fn is_rolling_out(demand: &Demand, state: &State<'_>) -> bool {
    let mut copies = state.hub.records().placement(demand).filter_map(|it| state.members.copy(demand.id, it.target));
    copies.any(|copy| !copy.has_only(demand.revision))
}

impl WaveEvents {
    pub fn begin(&mut self, index: u32, faults: &mut Faults, state: &mut State<'_>) {
        let event = &state.plan.script[index as usize];
        let mut subjects = actions::subjects(&event.action, state);
        let is_gone = |id: TargetId| state.hub.records().target(id).is_none() && !state.is_yet_to_join(id);
        subjects.retain(|subject| !subject.target().is_some_and(is_gone));
        let batches: VecDeque<Vec<Subject>> = match event.waves.as_ref().map(|waves| &waves.batch) {
            Some(Batch::Size(size)) => {
                subjects.chunks(size.of(subjects.len() as i64).max(1) as usize).map(<[_]>::to_vec).collect()
            }
            Some(Batch::ByLabel(label)) => {
                let mut by_value: BTreeMap<(bool, Option<Name>), Vec<Subject>> = BTreeMap::new();
                for subject in subjects {
                    let value =
                        subject.target().and_then(|id| state.target_faults.current(id).spec.labels.get(label).cloned());
                    by_value.entry((value.is_none(), value)).or_default().push(subject);
                }
                by_value.into_values().collect()
            }
            None => return,
        };
        if batches.is_empty() {
            return state.env.facts.push(Fact::ActionMissed { verb: event.verb });
        }
        let mut progress = Progress { event: index, batches, ..Progress::default() };
        progress.start_wave(self.events.len() as u32, &mut self.totals, faults, state);
        self.events.push(progress);
    }

    /// Starts the next wave, unless it has to wait for the last one to settle.
    pub fn try_next(&mut self, index: u32, faults: &mut Faults, state: &mut State<'_>) {
        let Some(progress) = self.events.get_mut(index as usize) else { return };
        let waits = state.plan.script[progress.event as usize].waves.as_ref().is_some_and(|waves| waves.settled);
        let settled = waits && progress.is_settled(&mut self.totals, faults, state);
        if !waits || (settled && progress.looked_settled) {
            return progress.start_wave(index, &mut self.totals, faults, state);
        }
        progress.looked_settled = settled;
        // A slow drain is given the time that it takes.
        let left = progress.left_on_targets(state);
        if left < progress.left {
            progress.left = left;
            faults.keep_running_past(state.env.now());
        }
        state.env.engine.schedule(state.env.now() + POLL, Event::Driver(DriverEvent::Wave(index)));
    }

    pub fn waits(&self, faults: &Faults, state: &State<'_>) -> Vec<EventWait> {
        let wait = |progress: &Progress| {
            let event = &state.plan.script[progress.event as usize];
            event.waves.as_ref().filter(|waves| waves.settled && !progress.batches.is_empty())?;
            let waves = Some((progress.started, progress.started + progress.batches.len()));
            Some(EventWait {
                verb: event.verb,
                awaited: progress.awaited(faults, state)?,
                since: progress.began,
                waves,
            })
        };
        self.events.iter().filter_map(wait).collect()
    }

    pub fn unfinished(&self, plan: &Plan) -> impl Iterator<Item = (Verb, usize, usize)> {
        let unfinished = self.events.iter().filter(|progress| !progress.batches.is_empty());
        unfinished.map(|it| (plan.script[it.event as usize].verb, it.started, it.started + it.batches.len()))
    }
}

impl Progress {
    /// `index` is its own position among the [`WaveEvents`].
    fn start_wave(&mut self, index: u32, totals: &mut CopyTotalsCache, faults: &mut Faults, state: &mut State<'_>) {
        let (event, now) = (&state.plan.script[self.event as usize], state.env.now());
        let (Some(batch), Some(waves)) = (self.batches.pop_front(), &event.waves) else { return };
        self.targets = batch.iter().filter_map(|subject| subject.target()).collect();
        if waves.settled {
            let bound = self.targets.iter().flat_map(|target| state.hub.records().demands_on(*target));
            let touched = bound.chain(batch.iter().filter_map(|it| it.demand()));
            self.ran = touched.map(|id| (id, totals.get(id, state).running)).collect();
        }
        let earlier_faults = faults.count();
        actions::play_written(self.event, &batch, faults, state);
        faults.keep_running_past(now + event.lasts.filter(|_| event.verb != Verb::Upgrade).unwrap_or_default());
        (self.faults, self.looked_settled) = (earlier_faults..faults.count(), false);
        (self.started, self.began, self.left) = (self.started + 1, now, self.left_on_targets(state));
        if !self.batches.is_empty() {
            let next = now + if waves.settled { waves.every.max(POLL) } else { waves.every };
            state.env.engine.schedule(next, Event::Driver(DriverEvent::Wave(index)));
            faults.keep_running_past(next);
        }
    }

    fn left_on_targets(&self, state: &State<'_>) -> usize {
        self.targets.iter().map(|id| left_on(state.hub.records(), *id)).sum()
    }

    fn undrained(&self, state: &State<'_>) -> Option<TargetId> {
        let records = state.hub.records();
        self.targets
            .iter()
            .copied()
            .find(|id| records.target(*id).is_some_and(|it| it.spec.draining) && left_on(records, *id) > 0)
    }

    fn unreplaced(&self, totals: &mut CopyTotalsCache, state: &State<'_>) -> Option<DemandId> {
        let is_release = state.plan.script[self.event as usize].verb == Verb::Release;
        let hub = state.hub.records();
        let degraded = self.targets.iter().filter(|id| state.members.get(**id).condition.degraded);
        let on_failed_nodes = degraded.flat_map(|id| hub.live_bindings_on(*id));
        let on_failed_nodes: BTreeSet<DemandId> = on_failed_nodes
            .filter(|it| hub.demand(it.demand).is_some_and(|demand| it.serves(demand)))
            .map(|it| it.demand)
            .collect();
        let mut is_waited_for = |id: DemandId, ran: Replicas| {
            hub.active_demand(id).is_some_and(|demand| {
                let CopyTotals { running, is_any_starting } = totals.get(id, state);
                is_any_starting
                    || (is_release && is_rolling_out(demand, state))
                    || on_failed_nodes.contains(&id)
                    || running < demand.wanted().min(ran)
            })
        };
        self.ran.iter().find(|(id, ran)| is_waited_for(**id, **ran)).map(|(id, _)| *id)
    }

    fn is_settled(&self, totals: &mut CopyTotalsCache, faults: &Faults, state: &State<'_>) -> bool {
        let upgrading = faults.between(&self.faults).iter().any(|fault| fault.verb == Verb::Upgrade && !fault.over);
        let is_back = |id: &TargetId| {
            state.hub.records().target(*id).is_none_or(|it| it.is_ready() || !state.members.get(*id).reports_ready())
        };
        !upgrading
            && self.targets.iter().all(is_back)
            && self.undrained(state).is_none()
            && self.unreplaced(totals, state).is_none()
    }

    /// What the next wave waits for. Absent if that is only a matter of time, such as the end of this one's `for`.
    fn awaited(&self, faults: &Faults, state: &State<'_>) -> Option<Awaited> {
        let in_force = || faults.between(&self.faults).iter().filter(|fault| !fault.over);
        let for_ever = in_force().find(|fault| fault.drain.is_none() && fault.lasts == Duration::MAX);
        match for_ever.and_then(|fault| fault.targets.first()) {
            Some(target) => Some(Awaited::Return(*target)),
            None if in_force().any(|fault| fault.drain.is_none() && fault.verb != Verb::Drain) => None,
            None => self
                .undrained(state)
                .map(Awaited::Drain)
                .or_else(|| self.unreplaced(&mut CopyTotalsCache::default(), state).map(Awaited::Replicas)),
        }
    }
}
