//! Finds the first moment at which the members hold different replicas under the two schedulers.

use std::collections::BTreeMap;

use crate::experiment::{RunConfig, RunError, Runner};
use crate::fleet::{Duration, Name, Records, Replicas, Time};
use crate::results::{Parting, Placements};
use crate::scenario::Plan;
use crate::trace::Fact;
use crate::world::Focus;

/// A shorter difference is the same decision, made a little later or written in another order.
const LASTING: Duration = Duration::seconds(10);

/// From then on, that target holds this many replicas, running or not.
struct Held {
    at: Time,
    target: Name,
    replicas: Replicas,
}

/// By demand, in time order.
type History = BTreeMap<Name, Vec<Held>>;

fn history(plan: &Plan, seed: u64, runner: Runner<'_>) -> Result<History, RunError> {
    let mut history = History::new();
    let mut observer = |at: Time, fact: &Fact, records: &Records| {
        if let Fact::Replicas { demand, target, before, after, .. } = fact
            && before.total() != after.total()
        {
            let held = Held { at, target: records.target_name(*target).clone(), replicas: after.total() };
            history.entry(records.demand_name(*demand).clone()).or_default().push(held);
        }
    };
    let focus = Focus::On(Vec::new());
    runner(RunConfig { seed, observer: Some(&mut observer), focus, summary_only: true, ..RunConfig::new(plan) })?;
    Ok(history)
}

/// One demand's replicas on one side, as time goes on.
struct Replay<'a> {
    later: &'a [Held],
    now: BTreeMap<Name, Replicas>,
}

impl<'a> Replay<'a> {
    fn new(history: &'a History, subject: &Name) -> Self {
        Self { later: history.get(subject).map_or(&[], Vec::as_slice), now: BTreeMap::new() }
    }

    fn advance(&mut self, until: Time) {
        let (due, later) = self.later.split_at(self.later.partition_point(|it| it.at <= until));
        for Held { target, replicas, .. } in due {
            if *replicas == 0 {
                self.now.remove(target);
            } else {
                self.now.insert(target.clone(), *replicas);
            }
        }
        self.later = later;
    }
}

/// The first difference that is still there after `lasting`, as it is by then.
fn first_of(subject: &Name, sides: [&History; 2], lasting: Duration) -> Option<Parting> {
    let [mut here, mut there] = sides.map(|history| Replay::new(history, subject));
    let mut since: Option<Time> = None;
    while let Some(next) = here.later.first().into_iter().chain(there.later.first()).map(|it| it.at).min() {
        if since.is_some_and(|since| since + lasting < next) {
            break;
        }
        here.advance(next);
        there.advance(next);
        since = (here.now != there.now).then_some(since.unwrap_or(next));
    }
    let placements = Placements { subject: subject.clone(), here: here.now, there: there.now };
    since.map(|at| Parting { at, brief: lasting < LASTING, placements })
}

/// A brief difference is the answer only if none lasts.
pub fn find(plan: &Plan, seed: u64, here: Runner<'_>, there: Runner<'_>) -> Result<Option<Parting>, RunError> {
    let (here, there) = (history(plan, seed, here)?, history(plan, seed, there)?);
    let first = |lasting: Duration| {
        let subjects = here.keys().chain(there.keys().filter(|subject| !here.contains_key(*subject)));
        subjects.filter_map(|subject| first_of(subject, [&here, &there], lasting)).min_by_key(|parting| parting.at)
    };
    Ok(first(LASTING).or_else(|| first(Duration::ZERO)))
}
