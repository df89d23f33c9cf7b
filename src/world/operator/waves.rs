//! Plays an event in waves.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::demands::EditId;
use super::upgrades::{POLL, is_drained};
use crate::fleet::{DemandId, Name, Replicas, Subject, TargetId, Verb};
use crate::scenario::{Batch, PlannedEvent};
use crate::trace::Fact;
use crate::world::World;
use crate::world::env::Event;

/// An event in waves that has begun.
#[derive(Default)]
pub struct Campaign {
    event: u32,
    started: usize,
    batches: VecDeque<Vec<Subject>>,
    /// Of the wave under way: its targets, its holds, and what each demand that it touches ran before it.
    targets: Vec<TargetId>,
    holds: Range<usize>,
    ran: BTreeMap<DemandId, Replicas>,
    /// It takes two looks in a row to tell a settled fleet from a decision that is still on its way.
    looked_settled: bool,
}

impl World<'_> {
    pub(super) fn begin_waves(&mut self, event: &PlannedEvent, index: u32) {
        let mut subjects = self.subjects(&event.action);
        let is_gone = |id: TargetId| self.hub.records().target(id).is_none() && !self.is_yet_to_join(id);
        subjects.retain(|subject| !subject.target().is_some_and(is_gone));
        let batches: VecDeque<Vec<Subject>> = match event.waves.as_ref().map(|waves| &waves.batch) {
            Some(Batch::Size(share)) => {
                subjects.chunks(share.of(subjects.len() as i64).max(1) as usize).map(<[_]>::to_vec).collect()
            }
            Some(Batch::ByLabel(label)) => {
                let mut by_value: BTreeMap<(bool, Option<Name>), Vec<Subject>> = BTreeMap::new();
                for subject in subjects {
                    let value = subject.target().and_then(|id| self.holds.state(id).spec.labels.get(label).cloned());
                    by_value.entry((value.is_none(), value)).or_default().push(subject);
                }
                by_value.into_values().collect()
            }
            None => return,
        };
        if batches.is_empty() {
            return self.env.facts.push(Fact::ActionMissed { verb: event.verb });
        }
        self.operator.campaigns.push(Campaign { event: index, batches, ..Campaign::default() });
        self.start_wave(self.operator.campaigns.len() - 1);
    }

    /// Each event whose last wave has not begun: its action, how many waves have, and how many there are.
    pub fn unfinished_waves(&self) -> impl Iterator<Item = (Verb, usize, usize)> {
        let unfinished = self.operator.campaigns.iter().filter(|campaign| !campaign.batches.is_empty());
        unfinished.map(|it| (self.plan.script[it.event as usize].verb, it.started, it.started + it.batches.len()))
    }

    fn running(&self, demand: DemandId) -> Replicas {
        self.members.copies(demand).iter().map(|copy| copy.counts.running).sum()
    }

    fn start_wave(&mut self, index: usize) {
        let (plan, now, campaign) = (self.plan, self.env.now(), &mut self.operator.campaigns[index]);
        let (event, edit) = (&plan.script[campaign.event as usize], EditId::Written(campaign.event));
        let (Some(batch), Some(waves)) = (campaign.batches.pop_front(), &event.waves) else { return };
        let targets: Vec<TargetId> = batch.iter().filter_map(|subject| subject.target()).collect();
        let residents = targets.iter().flat_map(|target| self.hub.records().demands_on(*target));
        let ran = residents.chain(batch.iter().filter_map(|it| it.demand())).map(|id| (id, self.running(id))).collect();
        let earlier_holds = self.operator.holds.len();
        if !self.act(event, &batch, edit) {
            self.env.facts.push(Fact::ActionMissed { verb: event.verb });
        }
        self.keep_running_past(now + event.lasts.filter(|_| event.verb != Verb::Upgrade).unwrap_or_default());
        let (holds, campaign) = (earlier_holds..self.operator.holds.len(), &mut self.operator.campaigns[index]);
        (campaign.targets, campaign.holds, campaign.ran, campaign.looked_settled) = (targets, holds, ran, false);
        campaign.started += 1;
        if !campaign.batches.is_empty() {
            let next = now + if waves.settled { waves.every.max(POLL) } else { waves.every };
            self.env.engine.schedule(next, Event::Wave(index as u32));
            self.keep_running_past(next);
        }
    }

    pub(in crate::world) fn next_wave(&mut self, index: u32) {
        let Some(campaign) = self.operator.campaigns.get(index as usize) else { return };
        let waits = self.plan.script[campaign.event as usize].waves.as_ref().is_some_and(|waves| waves.settled);
        let settled = waits && self.is_settled(campaign);
        if !waits || (settled && campaign.looked_settled) {
            return self.start_wave(index as usize);
        }
        self.operator.campaigns[index as usize].looked_settled = settled;
        self.env.engine.schedule(self.env.now() + POLL, Event::Wave(index));
    }

    fn is_settled(&self, campaign: &Campaign) -> bool {
        let records = self.hub.records();
        let upgrading =
            self.operator.holds[campaign.holds.clone()].iter().any(|hold| hold.verb == Verb::Upgrade && !hold.over);
        let target_is_done = |id: &TargetId| {
            records.target(*id).is_none_or(|target| {
                let is_back = target.is_ready() || !self.members.get(*id).is_reachable();
                is_back && (!target.spec.draining || is_drained(records, *id))
            })
        };
        let demand_is_done = |(id, ran): (&DemandId, &Replicas)| {
            records.active_demand(*id).is_none_or(|demand| {
                let starting = self.members.copies(*id).iter().any(|copy| copy.counts.starting > 0);
                !starting && self.running(*id) >= demand.wanted().min(*ran)
            })
        };
        !upgrading && campaign.targets.iter().all(target_is_done) && campaign.ran.iter().all(demand_is_done)
    }
}
