//! A profile: a scheduler, and the rules that the world around it follows.

use super::by_kind::ByKind;
use super::default::DefaultScheduler;
use super::{Rules, Safeguards, Scheduler, Timing, karmada, kcp, kubeadmiral, kubefleet, openmcp};
use crate::fleet::{DemandKind, Mode, Policy};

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
            Self::KubeAdmiral => kubeadmiral::timing(),
            Self::KubeFleet => kubefleet::timing(),
            Self::Karmada => karmada::timing(),
            Self::Kcp => kcp::timing(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub name: ProfileName,
    pub safeguards: Safeguards,
    pub timing: Timing,
    pub kubeadmiral: kubeadmiral::Settings,
    pub kubefleet: kubefleet::Settings,
    pub karmada: karmada::Settings,
    pub openmcp: openmcp::Settings,
}

impl Profile {
    pub fn rules(&self) -> Rules {
        let standard = Rules::standard(&self.safeguards);
        match self.name {
            ProfileName::Default => standard,
            ProfileName::KubeAdmiral => kubeadmiral::rules(&self.kubeadmiral, standard),
            ProfileName::KubeFleet => kubefleet::rules(&self.kubefleet, standard),
            ProfileName::Karmada => karmada::rules(&self.karmada, standard),
            ProfileName::Kcp => kcp::rules(standard),
            ProfileName::OpenMcp => openmcp::rules(standard),
        }
    }

    pub fn scheduler(&self) -> Box<dyn Scheduler> {
        let safeguards = self.safeguards;
        match self.name {
            ProfileName::Default => Box::new(self.default_scheduler()),
            ProfileName::KubeAdmiral => {
                self.beside_default(kubeadmiral::KubeAdmiral::new(&self.kubeadmiral, &safeguards))
            }
            ProfileName::KubeFleet => {
                self.beside_default(kubefleet::KubeFleet::new(&self.kubefleet, &safeguards, &self.timing))
            }
            ProfileName::Karmada => self.beside_default(karmada::Karmada::new(&self.karmada, &safeguards)),
            ProfileName::Kcp => self.beside_default(kcp::Kcp::new(safeguards)),
            ProfileName::OpenMcp => self.beside_default(openmcp::OpenMcp::new(self.openmcp.clone(), safeguards)),
        }
    }

    /// Fills in the shared fields that follow from the profile and its own keys.
    pub fn complete(&self, mut policy: Policy) -> Policy {
        match (self.name, policy.kind) {
            (ProfileName::KubeFleet, DemandKind::Workload) => policy.mode = Mode::Duplicate,
            (ProfileName::Karmada, DemandKind::Workload) => karmada::complete(&self.karmada, &mut policy),
            (ProfileName::Kcp, DemandKind::Workload) => kcp::complete(&mut policy),
            _ => {}
        }
        policy
    }

    /// Whether the policy's bindings say how many replicas they are for, and not just "all of them".
    pub fn stores_counts(&self, policy: &Policy) -> bool {
        policy.kind != DemandKind::Workload
            || match self.name {
                ProfileName::KubeAdmiral => policy.mode == Mode::Divide,
                ProfileName::KubeFleet | ProfileName::Kcp => false,
                ProfileName::Default | ProfileName::Karmada | ProfileName::OpenMcp => true,
            }
    }

    fn default_scheduler(&self) -> DefaultScheduler {
        DefaultScheduler::new(self.safeguards, self.timing.failover)
    }

    fn beside_default(&self, own: impl Scheduler + 'static) -> Box<dyn Scheduler> {
        Box::new(ByKind::new(own, self.name.kinds(), self.default_scheduler()))
    }
}
