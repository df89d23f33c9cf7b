//! The breaches of one demand that are being timed.

use super::breaches::{Breach, History};
use super::divided_surplus::DividedSurplus;
use super::episode::{Episode, Episodes, Key};
use super::everywhere::Standings;
use crate::checks::reading::wants;
use crate::fleet::{Cause, Demand, Replicas, TargetId, TargetSums, Time, WIDE};
use crate::world::Truth;

pub fn running(truth: Truth<'_>, demand: &Demand) -> Replicas {
    wants::copies(truth, demand).map(|(_, counts)| counts.running).sum()
}

/// What spares a wide demand a search for all breaches, while those that it has come to an end.
#[derive(Clone)]
enum Shrinking {
    Everywhere(Standings),
    Divided(DividedSurplus),
}

#[derive(Clone, Default)]
pub struct OpenEpisodes {
    episodes: Episodes,
    /// How many replicas ran when it was last looked at.
    ran: Replicas,
    running: TargetSums<1>,
    shrinking: Option<Shrinking>,
    /// When a rollout last made progress, if the episodes do not show that yet.
    progress_at: Option<Time>,
}

impl OpenEpisodes {
    pub fn new(truth: Truth<'_>, demand: &Demand, history: &History, episodes: Episodes, ran: Replicas) -> Self {
        let (rules, is_plain) =
            (&demand.policy.rules, |it: &Episode| it.finding.is_none() && it.hidden_since.is_none());
        let shrinking = if rules.alternatives.is_some() || !rules.spread.is_empty() || !episodes.values().all(is_plain)
        {
            None
        } else if wants::is_everywhere(demand) && episodes.len() >= WIDE {
            Standings::new(truth, demand, history).map(Shrinking::Everywhere)
        } else if episodes.keys().eq(&[(Cause::Surplus, None, None)]) {
            DividedSurplus::new(truth, demand).map(Shrinking::Divided)
        } else {
            None
        };
        Self { episodes, ran, running: TargetSums::default(), shrinking, progress_at: None }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Episode)> {
        self.episodes.iter()
    }

    /// With how many replicas ran.
    pub fn into_episodes(mut self) -> (Episodes, Replicas) {
        if let Some(at) = self.progress_at {
            self.episodes.values_mut().for_each(|it| it.timed_from = at);
        }
        (self.episodes, self.ran)
    }

    /// Does what a judgement of the whole demand would, if changes on those targets have only brought its breaches
    /// nearer to their end. Otherwise it returns false, and the demand has to be judged.
    pub fn shrink(&mut self, truth: Truth<'_>, demand: &Demand, history: &History, targets: &[TargetId]) -> bool {
        self.shrinking = self.shrinking.take().filter(|_| !truth.members.has_misbehaved).and_then(|it| match it {
            Shrinking::Everywhere(all) => {
                all.updated(truth, demand, history, targets, &mut self.episodes).map(Shrinking::Everywhere)
            }
            Shrinking::Divided(sum) => sum.updated(truth, demand, targets.iter().copied()).map(Shrinking::Divided),
        });
        if self.shrinking.is_some() && demand.policy.rules.is_paced {
            let (hub, targets) = (truth.hub, || wants::copies(truth, demand).map(|(it, _)| it.id));
            let part = |id: TargetId| [hub.target(id).map_or(0, |_| wants::replicas_on(truth, demand, id).running)];
            let [running] = self.running.over(hub, demand.id, truth.members.log(), targets, part);
            if running < std::mem::replace(&mut self.ran, running) {
                self.progress_at = Some(truth.now);
            }
        }
        self.shrinking.is_some()
    }

    /// Whether the sum that it keeps, if any, is that of those breaches.
    pub fn agrees_with(&self, breaches: &[Breach]) -> bool {
        let Some(Shrinking::Divided(sum)) = &self.shrinking else { return true };
        breaches.iter().all(|it| it.detail.have == Some(sum.running()))
    }
}
