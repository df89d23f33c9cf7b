//! What openMCP registers.

use std::sync::Arc;

use super::address::ClusterOptions;
use super::import::IMPORTER;
use super::keys::{ClusterKeys, OpenMcpSettings, Template, namespace_of};
use super::scheduler::OpenMcpScheduler;
use super::{control_plane, create};
use crate::fleet::{Claim, DemandId, DemandKind, IgnoredOncePlaced, Incarnation, Policy, ProfileData, Purpose, Target};
use crate::keys::{Resolver, Result, Section, SubTable, Warnings, Written};
use crate::profile::{ClusterName, ControlPlane, Profile, Registration, Settings, Setup, WrittenSettings};
use crate::profiles::default::DefaultProfile;
use crate::scheduler::Scheduler;
use crate::scheduler::own_keys::OwnKeys;

pub const REGISTRATION: Registration = Registration {
    sub_tables: &[
        SubTable::of::<OpenMcpSettings>(Section::Scheduler),
        SubTable::of::<ClusterKeys>(Section::Cluster),
        SubTable::of::<Template>(Section::Purpose),
    ],
    importer: Some(&IMPORTER),
    ..Registration::new("openmcp", &[DemandKind::Request], build)
};

#[derive(Debug)]
struct OpenMcp {
    shared: Settings,
    own: OpenMcpSettings,
}

fn build(setup: Setup<'_>, _: &mut Resolver) -> Result<Arc<dyn Profile>> {
    Ok(Arc::new(OpenMcp { shared: setup.settings, own: setup.own_settings() }))
}

impl Profile for OpenMcp {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        DefaultProfile(self.shared)
            .beside(OpenMcpScheduler::new(self.own.clone(), self.shared.safeguards), REGISTRATION.kinds)
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared)
    }

    fn own_keys(&self) -> Arc<dyn OwnKeys> {
        Arc::new(self.own.clone())
    }

    fn restate_policy(&self, policy: &mut Policy) {
        DefaultProfile(self.shared).restate_policy(policy);
        // A request that has been granted a cluster is never moved.
        policy.rules.ignored_once_placed =
            if policy.kind == DemandKind::Request { IgnoredOncePlaced::TARGET } else { IgnoredOncePlaced::default() };
    }

    fn resolve_cluster(&self, keys: &Written<ProfileData>, _: &mut Resolver, record: &mut Target) -> Result<()> {
        let Some(keys) = keys.get::<ClusterKeys>() else { return Ok(()) };
        // No request of the scenario has such an id or identity.
        let claim =
            |number: u32| Claim { demand: DemandId(u32::MAX - number), owner: Incarnation(0), is_finalizer: true };
        record.claims = (0..keys.stale_claims).map(claim).collect();
        let options = ClusterOptions { namespace: keys.namespace.clone(), exclusive: false };
        Arc::make_mut(&mut record.spec).profile_data = ProfileData::new(options);
        Ok(())
    }

    fn resolve_purpose(&self, keys: &Written<ProfileData>, _: &mut Resolver, purpose: &mut Purpose) -> Result<()> {
        let Some(template) = keys.get::<Template>() else { return Ok(()) };
        if template.mapped && ![&template.selector, &self.own.selector].iter().all(|it| it.matches(&template.labels)) {
            let error =
                keys.error("clusters made from this template would not pass its own selector or the scheduler's");
            return Err(error.help("add the labels that they ask for to `labels`"));
        }
        purpose.profile_data = ProfileData::clone(keys);
        Ok(())
    }

    /// Where two namespaces have clusters of one name, the later goes by `namespace/name`.
    fn cluster_name(&self, purpose: &Purpose, request: &str) -> ClusterName {
        let namespace = purpose.profile_data.get::<Template>().and_then(|template| template.namespace.clone());
        ClusterName { namespace: namespace.or_else(|| Some(namespace_of(request).into())), ..create::naming(purpose) }
    }

    fn warn_of_settings(&self, settings: WrittenSettings<'_>, warnings: &mut Warnings) {
        settings.ignores_timing(|keys| &keys.failover, warnings);
        settings.ignores_safeguard(|keys| &keys.check_apis, warnings);
        settings.ignores_safeguard(|keys| &keys.terminating, warnings);
    }
}
