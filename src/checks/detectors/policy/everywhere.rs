//! The breaches of a workload that runs everywhere. Each is of one copy, and only their excuse depends on the others.

use rustc_hash::FxHashMap;

use super::breaches::{self, Breach, History};
use super::episode::{Episodes, Key};
use super::one_target::{self, Standing};
use crate::checks::reading::wants;
use crate::fleet::{Cause, Demand, Excuse, TargetId};
use crate::world::Truth;

/// Counts that decide the excuse. They hold until the demand changes, if they are updated for each target that does.
#[derive(Clone, Default)]
pub struct Standings {
    by_target: FxHashMap<TargetId, Standing>,
    staying: i64,
    undropped: i64,
    awaited: i64,
}

impl Standings {
    /// Absent if some change on one target could need a look at all.
    pub fn new(truth: Truth<'_>, demand: &Demand, history: &History) -> Option<Self> {
        let (mut all, with_copies) = (Self::default(), wants::copies(truth, demand).map(|(it, _)| it.id));
        for id in with_copies.chain(truth.hub.placement(demand).map(|it| it.target)) {
            all.set(id, one_target::standing(truth, demand, history, id)?.0);
        }
        all.is_excused().map(|_| all)
    }

    fn set(&mut self, id: TargetId, standing: Standing) {
        for (it, sign) in [(self.by_target.insert(id, standing).unwrap_or_default(), -1), (standing, 1)] {
            self.staying += sign * i64::from(it.stays);
            self.undropped += sign * i64::from(it.is_undropped);
            self.awaited += sign * i64::from(it.is_awaited);
        }
    }

    /// Whether replacements are not running yet. Absent if the excuse depends on where else the demand would fit.
    fn is_excused(&self) -> Option<bool> {
        let is_needed = breaches::is_needed_everywhere(self.staying > 0, self.undropped == 0, self.awaited > 0);
        (!is_needed || self.awaited > 0).then_some(is_needed)
    }

    /// After changes on those targets, whose breaches that are over leave `episodes`. Absent, and with `episodes` as they
    /// were, if anything else has changed or none would be left.
    pub fn updated(
        mut self,
        truth: Truth<'_>,
        demand: &Demand,
        history: &History,
        targets: &[TargetId],
        episodes: &mut Episodes,
    ) -> Option<Self> {
        let (was_excused, mut ended) = (self.is_excused()?, Vec::<Key>::new());
        let key = |it: &Breach| {
            let excuse = (was_excused && it.is_replaceable(demand)).then_some(Excuse::ReplacementNotRunning);
            (it.cause, it.target, it.detail.excuse.or(excuse))
        };
        for &id in targets {
            let (standing, breaches) = one_target::standing(truth, demand, history, id)?;
            breaches.iter().all(|it| episodes.contains_key(&key(it))).then(|| self.set(id, standing))?;
            for cause in [Cause::Ineligible, Cause::Surplus] {
                let from = episodes.range((cause, Some(id), None)..).map(|(key, _)| *key);
                let own = from.take_while(|it| (it.0, it.1) == (cause, Some(id)));
                ended.extend(own.filter(|known| breaches.iter().all(|it| key(it) != *known)));
            }
        }
        if self.is_excused() != Some(was_excused) || ended.len() >= episodes.len() {
            return None;
        }
        ended.iter().for_each(|key| _ = episodes.remove(key));
        Some(self)
    }
}
