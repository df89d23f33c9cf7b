//! The fewest replicas that each demand ran after it first ran in full.

use super::replica_status::{ReplicaStatus, StatusChange};
use crate::fleet::{DemandId, IdMap, Replicas, Time};

#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub at: Time,
    pub running: Replicas,
    pub wanted: Replicas,
}

#[derive(Clone, Copy, Debug)]
pub struct Dip {
    pub fewest: Moment,
    /// The smallest share of what it wanted then.
    pub lowest_share: Moment,
    /// When it first ran more than that.
    pub lowest_until: Option<Time>,
    /// From when until when it was short, around that moment.
    pub since: Time,
    pub until: Option<Time>,
    pub latest: Moment,
    /// Since when it has been short, or has not.
    pub latest_since: Time,
}

impl Moment {
    pub fn is_short(self) -> bool {
        self.running < self.wanted
    }

    fn is_below(self, other: Self) -> bool {
        i128::from(self.running) * i128::from(other.wanted) < i128::from(other.running) * i128::from(self.wanted)
    }
}

impl Dip {
    fn new(now: Moment) -> Self {
        let (fewest, lowest_share, latest) = (now, now, now);
        Self { fewest, lowest_share, lowest_until: None, since: now.at, until: None, latest, latest_since: now.at }
    }

    fn add(&mut self, now: Moment) {
        if std::mem::replace(&mut self.latest, now).is_short() != now.is_short() {
            self.latest_since = now.at;
        }
        if now.wanted > 0 && now.running < self.fewest.running {
            self.fewest = now;
        }
        if now.is_below(self.lowest_share) {
            (self.lowest_share, self.lowest_until, self.since, self.until) = (now, None, self.latest_since, None);
        } else if self.lowest_share.is_below(now) || !now.is_short() {
            self.lowest_until = self.lowest_until.or(Some(now.at));
            self.until = self.until.or((!now.is_short()).then_some(now.at));
        }
    }
}

/// What a demand's dips are measured against.
#[derive(Clone, Copy, Default)]
struct Level {
    /// What it wanted when it was last met, or less if it has wanted less since. A scale-up under way is no dip.
    met: Replicas,
    /// What overrides added to that, or took from it.
    unassigned_pods: Replicas,
    /// Replicas that a change of the policy or of labels has ruled out, and that run in place of those that it calls for.
    stand_ins: Replicas,
}

#[derive(Clone, Default)]
pub struct Dips {
    levels: IdMap<DemandId, Level>,
    /// Absent for a demand that was never met.
    pub lowest: IdMap<DemandId, Option<Dip>>,
}

impl Dips {
    pub fn start_over(&mut self, demand: DemandId, status: ReplicaStatus, at: Time) {
        let running = status.pods();
        let now = Moment { at, running, wanted: running };
        let level = &mut self.levels[demand];
        (level.met, level.unassigned_pods) = (status.met, status.unassigned_pods);
        self.lowest[demand] = (running > 0).then_some(Dip::new(now));
    }

    pub fn end_instant(&mut self, changes: &[StatusChange], at: Time) {
        for StatusChange { demand, before, after, stopped, .. } in changes {
            // Replicas that stop in the same instant are a loss, and no successors.
            let successors = after.missing() - before.missing() - stopped;
            let displaced = (after.ruled_out - before.ruled_out).min(successors).max(0);
            let Level { met, unassigned_pods, stand_ins } = &mut self.levels[*demand];
            *stand_ins = (*stand_ins + displaced).min(after.ruled_out).min(after.missing());
            *met = if after.missing() == 0 { after.wanted } else { after.wanted.min(*met) };
            if after.missing() == 0 {
                *unassigned_pods = after.unassigned_pods;
            }
            // A demand that overrides leave with no pod at all is not running in full.
            let wanted = Some(*met + *unassigned_pods).filter(|pods| *pods > 0).unwrap_or(*met);
            let now = Moment { at, running: after.pods() + *stand_ins, wanted };
            match &mut self.lowest[*demand] {
                Some(dip) => dip.add(now),
                none => *none = (wanted > 0).then(|| Dip::new(now)),
            }
        }
    }
}
