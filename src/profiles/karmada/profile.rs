//! What Karmada registers.

use std::sync::Arc;

use super::failover::FAILOVER;
use super::import::IMPORTER;
use super::keys::{ClusterKeys, KarmadaSettings, WorkloadKeys};
use super::options::Options;
use super::scheduler::KarmadaScheduler;
use super::triggers::LastPass;
use super::{control_plane, rules, warnings};
use crate::fleet::{ControllerName, Demand, DemandKind, Duration, Policy, PolicyEdit, ProfileData, Records, Target};
use crate::keys::{Resolver, Result, Section, SubTable, Warnings, Written, WrittenWorkload};
use crate::profile::{ControlPlane, PlacedUnder, Profile, Registration, Settings, Setup, Timing, WrittenSettings};
use crate::profiles::default::DefaultProfile;
use crate::scheduler::Scheduler;
use crate::scheduler::own_keys::OwnKeys;

pub const REGISTRATION: Registration = Registration {
    timing: control_plane::timing,
    sub_tables: &[
        SubTable::of::<KarmadaSettings>(Section::Scheduler),
        SubTable::of::<WorkloadKeys>(Section::Workload),
        SubTable::of::<ClusterKeys>(Section::Cluster),
    ],
    importer: Some(&IMPORTER),
    controllers: &[ControllerName::LIFECYCLE, ControllerName::ROLLOUT, FAILOVER, ControllerName::MIGRATION],
    ..Registration::new("karmada", &[DemandKind::Workload], build)
};

#[derive(Debug)]
struct Karmada {
    shared: Settings,
    own: KarmadaSettings,
    /// With failover, how long a cluster is unready before it is tainted: `timing.failover` if that is written.
    taint_after: Duration,
}

fn build(setup: Setup<'_>, _: &mut Resolver) -> Result<Arc<dyn Profile>> {
    let taint_after = setup.written.timing.failover.written().map_or(Duration::ZERO, |written| **written);
    Ok(Arc::new(Karmada { shared: setup.settings, own: setup.own_settings(), taint_after }))
}

impl Profile for Karmada {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        DefaultProfile(self.shared)
            .beside(KarmadaScheduler::new(&self.own, &self.shared.safeguards), REGISTRATION.kinds)
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared, &self.own, self.taint_after)
    }

    fn own_keys(&self) -> Arc<dyn OwnKeys> {
        Arc::new(self.own.clone())
    }

    fn restate_policy(&self, policy: &mut Policy) {
        if policy.kind == DemandKind::Workload {
            policy.rules = rules::of(policy, &self.own);
        }
    }

    fn initial_demand(&self, view: &Records, demand: Demand, under: Option<PlacedUnder>) -> Demand {
        let record = LastPass::first(view, &demand);
        if demand.kind() != DemandKind::Workload || !record.succeeded {
            return demand;
        }
        let applied = record.applied.clone().filter(|_| under != Some(PlacedUnder::EarlierPolicy));
        Demand { memo: ProfileData::new(LastPass { applied, ..record }), ..demand }
    }

    fn workload_defaults(&self) -> ProfileData {
        ProfileData::compared_by_value(Options::default())
    }

    fn resolve_workload(
        &self,
        keys: &Written<ProfileData>,
        resolver: &mut Resolver,
        edit: &mut PolicyEdit,
    ) -> Result<()> {
        let Some(keys) = keys.get::<WorkloadKeys>() else { return Ok(()) };
        edit.set(|policy| &mut policy.profile_data, Some(ProfileData::compared_by_value(keys.resolve(resolver)?)));
        Ok(())
    }

    fn resolve_cluster(&self, keys: &Written<ProfileData>, resolver: &mut Resolver, record: &mut Target) -> Result<()> {
        let Some(keys) = keys.get::<ClusterKeys>() else { return Ok(()) };
        Arc::make_mut(&mut record.spec).profile_data =
            ProfileData::new(keys.resolve(&record.report.capacity, resolver)?);
        Ok(())
    }

    fn remedies(&self, _timing: &Timing) -> Vec<Vec<String>> {
        let each = [
            (!self.own.failover, "scheduler.karmada.failover=true"),
            (self.taint_after > Duration::ZERO, "timing.failover=0s"),
            (!self.own.descheduler, "scheduler.karmada.descheduler=true"),
        ];
        let open: Vec<String> = each.iter().filter(|(is_open, _)| *is_open).map(|(_, it)| (*it).to_owned()).collect();
        let together = (2..=open.len()).map(|count| open[..count].to_vec());
        open.iter().map(|it| vec![it.clone()]).chain(together).collect()
    }

    fn warn_of_settings(&self, settings: WrittenSettings<'_>, warnings: &mut Warnings) {
        if !self.own.failover {
            settings.ignores_timing(|keys| &keys.failover, warnings);
        }
        let eviction = settings.controllers.iter().find(|(name, _)| **name == ControllerName::EVICTION);
        if let Some(rate) = eviction.and_then(|(_, keys)| keys.rate.as_ref()) {
            let message = "this paces only the action `evict`; Karmada's eviction rate is `controller.failover.rate`";
            warnings.add(rate.key_span(), message.to_owned());
        }
    }

    fn warn_of_workload(&self, workload: &WrittenWorkload<'_>, warnings: &mut Warnings) {
        warnings::warn_of_workload(workload, &self.own, warnings);
    }
}
