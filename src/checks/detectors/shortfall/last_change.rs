//! Remembers what changed last, to say which change a scheduler slept through.

use crate::fleet::{Aspect, Change, DemandId, IdMap, Subject, Time};
use crate::trace::Fact;

#[derive(Clone, Default)]
pub struct LastChanges {
    of_fleet: Option<(Time, Aspect)>,
    of_demands: IdMap<DemandId, Option<(Time, Aspect)>>,
    losses: IdMap<DemandId, Option<Time>>,
}

impl LastChanges {
    pub fn observe(&mut self, fact: &Fact, now: Time) {
        let aspect = match fact {
            Fact::Action { verb, subject: Some(Subject::Target(_)), .. } => Aspect::changed_by(*verb),
            Fact::Write { change: Change::Target { old: None, .. }, .. } => Some(Aspect::Join),
            Fact::Write { change: Change::Target { gone: true, .. }, .. } => Some(Aspect::Removal),
            Fact::Write { change: Change::Target { old: Some(old), new, .. }, .. } if old.health != new.health => {
                Some(Aspect::Health)
            }
            Fact::Write { change: Change::Demand { old, new, .. }, .. } => {
                let aspect = match old {
                    None => Aspect::Creation,
                    Some(old) if (old.replicas, old.clusters) != (new.replicas, new.clusters) => Aspect::Scale,
                    Some(old) if old.generation != new.generation => Aspect::Policy,
                    Some(_) => return,
                };
                return self.of_demands[new.id] = Some((now, aspect));
            }
            Fact::Replicas { demand, before, after, .. } if after.running < before.running => {
                return self.losses[*demand] = Some(now);
            }
            _ => None,
        };
        self.of_fleet = aspect.map(|aspect| (now, aspect)).or(self.of_fleet);
    }

    /// What has just made the demand short with a place to go.
    pub fn at(&self, id: DemandId, now: Time) -> Aspect {
        let present = [self.of_demands[id], self.of_fleet, self.losses[id].map(|at| (at, Aspect::Loss))];
        present.into_iter().flatten().find(|(at, _)| *at == now).map_or(Aspect::Room, |(_, aspect)| aspect)
    }
}
