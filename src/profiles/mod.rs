//! One folder for each system.

pub mod default;
pub mod karmada;
pub mod kcp;
pub mod kubeadmiral;
pub mod kubefleet;
pub mod openmcp;

use std::sync::Arc;

use crate::fleet::DemandKind;
use crate::profile::{Profile, Safeguards, Settings, Timing};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::EnumString,
    strum::VariantNames,
    strum::Display,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum ProfileName {
    #[default]
    Default,
    KubeAdmiral,
    KubeFleet,
    Karmada,
    Kcp,
    OpenMcp,
}

impl ProfileName {
    /// The kinds of demand that it schedules itself. It leaves the others to `default`.
    pub fn kinds(self) -> &'static [DemandKind] {
        match self {
            Self::Default => &[DemandKind::Workload, DemandKind::Workspace, DemandKind::Request],
            Self::KubeAdmiral | Self::KubeFleet | Self::Karmada => &[DemandKind::Workload],
            Self::Kcp => &[DemandKind::Workload, DemandKind::Workspace],
            Self::OpenMcp => &[DemandKind::Request],
        }
    }

    /// Whether such a demand always goes on a single target.
    pub fn uses_one_target(self, kind: DemandKind) -> bool {
        kind != DemandKind::Workload || self == Self::Kcp
    }

    pub fn timing(self) -> Timing {
        match self {
            Self::Default | Self::OpenMcp => Timing::default(),
            Self::KubeAdmiral => kubeadmiral::control_plane::timing(),
            Self::KubeFleet => kubefleet::control_plane::timing(),
            Self::Karmada => karmada::control_plane::timing(),
            Self::Kcp => kcp::control_plane::timing(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ProfileChoice {
    pub name: ProfileName,
    pub safeguards: Safeguards,
    pub timing: Timing,
    pub kubeadmiral: kubeadmiral::options::KubeAdmiralSettings,
    pub kubefleet: kubefleet::options::KubeFleetSettings,
    pub karmada: karmada::options::KarmadaSettings,
    pub openmcp: openmcp::options::OpenMcpSettings,
}

impl ProfileChoice {
    pub fn build(&self) -> Arc<dyn Profile> {
        let shared = Settings { safeguards: self.safeguards, timing: self.timing };
        match self.name {
            ProfileName::Default => Arc::new(default::DefaultProfile(shared)),
            ProfileName::KubeAdmiral => {
                Arc::new(kubeadmiral::profile::KubeAdmiral { shared, own: self.kubeadmiral.clone() })
            }
            ProfileName::KubeFleet => Arc::new(kubefleet::profile::KubeFleet { shared, own: self.kubefleet.clone() }),
            ProfileName::Karmada => Arc::new(karmada::profile::Karmada { shared, own: self.karmada.clone() }),
            ProfileName::Kcp => Arc::new(kcp::profile::Kcp { shared }),
            ProfileName::OpenMcp => Arc::new(openmcp::profile::OpenMcp { shared, own: self.openmcp.clone() }),
        }
    }
}

/// Every controller that any profile has.
pub const CONTROLLERS: [crate::fleet::ControllerName; 9] = {
    use crate::fleet::ControllerName as It;
    [
        It::SCHEDULER,
        It::SYNC,
        It::EVICTION,
        It::HEALTH,
        It::LIFECYCLE,
        It::PROVISIONER,
        It::ROLLOUT,
        karmada::failover::FAILOVER,
        It::MIGRATION,
    ]
};
