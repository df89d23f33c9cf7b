//! When KubeAdmiral schedules: only if the present differs, in certain ways, from a snapshot saved the last time.

use std::sync::Arc;

use super::auto_migration::MigrationInfo;
use super::keys::Trigger;
use super::options::Options;
use crate::fleet::{Change, Demand, DemandId, Origin, ProfileData, Records, Taint, Target, TargetKind};
use crate::scheduler::WakeEvent;
use crate::scheduler::parts::filter::ImpliedTaints;
use crate::scheduler::parts::wake;

/// In name order.
type Fleet = Arc<[Arc<Target>]>;

/// The memo.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    demand: Option<Demand>,
    fleet: Fleet,
}

impl From<Snapshot> for ProfileData {
    fn from(snapshot: Snapshot) -> Self {
        Self::new(snapshot)
    }
}

impl Snapshot {
    pub(super) fn is_outdated_by(&self, present: &Self, options: &Options, implied_taints: &ImpliedTaints) -> bool {
        let (Some(then), Some(now)) = (&self.demand, &present.demand) else { return true };
        if (options.replicas_path && then.replicas != now.replicas)
            || then.revision.size != now.revision.size
            || (MigrationInfo::of(then), &then.barred, &Options::of(then).limits)
                != (MigrationInfo::of(now), &now.barred, &options.limits)
        {
            return true;
        }
        let asked = |trigger: Trigger| options.is_rescheduled_by(trigger);
        let edited = (then.policy.revision, then.clusters) != (now.policy.revision, now.clusters);
        let has_changed = |old: &Arc<Target>| {
            let found = present.fleet.binary_search_by(|new| new.name.cmp(&old.name));
            let Ok(new) = found.map(|at| &present.fleet[at]) else { return true };
            let has = |target: &Target, taint: &Taint| implied_taints.taints(target).any(|it| it.is_like(taint));
            implied_taints.taints(old).any(|it| !has(new, it))
                || implied_taints.taints(new).any(|it| !has(old, it))
                || (asked(Trigger::LabelsChanged) && old.spec.labels != new.spec.labels)
                || (asked(Trigger::ApisChanged) && old.report.apis != new.report.apis)
        };
        !options.sticky
            && options.reschedule_when.is_some()
            && ((edited && asked(Trigger::PolicyChanged))
                || (present.fleet.len() > self.fleet.len() && asked(Trigger::ClusterJoined))
                || (!Arc::ptr_eq(&self.fleet, &present.fleet) && self.fleet.iter().any(has_changed)))
    }
}

#[derive(Clone, Default)]
pub struct Triggers {
    /// Shared by all snapshots until a cluster changes in a way that one could notice.
    fleet: Option<Fleet>,
}

impl Triggers {
    pub fn snapshot(&mut self, view: &Records, demand: &Demand) -> Snapshot {
        let joined = || view.clusters().filter(|cluster| cluster.origin == Origin::Declared).cloned().collect();
        // Without its memo, or each snapshot would keep all the earlier ones alive.
        let demand = Some(Demand { memo: ProfileData::default(), ..demand.clone() });
        Snapshot { demand, fleet: Arc::clone(self.fleet.get_or_insert_with(joined)) }
    }

    pub fn wake(&mut self, view: &Records, event: WakeEvent<'_>, woken: &mut Vec<DemandId>) {
        match event {
            WakeEvent::Change(Change::Demand { old, new, .. }) => {
                let migrated = old
                    .as_ref()
                    .is_some_and(|old| (MigrationInfo::of(old), &old.barred) != (MigrationInfo::of(new), &new.barred));
                woken.extend((migrated || wake::is_edited(old.as_deref(), new)).then_some(new.id));
            }
            WakeEvent::Change(Change::Target { old, new, gone }) if new.kind == TargetKind::Cluster => {
                let differs = |old: &Arc<Target>| old.spec != new.spec || old.report.apis != new.report.apis;
                if *gone || old.as_ref().is_none_or(differs) {
                    // Until a snapshot is taken everyone is queued already, as while the clusters are listed at a start.
                    if self.fleet.take().is_some() || old.is_some() {
                        woken.extend(wake::everyone(view));
                    }
                }
            }
            _ => {}
        }
    }
}
