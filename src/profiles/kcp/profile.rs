//! What kcp registers.

use std::sync::Arc;

use super::import::IMPORTER;
use super::keys::{self, ClusterKeys, KcpSettings, WorkloadKeys};
use super::options::{Location, Options};
use super::outside::KcpKeys;
use super::scheduler::KcpScheduler;
use super::{apis, control_plane};
use crate::fleet::{
    Binding, ControllerName, DemandKind, IgnoredOncePlaced, Labels, Policy, PolicyEdit, PolicyRules, ProfileData,
    Selector, Target,
};
use crate::keys::{Resolver, Result, Section, SubTable, Warnings, Written, WrittenWorkload};
use crate::profile::{ControlPlane, Features, PlacedUnder, Profile, Registration, Settings, Setup, WrittenSettings};
use crate::profiles::default::DefaultProfile;
use crate::scheduler::Scheduler;
use crate::scheduler::own_keys::OwnKeys;

pub const REGISTRATION: Registration = Registration {
    timing: control_plane::timing,
    features: Features { taints: false, rebalance: false, many_clusters: false, ..Features::DEFAULT },
    sub_tables: &[
        SubTable::of::<KcpSettings>(Section::Scheduler),
        SubTable::of::<WorkloadKeys>(Section::Workload),
        SubTable::of::<ClusterKeys>(Section::Cluster),
    ],
    importer: Some(&IMPORTER),
    controllers: &[ControllerName::ROLLOUT],
    ..Registration::new("kcp", &[DemandKind::Workload, DemandKind::Workspace], build)
};

#[derive(Debug)]
struct Kcp {
    shared: Settings,
    /// Each with its labels, in name order. Absent: there is one location, with every cluster in it.
    locations: Option<Vec<(Labels, Location)>>,
}

fn build(setup: Setup<'_>, resolver: &mut Resolver) -> Result<Arc<dyn Profile>> {
    let KcpSettings { locations } = setup.own_settings();
    let locations = locations.map(|all| keys::resolve_locations(&all, resolver)).transpose()?;
    Ok(Arc::new(Kcp { shared: setup.settings, locations }))
}

impl Kcp {
    /// The locations that any of the selectors matches. With no selectors given, all.
    fn locations(&self, selectors: Option<&Vec<Selector>>) -> Option<Vec<Location>> {
        let matches = |labels: &Labels| selectors.is_none_or(|all| all.iter().any(|it| it.matches(labels)));
        Some(self.locations.as_ref()?.iter().filter(|(labels, _)| matches(labels)).map(|(_, it)| it.clone()).collect())
    }
}

impl Profile for Kcp {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        DefaultProfile(self.shared).beside(KcpScheduler::new(self.shared.safeguards), REGISTRATION.kinds)
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared)
    }

    fn own_keys(&self) -> Arc<dyn OwnKeys> {
        Arc::new(KcpKeys)
    }

    fn restate_policy(&self, policy: &mut Policy) {
        if policy.kind == DemandKind::Workspace {
            // A workspace's shard is chosen once.
            policy.rules.ignored_once_placed = IgnoredOncePlaced::EVERYTHING;
        }
        let Some(options) = policy.profile_data.get::<Options>() else { return };
        policy.apis.retain(|api| !policy.rules.implied_apis.contains(api));
        let bound = options.api_bindings.iter().flat_map(|(_, apis)| apis);
        policy.rules = PolicyRules {
            alternatives: options.locations.as_ref().map(|all| all.iter().map(|it| vec![it.targets.clone()]).collect()),
            implied_apis: bound.filter(|api| !policy.apis.contains(api)).cloned().collect(),
            ignores_max: true,
            ignored_once_placed: IgnoredOncePlaced { taints: true, ..IgnoredOncePlaced::default() },
            ..PolicyRules::default()
        };
        policy.apis.extend(policy.rules.implied_apis.iter().cloned());
    }

    /// A placement has no count: the whole workload goes to its sync target.
    fn initial_binding(&self, binding: Binding, policy: &Policy, _: Option<PlacedUnder>) -> Binding {
        Binding { replicas: binding.replicas.filter(|_| policy.kind != DemandKind::Workload), ..binding }
    }

    fn resolve_workload(&self, keys: &Written<ProfileData>, _: &mut Resolver, edit: &mut PolicyEdit) -> Result<()> {
        let Some(keys) = keys.get::<WorkloadKeys>() else { return Ok(()) };
        if let (Some(selectors), None) = (&keys.locations, &self.locations) {
            return Err(selectors
                .error("there are no locations to select from")
                .help("add `locations` to [scheduler.kcp]"));
        }
        let api_bindings = keys.api_bindings.iter().map(|it| (it.name.clone(), it.value.clone())).collect();
        let options = Options { locations: self.locations(keys.locations.as_deref()), api_bindings };
        edit.set(|policy| &mut policy.profile_data, Some(ProfileData::compared_by_value(options)));
        Ok(())
    }

    fn workload_defaults(&self) -> ProfileData {
        ProfileData::compared_by_value(Options { locations: self.locations(None), api_bindings: Vec::new() })
    }

    fn resolve_cluster(&self, keys: &Written<ProfileData>, _: &mut Resolver, record: &mut Target) -> Result<()> {
        if let Some(synced) = keys.get::<ClusterKeys>().and_then(|keys| keys.synced.as_ref()) {
            record.report.apis = apis::served(synced.iter().map(|it| (&it.api, it.state)));
        }
        Arc::make_mut(&mut record.spec).profile_data = ProfileData::clone(keys);
        Ok(())
    }

    fn warn_of_settings(&self, settings: WrittenSettings<'_>, warnings: &mut Warnings) {
        settings.ignores_timing(|keys| &keys.failover, warnings);
    }

    fn warn_of_workload(&self, workload: &WrittenWorkload<'_>, warnings: &mut Warnings) {
        let policy = workload.policy;
        warnings.ignores_key(policy.weights.as_ref());
        warnings.ignores_key(policy.min.as_ref());
        warnings.ignores_key(policy.max.as_ref());
        warnings.ignores_key(policy.spread.as_ref());
        warnings.ignores_key(policy.budget.as_ref());
        warnings.ignores_key(policy.rollout.as_ref());
        warnings.ignores_key(policy.prefer.as_ref());
        warnings.ignores_key(policy.tolerations.as_ref());
        warnings.ignores_key(workload.clusters.filter(|count| count.low != Some(1)));
    }
}
