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
}

#[derive(Clone, Default)]
pub struct Dips {
    /// What it wanted when it was last met, or less if it has wanted less since. A scale-up under way is no dip.
    met: IdMap<DemandId, Replicas>,
    /// What overrides added to that, or took from it.
    unassigned_pods: IdMap<DemandId, Replicas>,
    /// Absent for a demand that was never met.
    pub lowest: IdMap<DemandId, Option<Dip>>,
}

impl Dips {
    pub fn start_over(&mut self, demand: DemandId, status: ReplicaStatus, at: Time) {
        let running = status.pods();
        let now = Moment { at, running, wanted: running };
        (self.met[demand], self.unassigned_pods[demand]) = (status.met, status.unassigned_pods);
        self.lowest[demand] = (running > 0).then_some(Dip { fewest: now, lowest_share: now });
    }

    pub fn end_instant(&mut self, changes: &[StatusChange], at: Time) {
        for StatusChange { demand, after, .. } in changes {
            let met = &mut self.met[*demand];
            *met = if after.missing() == 0 { after.wanted } else { after.wanted.min(*met) };
            if after.missing() == 0 {
                self.unassigned_pods[*demand] = after.unassigned_pods;
            }
            // A demand that overrides leave with no pod at all is not running in full.
            let wanted = Some(*met + self.unassigned_pods[*demand]).filter(|pods| *pods > 0).unwrap_or(*met);
            if wanted > 0 {
                let now = Moment { at, running: after.pods(), wanted };
                let dip = self.lowest[*demand].get_or_insert(Dip { fewest: now, lowest_share: now });
                if now.running < dip.fewest.running {
                    dip.fewest = now;
                }
                let product = |one: Replicas, other: Replicas| i128::from(one) * i128::from(other);
                if product(now.running, dip.lowest_share.wanted) < product(dip.lowest_share.running, now.wanted) {
                    dip.lowest_share = now;
                }
            }
        }
    }
}
