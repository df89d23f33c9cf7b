//! What KubeAdmiral registers.

use std::sync::Arc;

use super::auto_migration::MigrationInfo;
use super::control_plane;
use super::import::IMPORTER;
use super::keys::{ClusterKeys, KubeAdmiralSettings, WorkloadKeys};
use super::options::Options;
use super::scheduler::KubeAdmiralScheduler;
use crate::fleet::{Binding, ControllerName, Demand, DemandKind, Mode, Policy, PolicyEdit, ProfileData, Records};
use crate::keys::{Resolver, Result, Section, SubTable, Warnings, Written, WrittenWorkload};
use crate::profile::{ControlPlane, Features, PlacedUnder, Profile, Registration, Settings, Setup, WrittenSettings};
use crate::profiles::default::DefaultProfile;
use crate::scheduler::Scheduler;
use crate::scheduler::own_keys::OwnKeys;

pub const REGISTRATION: Registration = Registration {
    timing: control_plane::timing,
    features: Features { rebalance: false, ..Features::DEFAULT },
    sub_tables: &[
        SubTable::of::<KubeAdmiralSettings>(Section::Scheduler),
        SubTable::of::<WorkloadKeys>(Section::Workload),
        SubTable::of::<ClusterKeys>(Section::Cluster),
    ],
    importer: Some(&IMPORTER),
    controllers: &[ControllerName::LIFECYCLE, ControllerName::MIGRATION],
    ..Registration::new("kubeadmiral", &[DemandKind::Workload], build)
};

#[derive(Debug)]
struct KubeAdmiral {
    shared: Settings,
    own: KubeAdmiralSettings,
}

fn build(setup: Setup<'_>, _: &mut Resolver) -> Result<Arc<dyn Profile>> {
    Ok(Arc::new(KubeAdmiral { shared: setup.settings, own: setup.own_settings() }))
}

impl Profile for KubeAdmiral {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        DefaultProfile(self.shared)
            .beside(KubeAdmiralScheduler::new(&self.own, &self.shared.safeguards), REGISTRATION.kinds)
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared, &self.own)
    }

    fn own_keys(&self) -> Arc<dyn OwnKeys> {
        Arc::new(self.own.clone())
    }

    fn restate_policy(&self, policy: &mut Policy) {
        policy.rules.ignored_once_placed =
            policy.profile_data.get().map(Options::ignored_once_placed).unwrap_or_default();
    }

    fn workload_defaults(&self) -> ProfileData {
        ProfileData::compared_by_value(Options::basic(&WorkloadKeys::default()))
    }

    /// A duplicated workload's placement has no counts.
    fn initial_binding(&self, binding: Binding, policy: &Policy, _: Option<PlacedUnder>) -> Binding {
        Binding { replicas: binding.replicas.filter(|_| policy.mode == Mode::Divide), ..binding }
    }

    /// A first report of auto-migration would schedule it again, so it has one already.
    fn initial_demand(&self, view: &Records, demand: Demand, under: Option<PlacedUnder>) -> Demand {
        let admitted = view.placement(&demand).map(|it| (it.target, it.share(&demand))).collect();
        let report = Options::of(&demand).migrate_after.map(|_| MigrationInfo { admitted, ..MigrationInfo::default() });
        Demand {
            memo: under.map(ProfileData::new).unwrap_or_default(),
            annotation: report.map(MigrationInfo::into_annotation),
            ..demand
        }
    }

    fn resolve_workload(
        &self,
        keys: &Written<ProfileData>,
        resolver: &mut Resolver,
        edit: &mut PolicyEdit,
    ) -> Result<()> {
        let Some(keys) = keys.get::<WorkloadKeys>() else { return Ok(()) };
        let options = Options::resolve(keys, self.own.version, resolver)?;
        edit.set(|policy| &mut policy.profile_data, Some(ProfileData::compared_by_value(options)));
        Ok(())
    }

    fn warn_of_settings(&self, settings: WrittenSettings<'_>, warnings: &mut Warnings) {
        settings.ignores_timing(|keys| &keys.failover, warnings);
    }

    fn warn_of_workload(&self, workload: &WrittenWorkload<'_>, warnings: &mut Warnings) {
        let policy = workload.policy;
        warnings.ignores_key(policy.spread.as_ref());
        warnings.ignores_key(policy.budget.as_ref());
        warnings.ignores_key(policy.rollout.as_ref());
        warnings.ignores_in_each(policy.prefer.as_ref(), |it| it.sort_by.as_ref());
        warnings.ignores_in_each(policy.tolerations.as_ref(), |it| it.lasts.as_ref());
        policy.warn_if_duplicated(&[&policy.weights, &policy.min, &policy.max], warnings);
    }
}
