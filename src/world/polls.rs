//! Skips the rounds of a poll that would find what its last round found, as heartbeats are skipped.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::env::{Env, Event};
use super::process::Process;
use crate::fleet::{ControllerName, Duration, Records, Subject, Time};
use crate::runtime::Task;
use crate::trace::Fact;

/// A key whose reconcile did nothing but ask for another, and would do the same again.
#[derive(Clone, Copy)]
pub struct Poll {
    /// Of its controller.
    pub index: usize,
    /// A timer from before a restart is no round, even if it has the same key and time.
    pub epoch: u32,
    pub key: Subject,
    pub period: Duration,
    pub due: Time,
}

/// A poll's `index`, `epoch` and `key`.
type PollId = (usize, u32, Subject);

/// The poll of which the event may be a round.
fn id_of(event: &Event) -> Option<PollId> {
    let Event::Controller { index, epoch, task: Task::Requeue(key) } = *event else { return None };
    Some((index.into(), epoch, key))
}

impl Poll {
    fn id(&self) -> PollId {
        (self.index, self.epoch, self.key)
    }

    /// At least the one that is due.
    fn rounds_before(&self, time: Time) -> i64 {
        ((time - self.due).as_millis() - 1).max(0) / self.period.as_millis() + 1
    }
}

#[derive(Clone, Default)]
pub struct Polls {
    /// No round at or after it is skipped, since whoever runs the world may change it then.
    pub horizon: Time,
    /// The polls that the event being played has asked for.
    pub latest: Vec<Poll>,
    /// The polls since whose last round nothing else has happened.
    idle: BTreeMap<PollId, Poll>,
}

impl Polls {
    pub fn is_empty(&self) -> bool {
        self.latest.is_empty() && self.idle.is_empty()
    }

    /// Moves each idle poll on to its first round that is not before the next other event, or `end`.
    /// `played` has just been played.
    pub fn skip_idle(&mut self, played: Event, end: Time, env: &mut Env, processes: &mut [Process], hub: &Records) {
        let Self { horizon, latest, idle } = self;
        let (now, last) = (env.now(), end.min(*horizon));
        let round_of = |idle: &BTreeMap<PollId, Poll>, at: Time, event: &Event| {
            idle.get(&id_of(event)?).copied().filter(|poll| at < last && poll.due == at)
        };
        // A trace shows every round. It must not change `stats`, which a scenario can expect things of.
        env.stats.events -= u64::from(env.focus.is_some() && round_of(idle, now, &played).is_some());
        match latest[..] {
            [poll] if id_of(&played) == Some(poll.id()) && env.pins.is_idle() => _ = idle.insert(poll.id(), poll),
            _ => idle.clear(),
        }
        latest.clear();
        let engine = &mut env.engine;
        let mut skipped: Vec<(Poll, Event)> = Vec::new();
        while env.focus.is_none()
            && !idle.is_empty()
            && let Some((poll, event)) = engine.take_next_far_if(|at, event| round_of(idle, at, event))
        {
            idle.remove(&poll.id());
            skipped.push((poll, event));
        }
        if skipped.is_empty() {
            return;
        }
        let resume = engine.next_time().map_or(last, |next| next.min(last));
        // Timers for one instant fire in the order in which they were set: each at its last skipped round. If that is
        // one instant too, the poll that is a round ahead came first.
        skipped
            .sort_by_key(|(poll, _)| (poll.due + poll.period.times(poll.rounds_before(resume) - 1), Reverse(poll.due)));
        for (poll, event) in skipped {
            let rounds = poll.rounds_before(resume);
            let (process, due) = (&mut processes[poll.index], poll.due + poll.period.times(rounds));
            process.skip_occurrences(poll.key, rounds as u32);
            process.runtime.iter_mut().for_each(|it| it.postpone(poll.key, due, hub));
            engine.schedule(due, event);
            if let (ControllerName::SCHEDULER, Subject::Demand(demand)) = (process.name, poll.key) {
                env.stats.decisions += rounds as u64;
                env.facts.push(Fact::CyclesSkipped { demand, last: due - poll.period, period: poll.period });
            }
            idle.insert(poll.id(), Poll { due, ..poll });
        }
    }
}
