//! What KubeFleet registers.

use std::sync::Arc;

use super::binding_choice::BindingChoice;
use super::import::IMPORTER;
use super::keys::{ClusterKeys, KubeFleetSettings, Options, WorkloadKeys};
use super::scheduler::KubeFleetScheduler;
use super::snapshot::{PLACEMENT, Snapshot};
use super::{control_plane, warnings};
use crate::fleet::{
    Annotation, Binding, ControllerName, Demand, DemandKind, HardSpread, IgnoredOncePlaced, Mode, Policy, PolicyEdit,
    PolicyId, PolicyRules, ProfileData, Target, Time,
};
use crate::keys::{Resolver, Result, Section, SubTable, Warnings, Written, WrittenWorkload};
use crate::profile::{ControlPlane, Features, PlacedUnder, Profile, Registration, Settings, Setup, WrittenSettings};
use crate::profiles::default::DefaultProfile;
use crate::scheduler::Scheduler;
use crate::scheduler::own_keys::OwnKeys;

pub const REGISTRATION: Registration = Registration {
    timing: control_plane::timing,
    features: Features {
        rebalance: false,
        reported_properties: Some("resources.kubernetes-fleet.io/"),
        ..Features::DEFAULT
    },
    sub_tables: &[
        SubTable::of::<KubeFleetSettings>(Section::Scheduler),
        SubTable::of::<WorkloadKeys>(Section::Workload),
        SubTable::of::<ClusterKeys>(Section::Cluster),
    ],
    importer: Some(&IMPORTER),
    controllers: &[ControllerName::LIFECYCLE, ControllerName::ROLLOUT, PLACEMENT],
    ..Registration::new("kubefleet", &[DemandKind::Workload], build)
};

#[derive(Debug)]
struct KubeFleet {
    shared: Settings,
    own: KubeFleetSettings,
}

fn build(setup: Setup<'_>, _: &mut Resolver) -> Result<Arc<dyn Profile>> {
    Ok(Arc::new(KubeFleet { shared: setup.settings, own: setup.own_settings() }))
}

impl Profile for KubeFleet {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        DefaultProfile(self.shared).beside(KubeFleetScheduler::new(&self.own, &self.shared), REGISTRATION.kinds)
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared, &self.own)
    }

    fn own_keys(&self) -> Arc<dyn OwnKeys> {
        Arc::new(self.own.clone())
    }

    fn restate_policy(&self, policy: &mut Policy) {
        if policy.kind == DemandKind::Workload {
            policy.mode = Mode::Duplicate;
            let hard = policy.spread.iter().filter(|it| !it.soft);
            policy.rules = PolicyRules {
                spread: hard
                    .map(|it| HardSpread { by: it.by.clone(), max_skew: Some(it.max_skew), ..HardSpread::default() })
                    .collect(),
                skew_counts_every_cluster: true,
                // Its affinities are "ignored during execution", and its taints are all `NoSchedule`.
                ignored_once_placed: IgnoredOncePlaced::TARGET,
                is_paced: true,
                group: Options::of(policy).placement.clone(),
                ..PolicyRules::default()
            };
        }
    }

    /// A binding has no count of its own, and has the one that the rollout last gave it.
    fn initial_binding(&self, binding: Binding, policy: &Policy, under: Option<PlacedUnder>) -> Binding {
        if policy.kind != DemandKind::Workload {
            return binding;
        }
        // No policy of the run has the last id.
        let revision = if under == Some(PlacedUnder::EarlierPolicy) { PolicyId(u32::MAX) } else { policy.revision };
        let memo = BindingChoice { policy: revision, score: None }.into();
        Binding { replicas: None, rolled_out: binding.replicas, memo, ..binding }
    }

    fn first_annotation(&self, demand: &Demand, created: Time) -> Option<Arc<Annotation>> {
        (demand.kind() == DemandKind::Workload).then(|| Snapshot::take(demand, created).into_annotation())
    }

    fn resolve_cluster(&self, keys: &Written<ProfileData>, _: &mut Resolver, record: &mut Target) -> Result<()> {
        let spec = Arc::make_mut(&mut record.spec);
        spec.heartbeat_period = keys.get::<ClusterKeys>().and_then(|it| it.heartbeat);
        spec.profile_data = ProfileData::clone(keys);
        Ok(())
    }

    fn resolve_workload(&self, keys: &Written<ProfileData>, _: &mut Resolver, edit: &mut PolicyEdit) -> Result<()> {
        let Some(keys) = keys.get::<WorkloadKeys>() else { return Ok(()) };
        edit.set(|policy| &mut policy.rollout.max_unavailable, keys.rollout.max_unavailable.written().map(|it| **it));
        edit.set(|policy| &mut policy.rollout.max_surge, keys.rollout.max_surge.written().map(|it| **it));
        let options = Some(Options { placement: keys.placement.clone(), namespaced: keys.namespaced });
        edit.set(
            |policy| &mut policy.profile_data,
            options.filter(|it| *it != Options::default()).map(ProfileData::compared_by_value),
        );
        Ok(())
    }

    fn warn_of_settings(&self, settings: WrittenSettings<'_>, warnings: &mut Warnings) {
        settings.ignores_timing(|keys| &keys.failover, warnings);
        settings.ignores_safeguard(|keys| &keys.check_apis, warnings);
    }

    fn warn_of_workload(&self, workload: &WrittenWorkload<'_>, warnings: &mut Warnings) {
        warnings::warn_of_workload(workload, warnings);
    }
}
